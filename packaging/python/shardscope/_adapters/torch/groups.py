"""The job's process groups, with answers also for a job that has none."""

from typing import Any

import torch.distributed as dist


def in_process_group() -> bool:
    return dist.is_available() and dist.is_initialized()


def group_is_fake() -> bool:
    """Whether this one process stands for all the ranks."""
    return in_process_group() and dist.get_backend() == "fake"


def ranks_of(group: Any) -> tuple[int, ...]:
    """The ranks of a process group, where None is the whole job."""
    return tuple(dist.get_process_group_ranks(group or dist.group.WORLD)) if in_process_group() else (0,)


def own_rank() -> int:
    return dist.get_rank() if in_process_group() else 0
