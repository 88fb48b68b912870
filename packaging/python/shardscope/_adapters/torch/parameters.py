"""What a walk has learnt about the model's parameters, for the gradients and optimizers that refer to them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from ..._model import Array, Keys, Mesh, MeshLayout
from ..adapter import Hints, Visitor
from .groups import group_is_fake, own_rank, ranks_of
from .layouts import is_dtensor
from .meshes import mesh_of_group
from .shares import Part, Partitioning, Share


@dataclass(frozen=True)
class Parameter:
    array: Array
    keys: Keys  # the array's own, except where a tensor subclass keeps the parameter in several arrays
    share: Share | None = None  # how the tensor that an optimizer sees holds it, if that is not the array itself


class GroupOfStrangers(NamedTuple):
    """The settings of an optimizer's group, and its strangers: the tensors that belong to no captured module."""

    settings: dict[str, Any]
    tensors: list[Any]


class ModelNotes:
    """What one walk knows of the model's parameters so far, from `visitor.notes(ModelNotes)`."""

    def __init__(self) -> None:
        self.parameters: list[Parameter] = []
        self.meshes: list[Mesh] = []  # of process groups that hold arrays whose layouts are boxes
        self.strangers: list[GroupOfStrangers] = []
        self.optimizers_seen: set[int] = set()
        self._by_tensor: dict[int, tuple[Any, list[Parameter]]] = {}

    def add(self, parameter: Parameter, *tensors: Any) -> None:
        """`tensors` are those by which an optimizer may know the parameter."""
        self.parameters.append(parameter)
        for tensor in tensors:
            self._by_tensor.setdefault(id(tensor), (tensor, []))[1].append(parameter)

    def held_by(self, tensor: Any) -> list[Parameter]:
        """The parameters in a tensor: several in a flat one, and none in a stranger."""
        return self._by_tensor.get(id(tensor), (None, []))[1]

    def partitioning(self, group: Any, size: int, source: str) -> Partitioning:
        self.meshes.append(mesh_of_group(group))
        return Partitioning(ranks_of(group), size, own_rank(), group_is_fake(), source)


def visit_companion(visitor: Visitor, value: Any, keys: Keys, parameter: Parameter, role: str, slot: str) -> None:
    """Visits a parameter's companion: a gradient or a piece of optimizer state, spread over the ranks as it is."""
    owner, share = parameter.array, parameter.share
    hints = Hints(role, owner, slot, shared=not owner.local, local=owner.local)
    is_scalar = not getattr(value, "ndim", 0)
    if share and not is_scalar and isinstance(value, torch.Tensor) and value.numel() == share.tensor_size:
        if share.layout:
            visitor.visit(Part(value, share), keys, hints)
        return
    mesh_layout = owner.layout if isinstance(owner.layout, MeshLayout) else None
    if (share or (mesh_layout and any(mesh_layout.spec))) and not is_scalar and not is_dtensor(value):
        hints = hints._replace(shared=False)  # it was made from one shard, in a way that cannot be known
    elif mesh_layout:
        hints = hints._replace(replicated_over=mesh_layout.mesh)
    visitor.visit(value, keys, hints)


def unreduced(tensor: Any, mesh: Mesh) -> Part:
    """A gradient of which each rank of the mesh holds its own term, still to be averaged."""
    layout = MeshLayout(mesh, partial=tuple((axis, "avg") for axis in mesh.axis_names), split="nested")
    return Part(tensor, Share(tuple(tensor.shape), layout, tensor.numel()))
