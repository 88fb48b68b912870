"""Recognises the errors with which frameworks run out of memory, and reads their messages."""

import math
import re
from decimal import Decimal

from ._model import UNKNOWN

_CLASS_NAMES = {"MemoryError", "OutOfMemoryError", "ResourceExhaustedError"}
_MESSAGE = re.compile(r"RESOURCE_EXHAUSTED|out of memory|can't allocate memory|not enough memory", re.IGNORECASE)
_REQUEST = re.compile(r"allocat(?:e|ing):? (\d+(?:\.\d*)?) ?(?:([KMGTPE])(?:i?B)?|bytes|B)\b", re.IGNORECASE)
# TensorFlow names the tensor instead of its size, and its types as C++ does.
_TENSOR = re.compile(r"OOM when allocating tensor with shape\[([\d,]*)] and type (?:[a-z]+(\d+)|(\w+))")
_BITS_OF_TYPE = {"bool": 8, "half": 16, "float": 32, "double": 64}


def out_of_memory_in(error: BaseException | None) -> BaseException | None:
    """The error, or the one among its causes, that says that memory ran out."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        if any(kind.__name__ in _CLASS_NAMES for kind in type(error).__mro__):
            return error
        if isinstance(error, RuntimeError | ValueError) and _MESSAGE.search(str(error)):  # XLA raises either
            return error
        error = error.__cause__
    return None


def telling_line(error: BaseException) -> str:
    """The line of the message that says what failed, which TensorFlow puts after a stack trace."""
    lines = str(error).splitlines() or [""]
    line = next((each for each in lines if _MESSAGE.search(each) or _TENSOR.search(each)), lines[0])
    return f"{type(error).__name__}: {line}"


def requested_bytes(message: str) -> int:
    """The size that an allocator says it was asked for, to the digits that it prints. K, M and G are binary."""
    size = UNKNOWN
    if request := _REQUEST.search(message):
        size = round(Decimal(request[1]) * 1024 ** ("BKMGTPE".index((request[2] or "B").upper())))
    elif (tensor := _TENSOR.search(message)) and (bits := int(tensor[2] or _BITS_OF_TYPE.get(tensor[3], 0))):
        size = math.prod(map(int, re.findall(r"\d+", tensor[1]))) * max(bits // 8, 1)
    return min(size, 2**63 - 1)
