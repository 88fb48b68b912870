"""A module's parameters, buffers and gradients."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from ..._model import Array, Keys, Mesh, MeshLayout
from ..adapter import Hints, Visitor
from . import deepspeed, fsdp, megatron
from .layouts import is_dtensor, is_sharded_tensor
from .meshes import mesh_of_group
from .parameters import ModelNotes, Parameter, unreduced, visit_companion
from .shares import Part


class _Replicas(NamedTuple):
    """The ranks over which DistributedDataParallel copies a parameter."""

    mesh: Mesh
    accumulating: bool  # the last forward pass ran under no_sync, so each rank has gradients of its own


def add_module(module: Any, keys: Keys, hints: Hints, visitor: Visitor) -> None:
    _ModuleReader(module, keys, visitor).add_parameters()
    visitor.visit_items(module.named_buffers(remove_duplicate=False), keys, hints._replace(role="buffer"))


class _ModuleReader:
    def __init__(self, root: Any, keys: Keys, visitor: Visitor) -> None:
        self._root, self._keys, self._visitor = root, keys, visitor
        self._model = visitor.notes(ModelNotes)
        self._replicas = _data_parallel_replicas(root)
        self._fsdp2 = fsdp.fsdp2_states(root)
        self._megatron_mesh = megatron.current_mesh()
        # Beside DTensors, a plain parameter is replicated by convention. Elsewhere it may be a rank's own slice.
        self._beside_dtensors = bool(self._fsdp2) or any(map(is_dtensor, root.parameters()))

    def add_parameters(self) -> None:
        for name, item in self._named_parameters():
            if isinstance(item, fsdp.FlatMember):
                self._add_flat_member(self._keys + (name,), item)
            else:
                self._add_parameter(self._keys + (name,), item)

    def _named_parameters(self) -> Iterator[tuple[str, Any]]:
        """As `named_parameters()`, but with the members of FSDP1's flat parameters in their place."""
        members: dict[int, dict[str, fsdp.FlatMember]] = {}
        for member in fsdp.flat_members(self._root, self._model):
            members.setdefault(id(member.module), {})[member.name] = member
        if not members:
            yield from self._root.named_parameters(remove_duplicate=False)
            return
        flat = {id(member.flat) for each in members.values() for member in each.values()}
        for prefix, module in self._root.named_modules(remove_duplicate=False):
            own = {name: each for name, each in module._parameters.items() if each is not None and id(each) not in flat}
            for name, item in {**own, **members.get(id(module), {})}.items():
                yield f"{prefix}.{name}".lstrip("."), item

    def _visit(self, node: Any, keys: Keys, hints: Hints, requires_grad: bool) -> Array | None:
        """The parameter's array, or the largest of a tensor subclass's; None if it is tied to an earlier one."""
        count = len(self._visitor.arrays)
        self._visitor.visit(node, keys, hints)
        array = max(self._visitor.arrays[count:], key=lambda each: torch.Size(each.shape).numel(), default=None)
        if array is None or array.alias_of:
            return None
        array.requires_grad = requires_grad
        return array

    def _add_flat_member(self, keys: Keys, member: fsdp.FlatMember) -> None:
        trained = member.flat if member.original is None else member.original
        array = self._visit(member.part, keys, Hints("parameter", shared=True), trained.requires_grad)
        if array is None:
            return
        share = member.part.share
        self._model.add(Parameter(array, keys, share if member.original is None else member.own_share), trained)
        # zero_grad() clears the original parameters, and FSDP drops the flat gradient only in the next forward pass.
        was_cleared = member.original is not None and member.original.grad is None
        if member.gradient is not None and not was_cleared:
            is_sharded = member.gradient.numel() == share.tensor_size  # under no_sync it is not
            self._add_gradient(member.gradient, Parameter(array, keys, share if is_sharded else member.whole))

    def _add_parameter(self, keys: Keys, present: Any) -> None:
        fsdp2, replicas = self._fsdp2.get(id(present)), self._replicas.get(id(present))
        tensor = fsdp2.sharded_param if fsdp2 else present
        part = deepspeed.partitioned(tensor, self._model)
        if part is None and (
            share := megatron.share_of(tensor, self._megatron_mesh, self._model, self._visitor.warner)
        ):
            part = Part(tensor, share)
        shared = self._beside_dtensors or bool(replicas or part)
        hints = Hints("parameter", shared=shared, replicated_over=replicas.mesh if replicas else None)
        array = self._visit(part or tensor, keys, hints, tensor.requires_grad)
        if array is None:
            return
        parameter = Parameter(array, keys, part.share if part and not array.local else None)
        self._model.add(parameter, tensor, *([] if present is tensor else [present]))
        if not is_sharded_tensor(tensor) and tensor.is_leaf:
            self._add_gradients(tensor, parameter, replicas)
        if fsdp2 and isinstance(array.layout, MeshLayout):
            self._add_fsdp2_copies(fsdp2, present, parameter, array.layout.mesh)

    def _add_gradients(self, tensor: Any, parameter: Parameter, replicas: _Replicas | None) -> None:
        gradient = tensor.grad
        if gradient is not None:
            pending = replicas and replicas.accumulating and not parameter.array.local
            is_plain = type(gradient) is torch.Tensor and gradient.layout == torch.strided
            self._add_gradient(
                unreduced(gradient, replicas.mesh) if replicas and pending and is_plain else gradient, parameter
            )
        # Megatron reduces main_grad in place, in part or in whole, so how the ranks' copies relate cannot be known.
        if (main := getattr(tensor, "main_grad", None)) is not None:
            self._postpone_visit(main, ("gradients", *parameter.keys), Hints("gradient", parameter.array, "main_grad"))

    def _add_gradient(self, gradient: Any, parameter: Parameter, root: str = "gradients") -> None:
        visitor, keys = self._visitor, (root, *parameter.keys)
        visitor.postpone(lambda: visit_companion(visitor, gradient, keys, parameter, "gradient", "grad"))

    def _postpone_visit(self, node: Any, keys: Keys, hints: Hints) -> None:
        visitor = self._visitor
        visitor.postpone(lambda: visitor.visit(node, keys, hints))

    def _add_fsdp2_copies(self, state: Any, present: Any, parameter: Parameter, mesh: Mesh) -> None:
        """Between the forward and backward passes, and while gradients accumulate, FSDP2 holds full-size tensors."""
        if present is not state.sharded_param:
            is_whole = tuple(present.shape) == parameter.array.shape and present is getattr(
                state, "_unsharded_param", None
            )
            hints = Hints("other", shared=is_whole, replicated_over=mesh if is_whole else None)
            self._postpone_visit(present, ("gathered", *parameter.keys), hints)
        if (gradient := fsdp.unreduced_gradient(state)) is not None:
            node = gradient._local_tensor if is_dtensor(gradient) else unreduced(gradient, mesh)
            self._postpone_visit(node, ("unreduced gradients", *parameter.keys), Hints("gradient", slot="grad"))


def _data_parallel_replicas(root: Any) -> dict[int, _Replicas]:
    found = {}
    for module in root.modules():
        if isinstance(module, torch.nn.parallel.DistributedDataParallel):
            replicas = _Replicas(mesh_of_group(module.process_group), not module.require_forward_param_sync)
            for name, parameter in module.module.named_parameters():
                if name not in module.parameters_to_ignore:
                    found[id(parameter)] = replicas
    return found if any(replicas.mesh.devices.size > 1 for replicas in found.values()) else {}
