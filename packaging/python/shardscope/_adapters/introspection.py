"""What Python and NumPy can tell about the job's objects, without importing a framework."""

import gc
import itertools
import re
import sys
from functools import cache
from typing import Any

import numpy as np


def is_instance(value: Any, module: str, name: str) -> bool:
    """Like `isinstance`, without importing the module: if nobody has, there are no instances."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def live_instances(kind: type) -> list[Any]:
    # One unbroken call into C. If another thread ran while we held every object, it could not finish building a tuple.
    objects, same_objects = itertools.tee(itertools.chain.from_iterable(itertools.starmap(gc.get_objects, [()])))
    wanted = map(type.__subclasscheck__, itertools.repeat(kind), map(type, same_objects))
    return list(itertools.compress(objects, wanted))


@cache
def dtype_of(dtype: np.dtype[Any]) -> tuple[str, int]:
    """The name and the bits per element, of which NumPy knows only whole bytes."""
    narrow = re.fullmatch(r"(?:u?int|float)([1-7])(?:_\w+)?", dtype.name)
    return dtype.name, int(narrow[1]) if narrow else dtype.itemsize * 8
