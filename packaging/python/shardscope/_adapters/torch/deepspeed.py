"""DeepSpeed's ZeRO: partitioned parameters, and the flat master copies that its optimizers step."""

from collections.abc import Iterator
from typing import Any

from .parameters import ModelNotes
from .shares import Part, Share, share_of_partition


def partitioned(parameter: Any, model: ModelNotes) -> Part | None:
    """ZeRO-3 leaves a parameter's `data` empty, and keeps a range of the flattened array in `ds_tensor`."""
    shard = getattr(parameter, "ds_tensor", None)
    if shard is None:
        return None
    return Part(shard, _zero3_share(parameter, model))


def _zero3_share(parameter: Any, model: ModelNotes, offset: int = 0, tensor_size: int | None = None) -> Share:
    partitioning = model.partitioning(
        getattr(parameter, "ds_process_group", None), _partition_size(parameter), "ZeRO-3"
    )
    return share_of_partition(partitioning, tuple(parameter.ds_shape), 0, offset, tensor_size)


def _partition_size(parameter: Any) -> int:
    return getattr(parameter.ds_tensor, "ds_numel", parameter.ds_tensor.numel())  # it is empty while swapped out


def masters(optimizer: Any, model: ModelNotes) -> Iterator[tuple[Any, Any, Share]]:
    """Each tensor that the inner optimizer steps, with each of the model's parameters in it and that one's share."""
    if hasattr(optimizer, "fp32_partitioned_groups_flat"):  # stage 3 joins the partitions of a group's parameters
        for flat, parameters in zip(optimizer.fp32_partitioned_groups_flat, optimizer.fp16_groups, strict=True):
            offset, total = 0, sum(map(_partition_size, parameters))
            for parameter in parameters:
                yield flat, parameter, _zero3_share(parameter, model, offset, total)
                offset += _partition_size(parameter)
    elif hasattr(optimizer, "single_partition_of_fp32_groups"):  # stages 1 and 2 partition the joined parameters
        groups = (optimizer.round_robin_bit16_groups, optimizer.real_dp_process_group)
        for flat, parameters, group in zip(optimizer.single_partition_of_fp32_groups, *groups, strict=False):
            start, partitioning = 0, model.partitioning(group, flat.numel(), "ZeRO")
            for parameter in parameters:
                yield flat, parameter, share_of_partition(partitioning, tuple(parameter.shape), start)
                start += parameter.numel()


def gradient_buffers(optimizer: Any) -> dict[str, Any]:
    """ZeRO-3 keeps this rank's gradient partitions in one buffer for the whole job."""
    buffer = getattr(optimizer, "grad_partitions_flat_buffer", None)
    return {} if buffer is None else {"partitions": buffer}
