"""PyTorch's tensors, and the way into its modules and optimizers."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from ..._model import Array, BoxLayout, Keys, Layout, MeshLayout
from .. import stats
from ..adapter import Adapter, Described, Handle, Hints, Span, Visitor, span_of
from ..introspection import is_instance
from . import layouts, modules, optimizers, state_dicts
from .allocations.recording import Recording
from .layouts import is_dtensor, is_sharded_tensor
from .meshes import stage_of, with_siblings, world_mesh
from .parameters import ModelNotes
from .reductions import reduce_tensor
from .runtime import TorchRuntime
from .shares import Part, Share
from .tensors import dtype_name, inner_tensors, is_fake

_UNSIGNED = {1: torch.uint8, 2: torch.int16}


class TorchAdapter(Adapter):
    name = "torch"
    array_types = (torch.Tensor, Part)
    runtime: TorchRuntime

    def __init__(self, runtime: TorchRuntime) -> None:
        super().__init__(runtime)
        self._dtensor_layouts = layouts.DTensorLayouts()

    def expand(self, node: Any, keys: Keys, hints: Hints, visitor: Visitor) -> bool:
        if isinstance(node, Part):
            return False
        if isinstance(node, torch.Tensor):
            return self._expand_tensor(node, keys, hints, visitor)
        if isinstance(node, torch.nn.Module):
            self._note_devices_of(node)
            modules.add_module(node, keys, hints, visitor)
        elif optimizers.is_optimizer(node, hints):
            visitor.postpone(lambda: optimizers.add_optimizer(node, keys or ("optimizer",), visitor))
        elif state_dicts.is_state_dict(node):
            visitor.postpone(lambda: state_dicts.add_state_dict(node, keys or ("optimizer",), visitor))
        else:
            return False
        return True

    def _note_devices_of(self, module: Any) -> None:
        sizes: Counter[Any] = Counter()
        for parameter in module.parameters():
            if not torch.nn.parameter.is_lazy(parameter) and not is_sharded_tensor(parameter):
                sizes[parameter.device] += parameter.numel()
        for device, _ in sizes.most_common():
            self.runtime.note_model_on(device)

    def _expand_tensor(self, tensor: Any, keys: Keys, hints: Hints, visitor: Visitor) -> bool:
        """Visits the dense tensors inside a sparse or wrapped one, which may be the local tensor of a DTensor."""
        local = tensor._local_tensor if is_dtensor(tensor) else tensor
        inner = {} if local is not tensor and _is_under_way(local) else inner_tensors(local)
        layout = self._dtensor_layouts.of(tensor) if inner and local is not tensor else None
        for name, each in inner.items():
            is_like = local.layout == torch.strided and each.shape == local.shape
            if is_like and isinstance(layout, MeshLayout) and not inner_tensors(each):
                part = Part(each, Share(tuple(tensor.shape), layout, each.numel()))
                visitor.visit(part, keys if len(inner) == 1 else (*keys, name), hints)
            elif local is tensor and local.layout == torch.strided:
                visitor.visit(each, (*keys, name), hints)
            else:  # its size may differ from rank to rank
                visitor.visit(each, (*keys, name), hints._replace(shared=False, replicated_over=None))
        return bool(inner)

    def describe(self, leaf: Any, hints: Hints) -> Described | None:
        if isinstance(leaf, Part):
            return self._describe_part(leaf, hints)
        if is_sharded_tensor(leaf):
            return self._describe_sharded(leaf)
        if torch.nn.parameter.is_lazy(leaf):
            return None
        if is_dtensor(leaf):
            return self._describe_dtensor(leaf, hints)
        array, handle = self._describe_plain(leaf)
        array.role = "parameter" if isinstance(leaf, torch.nn.Parameter) else ""
        array.local = not hints.shared
        mesh = hints.replicated_over
        if mesh is None and self.runtime.stands_for_all_ranks():
            mesh = world_mesh(self.runtime.world().size)
        if mesh and array.layout:
            self._set_global_layout(array, MeshLayout(mesh, split="nested", source="replicated"))
        return array, handle

    def _describe_plain(self, tensor: Any) -> Described:
        array, storage = _typed(tensor.dtype, tensor.shape), tensor.untyped_storage()
        device, width = tensor.device if is_fake(tensor) else storage.device, tensor.dtype.itemsize
        handle = Handle(tensor, storage, id(tensor), readable=not is_fake(tensor))
        if tensor.numel():
            strides = [stride * width for stride in tensor.stride()]
            span, extent = span_of(tensor.storage_offset() * width, array.shape, strides, width)
            handle = handle._replace(extent=extent, span=span)
        if device.type == "meta":
            array.memory_kind = "meta"
        elif storage.nbytes() == 0 and tensor.numel():  # as FSDP leaves a parameter between uses
            array.memory_kind = "deleted"
        else:
            number, array.memory_kind = self.runtime.locate(device)
            array.layout = BoxLayout.whole(array.shape, number)
        return array, handle

    def _describe_part(self, part: Part, hints: Hints) -> Described:
        tensor, share = part
        array, handle = self._describe_plain(tensor)
        if hints.local and share.elements is None:
            array.local = True
            return array, handle
        if share.elements is not None:
            width = tensor.dtype.itemsize
            start, size = (tensor.storage_offset() + share.elements.start) * width, len(share.elements) * width
            span = Span(start, start + size, size) if size else None
            # The share is the same object for tied parameters, also on a rank that holds nothing of them.
            handle = handle._replace(extent=(tensor.storage_offset(), share), span=span)
            if tensor.numel() < share.tensor_size:  # as ZeRO-3 leaves a partition that is on an NVMe disk
                array.layout, array.memory_kind = None, "swapped out"
        array.shape, array.local = share.shape, hints.local
        if array.memory_kind in ("", "host", "meta"):
            self._spread(array, share.layout)
        return array, handle._replace(leaf=part, readable=handle.readable and array.memory_kind != "meta")

    def _describe_dtensor(self, tensor: Any, hints: Hints) -> Described:
        local, layout = tensor._local_tensor, self._dtensor_layouts.of(tensor)
        self.runtime.note_model_on(local.device)
        if _is_under_way(local):  # looking at its storage would wait for the collective
            array, handle = _typed(local.dtype, local.shape), Handle(local, local, readable=False)
        else:
            array, handle = self._describe_plain(local)
        if layout is None and not hints.local:
            message = f"cannot express a DTensor of shape {tuple(tensor.shape)} with the local shape {array.shape} and "
            self.runtime.warner.warn("dtensor", f"{message}{tensor.placements}; recording each rank's part on its own")
        if layout is None or hints.local:
            array.local = True
            return array, handle
        array.shape = tuple(tensor.shape)
        if array.memory_kind != "deleted":
            self._spread(array, layout)
        return array, handle._replace(leaf=tensor, readable=handle.readable and array.memory_kind != "meta")

    def _spread(self, array: Array, layout: Layout | None) -> None:
        """Replaces the layout of this rank's tensor by that of the whole array, which is in terms of ranks."""
        is_one_device = not isinstance(layout, MeshLayout) or layout.mesh.devices.size == 1
        if layout and self.runtime.world().size == 1 and is_one_device and isinstance(array.layout, BoxLayout):
            array.layout = BoxLayout.whole(array.shape, array.layout.boxes[0].device)  # ids are not ranks here
        else:
            self._set_global_layout(array, layout)

    def _set_global_layout(self, array: Array, layout: Layout | None) -> None:
        if isinstance(layout, MeshLayout):
            if self.runtime.stands_for_all_ranks():
                layout = dataclasses.replace(layout, mesh=with_siblings(layout.mesh))
            else:
                array.described_by = int(layout.mesh.devices.flat[0])
        array.layout = layout

    def _describe_sharded(self, tensor: Any) -> Described:
        metadata = tensor.metadata()
        array, readable = _typed(metadata.tensor_properties.dtype, metadata.size), True
        array.layout = layouts.sharded_tensor_layout(tensor)
        array.described_by = min(box.device for box in array.layout.boxes)
        for shard in tensor.local_shards():
            local, _ = self._describe_plain(shard.tensor)
            array.memory_kind, readable = local.memory_kind, local.layout is not None
        return array, Handle(tensor, tensor, readable=readable)

    def finish(self, visitor: Visitor) -> int | None:
        self.runtime.end_capture()
        optimizers.mark_stale_groups(visitor)
        found = (array.layout for array in visitor.arrays)
        return stage_of(
            [*visitor.notes(ModelNotes).meshes, *(each.mesh for each in found if isinstance(each, MeshLayout))]
        )

    def record_allocations(self, model: Any, optimizer: Any) -> Recording:
        if isinstance(model, torch.nn.Module):
            self._note_devices_of(model)
            self.runtime.end_capture()
        return Recording(self.runtime, model, optimizer)

    def pieces(self, array: Array, leaf: Any) -> list[tuple[int, Any]]:
        rank = self.runtime.world().rank
        if is_sharded_tensor(leaf):
            return [(rank, buffer) for buffer in layouts.sharded_tensor_buffers(leaf)]
        buffers = [leaf]
        if isinstance(leaf, Part):
            buffers = leaf.share.cut(leaf.tensor)
        elif is_dtensor(leaf) and (layout := self._dtensor_layouts.of(leaf)):
            buffers = layouts.dtensor_buffers(leaf, layout)
        holders = {box.device for box in array.layout.boxes} if isinstance(array.layout, BoxLayout) else set()
        device = holders.pop() if len(holders) == 1 else rank
        return [(device, buffer) for buffer in buffers]

    def to_numpy(self, buffer: Any) -> NDArray[Any]:
        tensor = _whole(buffer).detach().to("cpu", copy=True).resolve_conj().resolve_neg()
        if tensor.dtype.is_floating_point and tensor.dtype not in (torch.float16, torch.float32, torch.float64):
            return tensor.view(_UNSIGNED[tensor.dtype.itemsize]).numpy().view(f"u{tensor.dtype.itemsize}")
        return tensor.numpy()

    def to_floats(self, buffer: Any) -> NDArray[Any]:
        return _whole(buffer).detach().to("cpu", torch.float64, copy=True).numpy()

    def reduce(self, buffers: Sequence[Any]) -> Iterable[Iterable[stats.ChunkStats]]:
        return map(reduce_tensor, buffers)


def _typed(dtype: Any, shape: Any) -> Array:
    return Array(dtype_name(dtype), dtype.itemsize * 8, tuple(shape))


def _whole(tensor: Any) -> Any:
    if not is_dtensor(tensor):
        return tensor
    if not all(placement.is_replicate() for placement in tensor.placements):
        raise ValueError("a sharded DTensor would have to be gathered; pass its local tensor")
    return tensor._local_tensor


def _is_under_way(tensor: Any) -> bool:
    return is_instance(tensor, "torch.distributed._functional_collectives", "AsyncCollectiveTensor")
