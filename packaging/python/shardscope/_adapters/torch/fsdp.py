"""The real parameters behind FSDP1's flat ones, and behind those that FSDP2 has gathered."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._model import MeshLayout
from ..introspection import is_instance
from .meshes import mesh_of_group
from .parameters import ModelNotes
from .shares import Part, Share, share_of_partition, share_of_range


class FlatMember(NamedTuple):
    """A parameter that FSDP1 has flattened."""

    module: Any
    name: str
    part: Part
    flat: Any
    gradient: Any  # the flat gradient, or None
    whole: Share  # where it lies in a flat tensor that is not sharded
    original: Any  # with use_orig_params, the parameter that optimizers know; else None
    own_share: Share  # how `original` holds it


def flat_members(root: Any, model: ModelNotes) -> Iterator[FlatMember]:
    for wrapper in root.modules():
        if is_instance(wrapper, "torch.distributed.fsdp", "FullyShardedDataParallel") and wrapper._handle:
            if replicas := getattr(wrapper, "_inter_node_pg", None):  # hybrid sharding
                model.meshes.append(mesh_of_group(replicas))
            yield from _members_of(wrapper._handle, model)


def _members_of(handle: Any, model: ModelNotes) -> Iterator[FlatMember]:
    flat = handle.flat_param
    shard = getattr(flat, "_local_shard", flat)  # the flat parameter itself is the gathered one while it is in use
    gradient = next((each for each in (getattr(flat, "_saved_grad_shard", None), flat.grad) if each is not None), None)
    partitioning = model.partitioning(handle.process_group, shard.numel(), "FSDP1")
    rank = partitioning.rank
    if not handle.uses_sharded_strategy:
        partitioning = partitioning._replace(ranks=(rank,))
    offsets = itertools.accumulate(flat._numels_with_padding, initial=0)
    starts = [start for start, is_padding in zip(offsets, flat._is_padding_mask, strict=False) if not is_padding]
    total = sum(flat._numels_with_padding)
    mesh = mesh_of_group(handle.process_group)
    pending = MeshLayout(mesh, partial=(("dp", "avg"),), split="nested")

    members = {}
    for place, (info, size, start) in enumerate(zip(flat._param_infos, flat._shapes, starts, strict=True)):
        shape = tuple(size)
        share = share_of_partition(partitioning, shape, start)
        assert share.elements is not None
        own_share = share_of_partition(partitioning, shape, start, -share.elements.start, len(share.elements))
        whole = share_of_range(shape, {rank: range(size.numel())}, rank, offset=start, tensor_size=total, source="")
        whole = Share(shape, pending, total, whole.elements, whole.pieces)
        original = flat._params[place] if flat._params else None
        member = FlatMember(
            info.module, info.param_name, Part(shard, share), flat, gradient, whole, original, own_share
        )
        members[id(info.module), info.param_name] = member
        yield member
    for tied in flat._shared_param_infos:
        yield members[id(tied.prim_module), tied.prim_param_name]._replace(module=tied.module, name=tied.param_name)


def fsdp2_states(root: Any) -> dict[int, Any]:
    """FSDP2's record of each parameter, by the id of whichever tensor stands in the module at the moment."""
    states = {}
    for module in root.modules():
        group = module._get_fsdp_state()._fsdp_param_group if hasattr(module, "_get_fsdp_state") else None
        for state in group.fsdp_params if group else ():
            for name in ("sharded_param", "_unsharded_param", "_sharded_post_forward_param"):
                if (tensor := getattr(state, name, None)) is not None:
                    states[id(tensor)] = state
    return states


def unreduced_gradient(state: Any) -> Any:
    """The full-size gradient that FSDP2 accumulates while gradient sync is off, or None."""
    accumulated, gathered = state.unsharded_accumulated_grad, getattr(state, "_unsharded_param", None)
    return accumulated if accumulated is not None or gathered is None else gathered.grad
