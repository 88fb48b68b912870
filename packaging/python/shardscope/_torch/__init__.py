"""Imported only once the job itself has imported PyTorch."""

from .._warnings import Warner
from .arrays import TorchArrays
from .runtime import TorchRuntime


def create(warner: Warner) -> TorchArrays:
    return TorchArrays(TorchRuntime(warner))
