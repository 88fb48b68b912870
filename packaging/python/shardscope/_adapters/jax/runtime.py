"""JAX's processes, devices and memory."""

import math
import sys
from collections import Counter
from contextlib import suppress
from typing import Any

import jax

from ..._model import UNKNOWN, Device, Process, Sample, Usage
from ..._warnings import Warner
from ..adapter import Runtime
from ..introspection import dtype_of


class JaxRuntime(Runtime):
    version = f"jax {jax.__version__}"

    def __init__(self, warner: Warner) -> None:
        super().__init__(warner)
        self._peaks_at_reset: dict[int, int] = {}
        self._has_counters = False
        self.has_arrays = False  # set once a real array has been seen, which proves that the backends have started

    def ready(self) -> bool:
        # No public call tells whether the backends have started without starting them.
        started = _private("xla_bridge", "backends_are_initialized")
        if started is None and not self.has_arrays:
            self.warner.warn("private", "with this version of JAX, memory is sampled only from the first capture on")
        return self.has_arrays or bool(started and started())

    def clearly_in_use(self) -> bool:
        return self.ready()

    def process(self) -> Process:
        if self.ready():
            return Process(jax.process_index(), jax.process_count())
        state = _private("distributed", "global_state")
        return Process(state.process_id, state.num_processes or 1) if state else Process()

    def agree(self, key: str, proposal: str) -> str | None:
        client = getattr(_private("distributed", "global_state"), "client", None)
        if client is None:
            return None
        with suppress(RuntimeError):  # another process came first
            client.key_value_set(key, proposal)
        return client.key_value_try_get(key)

    def device_with_index(self, index: int) -> int | None:
        devices = jax.local_devices() if self.ready() else []
        return next((each.id for each in devices if getattr(each, "local_hardware_id", None) == index), None)

    def devices(self) -> list[Device]:
        return [self._describe(device) for device in jax.local_devices()] if self.ready() else []

    def _describe(self, device: Any) -> Device:
        details = {name: getattr(device, name, None) for name in ("compute_capability", "core_on_chip", "slice_index")}
        details["peak_is_upper_bound"] = device.platform == "tpu" or None
        return Device(
            device.id,
            f"{device.platform}:{device.id}",
            device.device_kind,
            memory_limit=(self._counters(device) or {}).get("bytes_limit") or UNKNOWN,
            coords=tuple(getattr(device, "coords", ())),
            details={name: value for name, value in details.items() if value is not None},
        )

    def _counters(self, device: Any) -> dict[str, int] | None:
        """The allocator's counters: None if the device has none, and empty if reading them fails."""
        with self.warner.instead_of_raising("read the memory counters"):
            counters = device.memory_stats()
            self._has_counters = self._has_counters or bool(counters)
            return counters
        return {}

    def sample(self) -> Sample:
        counters = {device.id: self._counters(device) for device in jax.local_devices()}
        if self._has_counters:
            return Sample("allocator", {device: self._usage(device, each or {}) for device, each in counters.items()})
        held = self._live_bytes()
        return Sample("arrays", {device: Usage(held[device]) for device in counters})

    def _usage(self, device: int, counters: dict[str, int]) -> Usage:
        # A TPU keeps a program's temporaries in bytes_reserved, apart from bytes_in_use. Elsewhere that is 0 or absent.
        current, peak = counters.get("bytes_in_use", UNKNOWN), _peak(counters)
        if current != UNKNOWN:
            current += counters.get("bytes_reserved", 0)
        if peak <= self._peaks_at_reset.get(device, UNKNOWN):
            peak = UNKNOWN
        return Usage(current, peak, counters.get("pool_bytes", UNKNOWN))

    def reset_peak(self) -> None:
        # JAX cannot reset a peak. The peak since now is therefore known only once it passes the old one.
        for device in jax.local_devices():
            self._peaks_at_reset[device.id] = _peak(self._counters(device) or {})

    def _live_bytes(self) -> Counter[int]:
        kinds = Counter((array.sharding, array.shape, array.dtype) for array in self.live_arrays())
        held: Counter[int] = Counter()
        for (sharding, shape, dtype), count in kinds.items():
            if not is_offloaded(sharding):
                size = math.ceil(math.prod(sharding.shard_shape(shape)) * dtype_of(dtype)[1] / 8)
                for device in sharding.addressable_devices:
                    held[device.id] += size * count
        return held

    def live_arrays(self) -> list[Any]:
        """JAX's live arrays, without the views of single shards that it keeps once anyone has looked at the data.

        They are told apart by identity: asking for a buffer's address would get in the way of donating it.
        """
        arrays = jax.live_arrays() if self.ready() else []
        single = {(a.shape, a.dtype) for a in arrays if isinstance(a.sharding, jax.sharding.SingleDeviceSharding)}
        views: set[int] = set()
        for array in arrays if single else ():
            if not isinstance(array.sharding, jax.sharding.SingleDeviceSharding):
                with suppress(RuntimeError, ValueError):  # deleted meanwhile
                    views.update(map(id, _views_of(array, single)))
        return [array for array in arrays if id(array) not in views]


def _private(module: str, name: str) -> Any:
    """A member of `jax._src`, or None if a release has moved it, which must cost no more than that one feature."""
    return getattr(sys.modules.get(f"jax._src.{module}"), name, None)


def _peak(counters: dict[str, int]) -> int:
    """On a TPU this is an upper bound, since the two peaks that it adds need not have come together."""
    if "peak_bytes_in_use" not in counters:
        return UNKNOWN
    in_use = counters["peak_bytes_in_use"]
    both = in_use + counters.get("peak_bytes_reserved", 0)
    return max(in_use, min(both, counters.get("bytes_limit") or both))


def _views_of(array: Any, shapes_seen: set[Any]) -> list[Any]:
    shape = array.sharding.shard_shape(array.shape)
    if (shape, array.dtype) not in shapes_seen:
        return []
    views = [shard.data for shard in array.addressable_shards]
    if array.is_fully_replicated and views:
        views.append(array.addressable_data(0))
    return [view for view in views if view is not array]


def is_offloaded(sharding: Any) -> bool:
    kind = sharding.memory_kind or ""
    if "host" not in kind:
        return False
    # Older versions call a CPU device's own memory "unpinned_host".
    devices = (
        [] if isinstance(getattr(sharding, "mesh", None), jax.sharding.AbstractMesh) else sharding.addressable_devices
    )
    return all(device.default_memory().kind != kind for device in devices)
