"""What is recorded when a job runs out of memory: the event, the message, and the arrays that were alive."""

import re
import time
import traceback
from typing import Any

import numpy as np

from .._adapters.adapter import Runtime
from .._adapters.registry import NAMES, Registry
from .._failures import requested_bytes, telling_line
from .._model import UNKNOWN, Array, Event, Sample, TableSet, Usage
from .._storable import storable
from .collector import Collector
from .recent import RecentCapture

_DEVICE = re.compile(r"\b(?:GPU|XPU|NPU)[ :_](\d+)")
_BUFFER_LISTS = ("Peak buffers", "Largest program allocations")


def failure_event(error: BaseException, runtime: Runtime, sample: Sample | None) -> Event:
    """The `oom` event, with the counters of the device that failed, where the message or the job leaves no doubt."""
    message = f"{type(error).__name__}: {error}"
    named, usage = _DEVICE.search(message), sample.usage if sample else {}
    device = runtime.device_with_index(int(named[1])) if named else None
    on_host = isinstance(error, MemoryError) or "DefaultCPUAllocator" in message
    if device is None and len(usage) == 1 and sample and not (on_host and sample.source == "allocator"):
        (device,) = usage
    counters = usage.get(UNKNOWN if device is None else device, Usage())
    return Event(
        time.time(),
        "oom",
        label=telling_line(error),
        device=UNKNOWN if device is None else device,
        requested=requested_bytes(message),
        allocated=counters.current,
        reserved=counters.reserved,
    )


def whole_message(error: BaseException, name: str) -> TableSet:
    """XLA's message may list the largest buffers. Then it stands for the program, of which no executable exists."""
    text = storable(error)
    kind = "program" if any(heading in text for heading in _BUFFER_LISTS) else "message"
    return TableSet(kind, name, {}, {"message": {"text": np.frombuffer(text.encode(), np.uint8)}})


def surviving_arrays(registry: Registry, error: BaseException, recent: RecentCapture | None) -> list[Array]:
    """Each buffer once: named as in the last capture, else after a variable that holds it, else `live/N`.

    Keeping the last captured tree for this moment would keep its arrays alive, and so cause the very trouble.
    """
    variables: dict[str, Any] = {}
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__", "").partition(".")[0] not in (*NAMES, "keras", "numpy"):
            for name, value in list(frame.f_locals.items()):
                if not name.startswith("__"):
                    variables[f"{frame.f_code.co_name}/{name}" if name in variables else name] = value

    live = registry.current().runtime.live_arrays()
    try:
        found = Collector(registry, quiet=True).collect(variables, live=live)
    except Exception:  # a variable can hold anything
        found = Collector(registry, quiet=True).collect(None, live=live)

    arrays = [array for array in found.arrays if array.alias_of is None and array.layout is not None]
    kept, paths = set(arrays), {array.path for array in arrays}
    for array in arrays:
        array.requires_grad = None  # no optimizer is listed here
        array.local = False  # this capture is one process's alone
        array.owner = array.owner and (array.owner.alias_of or array.owner)
        array.owner = array.owner if array.owner in kept else None
        earlier = recent.find(array, found.handles[array]) if recent else None
        if earlier and earlier.path not in paths:
            array.path, array.role = earlier.path, earlier.role
            paths.add(earlier.path)
    return arrays
