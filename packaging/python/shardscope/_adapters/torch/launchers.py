"""What a launcher's environment says about a process that has not yet joined its group."""

import os

from ..._model import Process

# The variables for the rank and the number of ranks. torchrun comes first, since the others often start it.
_RANK_AND_SIZE = (
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
)
_LOCAL_RANK = ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")


def _number(name: str) -> int | None:
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else None


def expects_group() -> bool:
    """Whether several processes were started, so that it is worth waiting for their group."""
    if _number("RANK") is not None:
        return (_number("WORLD_SIZE") or 1) > 1
    return any((_number(size) or 1) > 1 for _, size in _RANK_AND_SIZE)


def launched_process() -> Process:
    """A rank counts only together with a size: SLURM sets SLURM_PROCID in a batch script too."""
    for rank_name, size_name in _RANK_AND_SIZE:
        if (size := _number(size_name)) and (rank := _number(rank_name)) is not None and rank < size:
            return Process(rank, size)
    return Process()


def local_rank() -> int | None:
    return next((number for number in map(_number, _LOCAL_RANK) if number is not None), None)
