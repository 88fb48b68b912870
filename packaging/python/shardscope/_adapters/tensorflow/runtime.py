"""TensorFlow's physical and logical devices, and their memory."""

import json
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import context

from ..._model import UNKNOWN, Device, Process, Sample, Usage
from ..._warnings import Warner
from ..adapter import Runtime
from ..introspection import live_instances

_IDS_PER_WORKER = 1000  # workers cannot ask each other how many devices they have
_TASK_TYPES = ("chief", "master", "worker")


def _process_from_tf_config() -> Process:
    """The chief comes first, and then the workers. An evaluator or a parameter server counts as a job of its own."""
    config = json.loads(os.environ.get("TF_CONFIG") or "{}")
    cluster, task = config.get("cluster", {}), config.get("task", {})
    tasks = [(kind, index) for kind in _TASK_TYPES for index in range(len(cluster.get(kind, ())))]
    own = (task.get("type"), int(task.get("index", 0)))
    return Process(tasks.index(own), len(tasks)) if own in tasks else Process()


def _short_name(name: str) -> str:
    spec = tf.DeviceSpec.from_string(name)
    return f"{spec.device_type}:{spec.device_index}"


class TensorFlowRuntime(Runtime):
    version = f"tensorflow {tf.__version__}"

    def __init__(self, warner: Warner) -> None:
        super().__init__(warner)
        self._ids_by_full_name: dict[str, int | None] = {}

    def ready(self) -> bool:
        # Listing logical devices or reading a counter would initialise the runtime, and so forbid configuring it.
        return getattr(context.context_safe(), "_initialized", False)

    def process(self) -> Process:
        return self._process if self.ready() else _process_from_tf_config()

    @cached_property
    def _process(self) -> Process:
        return _process_from_tf_config()

    def device_with_index(self, index: int) -> int | None:
        return self._ids.get(f"GPU:{index}") if self.ready() else None

    def devices(self) -> list[Device]:
        return self._devices if self.ready() else []

    def device_id(self, name: str) -> int | None:
        """The id for TensorFlow's full name of a device; None if it is another worker's."""
        if name not in self._ids_by_full_name:
            self._ids_by_full_name[name] = self._find_id(name)
        return self._ids_by_full_name[name]

    def _find_id(self, name: str) -> int | None:
        spec, own = tf.DeviceSpec.from_string(name), self._own_task
        if spec.job not in (None, "localhost", own.job) or (spec.job == own.job and spec.task not in (None, own.task)):
            return None
        return self._ids.get(_short_name(name))

    @cached_property
    def _own_task(self) -> Any:
        return tf.DeviceSpec.from_string(context.context().devices()[0])

    @cached_property
    def _ids(self) -> dict[str, int]:
        """Ids by short name. Accelerators come first, so that GPU:0 is device 0."""
        logical = sorted(tf.config.list_logical_devices(), key=lambda device: device.device_type == "CPU")
        names = dict.fromkeys(_short_name(each.name) for each in logical)
        return {name: number for number, name in enumerate(names, self._process.rank * _IDS_PER_WORKER)}

    @cached_property
    def _devices(self) -> list[Device]:
        devices = {name: Device(number, name, name.partition(":")[0]) for name, number in self._ids.items()}
        visible = tf.config.get_visible_devices()
        hidden = [each for each in tf.config.list_physical_devices() if each not in visible]
        # Logical devices are numbered through the visible physical ones. A hidden CPU stays a logical device.
        carved = visible + [each for each in hidden if each.device_type == "CPU"]
        for kind in {each.device_type for each in carved}:
            parts = (part for physical in carved if physical.device_type == kind for part in _parts_of(physical))
            for index, (physical, limit) in enumerate(parts):
                if device := devices.get(f"{kind}:{index}"):
                    self._add_details(device, physical, physical in visible)
                    device.memory_limit = limit
        cpus = [device for name, device in devices.items() if name.startswith("CPU:")]
        for device in cpus[1:]:
            device.memory_pool = cpus[0].id
        for physical in hidden:
            if physical not in carved:
                number = self._process.rank * _IDS_PER_WORKER + len(devices)
                device = devices[physical.name] = Device(number, physical.name, physical.device_type)
                self._add_details(device, physical, visible=False)
        for device in devices.values() if self._process.size > 1 else ():
            device.name = f"worker {self._process.rank} {device.name}"
        return list(devices.values())

    def _add_details(self, device: Device, physical: Any, visible: bool) -> None:
        device.physical, device.details = physical.name, {"visible": visible}
        with self.warner.instead_of_raising("read a device's details"):
            details = dict(tf.config.experimental.get_device_details(physical))
            device.kind = details.pop("device_name", device.kind)
            if "compute_capability" in details:
                details["compute_capability"] = ".".join(map(str, details["compute_capability"]))
            if physical.device_type == "GPU":
                details["memory_growth"] = bool(tf.config.experimental.get_memory_growth(physical))
            device.details.update(details)

    @cached_property
    def _counted(self) -> dict[str, int]:
        """The devices that have a counter of their own. A CPU has one only with TF_CPU_ALLOCATOR_USE_BFC=true."""
        pooled = {device.id for device in self._devices if device.memory_pool != UNKNOWN}
        own = {name: number for name, number in self._ids.items() if number not in pooled}
        counted = {name: number for name, number in own.items() if not name.startswith("CPU:") or _has_counter(name)}
        if not counted:
            self.warner.warn("no counters", "TensorFlow counts CPU memory only with TF_CPU_ALLOCATOR_USE_BFC=true")
        return counted

    def sample(self) -> Sample | None:
        usage = {number: self._read_counters(name) for name, number in self._counted.items()}
        return Sample("allocator", usage) if usage else None

    def _read_counters(self, name: str) -> Usage:
        with self.warner.instead_of_raising("read the memory counters"):
            info = tf.config.experimental.get_memory_info(name)
            return Usage(info["current"], info["peak"])
        return Usage()

    def reset_peak(self) -> None:
        for name in self._counted:
            tf.config.experimental.reset_memory_stats(name)

    def live_arrays(self) -> list[Any]:
        return [each for each in live_instances(tf.Variable) if not isinstance(each, tf.distribute.DistributedValues)]


def _parts_of(physical: Any) -> Iterator[tuple[Any, int]]:
    """The physical device, and the memory limit in bytes, of each logical device that is carved from it."""
    for part in tf.config.get_logical_device_configuration(physical) or [None]:
        yield physical, int(part.memory_limit * 2**20) if part and part.memory_limit else UNKNOWN


def _has_counter(name: str) -> bool:
    try:
        tf.config.experimental.get_memory_info(name)
    except ValueError:
        return False
    return True
