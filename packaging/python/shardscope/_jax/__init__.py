"""Imported only once the job itself has imported JAX."""

from .._warnings import Warner
from .arrays import JaxArrays
from .runtime import JaxRuntime


def create(warner: Warner) -> JaxArrays:
    return JaxArrays(JaxRuntime(warner))
