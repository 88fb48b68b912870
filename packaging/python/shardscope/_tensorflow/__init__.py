"""Imported only once the job itself has imported TensorFlow."""

from .._warnings import Warner
from .arrays import TensorFlowArrays
from .runtime import TensorFlowRuntime


def create(warner: Warner) -> TensorFlowArrays:
    return TensorFlowArrays(TensorFlowRuntime(warner))
