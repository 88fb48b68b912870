"""PyTorch's processes, devices and memory."""

import threading
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import torch
import torch.distributed as dist

from ..._model import Device, Event, Process, Sample, Usage
from ..._warnings import Warner
from ..adapter import Runtime
from ..introspection import live_instances
from . import launchers
from .accelerators import Accelerators, Counters
from .dry_run import DryRun
from .groups import group_is_fake, in_process_group
from .tensors import in_fake_mode

_BACKENDS_WITHOUT_STORE = ("fake", "mpi")


class TorchRuntime(Runtime):
    """Alone, a process's accelerators keep their indices as ids. In a distributed job its main device is its rank."""

    version = f"torch {torch.__version__}"

    def __init__(self, warner: Warner) -> None:
        super().__init__(warner)
        self.accelerators = Accelerators()
        self._lock = threading.RLock()
        self._group: Process | None = None  # kept, because the job may destroy its group before it leaves the block
        self._is_fake = self._settled = False
        self._trains_on_cpu = self.accelerators.count == 0
        self._used: dict[Any, Counters] = {}  # by torch.device, the accelerators that this process has touched
        self._training: list[Any] = []  # those that held the model in the last capture, the fullest first
        self._capture_under_way = False
        self._strays: set[Any] = set()
        self._events: list[Event] = []

    def ready(self) -> bool:
        return self._joined_group() is not None or self._settled or not launchers.expects_group()

    def settle(self) -> None:
        self._settled = True

    def clearly_in_use(self) -> bool:
        return in_process_group() or self.accelerators.is_initialized()

    def world(self) -> Process:
        """This rank and the number of ranks, also where the fake group only pretends to have them."""
        return self._joined_group() or launchers.launched_process()

    def _joined_group(self) -> Process | None:
        if self._group is None and in_process_group():
            self._is_fake, self._group = group_is_fake(), Process(dist.get_rank(), dist.get_world_size())
        return self._group

    def stands_for_all_ranks(self) -> bool:
        group = self._joined_group()
        return group is not None and group.size > 1 and self._is_fake

    def process(self) -> Process:
        return Process() if self.stands_for_all_ranks() else self.world()

    def prediction(self) -> str:
        if DryRun.active or in_fake_mode():
            return "a dry run on fake tensors"
        return "one rank on the fake process group, standing for all" if self.stands_for_all_ranks() else ""

    def agree(self, key: str, proposal: str) -> str | None:
        if not in_process_group() or dist.get_backend() in _BACKENDS_WITHOUT_STORE:
            return None
        with suppress(RuntimeError):  # the store has gone, as when the job is ending
            return dist.distributed_c10d._get_default_store().compare_set(key, "", proposal).decode()
        return None

    def note_model_on(self, device: Any) -> None:
        """Says that the capture under way has parameters on this torch.device."""
        if device.type not in ("cpu", "meta"):
            with self._lock:
                earlier = self._training if self._capture_under_way else []
                self._training, self._capture_under_way = list(dict.fromkeys([*earlier, device])), True
                self._used.setdefault(device, Counters())

    def end_capture(self) -> None:
        self._capture_under_way = False

    def locate(self, device: Any) -> tuple[int, str]:
        """The id and memory kind for a tensor on this torch.device."""
        with self._lock:
            if not self._used:
                self._read_counters()
            if device.type != "cpu":
                self._used.setdefault(device, Counters())
                return self._id(device), ""
            if self._used:
                return self._id(self._main()), "host"
            if self.accelerators.count and in_process_group() and str(dist.get_backend()).endswith("ccl"):
                return self._cpu_id(), "host"  # the job is yet to use its accelerator
            self._trains_on_cpu = True
            return self._cpu_id(), ""

    def device_with_index(self, index: int) -> int | None:
        device = torch.device(self.accelerators.type, index)
        return self.locate(device)[0] if index < self.accelerators.count else None

    def _cpu_id(self) -> int:
        rank, size = self.world()
        return rank if size > 1 else self.accelerators.count

    def _bound(self) -> Any:
        """The device that the process group was given, or None."""
        return getattr(dist.group.WORLD, "bound_device_id", None) if in_process_group() else None

    def _main(self) -> Any:
        """The accelerator that this rank trains on, which need not be the first that it touched."""
        if (known := self._bound() or next(iter(self._training), None)) is not None:
            return known
        index = launchers.local_rank() if self.world().size > 1 else None
        if index is not None and index < self.accelerators.count:
            return torch.device(self.accelerators.type, index)
        return max(self._used, key=lambda device: self._used[device].usage.reserved)

    def _id(self, device: Any) -> int:
        (rank, size), index = self.world(), device.index or 0
        if device.type != self.accelerators.type:  # after the CPU's id
            index += self.accelerators.count + 1
        if size == 1:
            return index
        return rank if device == self._main() else rank + size * (index + 1)

    def _listed(self) -> list[Any]:
        return list(dict.fromkeys([self._main(), *self._used])) if self._used else []

    def devices(self) -> list[Device]:
        with self._lock:
            self._read_counters()
            rank, size = self.world()
            own = [self._describe(device) for device in self._listed()]
            if not own:  # a rank with an idle accelerator may yet use it, and then its id must not mean the CPU
                undecided = size > 1 and self.accelerators.count > 0
                own = [Device(self._cpu_id(), "", "") if undecided else Device(self._cpu_id(), "cpu", "cpu")]
            if self.stands_for_all_ranks():
                main = own[0]
                ranks = [rank, *(other for other in range(size) if other != rank)]
                return [Device(each, f"rank {each}", main.kind, memory_limit=main.memory_limit) for each in ranks]
            for device in own if size > 1 else ():
                device.name = f"rank {rank} {device.name}".strip()
            return own

    def _describe(self, device: Any) -> Device:
        described = Device(self._id(device), str(device), device.type)
        if device.type == self.accelerators.type:
            with self.warner.instead_of_raising("read a device's properties"):
                self.accelerators.add_properties(described, device.index or 0)
        if device in self._strays:
            described.details["stray"] = True
        return described

    def _read_counters(self) -> bool:
        """Updates `_used` and notes what is amiss. False if there is no allocator to ask."""
        if not self.accelerators.is_initialized():
            return False
        retried = []
        for index in range(self.accelerators.count):
            device, counters = torch.device(self.accelerators.type, index), Counters()
            with self.warner.instead_of_raising("read the memory counters"):
                counters = self.accelerators.counters(index)
            before = self._used.get(device, Counters()).retries
            if device in self._used or counters.usage.reserved > 0 or counters.usage.peak > 0:
                self._used[device] = counters._replace(retries=max(before, counters.retries))
            if counters.retries > before:
                retried.append((device, counters, counters.retries - before))
        for device, counters, count in retried:  # the cache was emptied for the retry, so only the peaks still tell
            event = Event(time.time(), "retry", label=str(count), device=self._id(device))
            self._events.append(event._replace(allocated=counters.usage.peak, reserved=counters.peak_reserved))
        self._note_strays()
        return any(counters.usage != Usage() for counters in self._used.values()) or self.accelerators.type == "cuda"

    def _note_strays(self) -> None:
        rank, size = self.world()
        if size == 1 or not self._training or self._capture_under_way:
            return
        main = self._main()
        for device in [each for each in self._used if each not in (main, *self._training, *self._strays)]:
            self._strays.add(device)
            label = f"rank {rank} trains on {main}, but has also used {device}"
            self._events.append(Event(time.time(), "stray", label=label, device=self._id(main)))

    def take_events(self) -> list[Event]:
        with self._lock:
            events, self._events = self._events, []
        return events

    def sample(self) -> Sample | None:
        with self._lock:
            if self._read_counters() and self._used:
                return Sample("allocator", {self._id(device): each.usage for device, each in self._used.items()})
            counted = {device: self._id(device) for device in self._used}
        if not counted and self._trains_on_cpu:
            counted = {torch.device("cpu"): self._cpu_id()}
        if not counted or DryRun.active:  # in a dry run, the real tensors are no measure of the job
            return None
        held: Counter[Any] = Counter()
        for storage in {id(each): each for each in map(torch.Tensor.untyped_storage, self.live_arrays())}.values():
            held[storage.device] += storage.nbytes()
        return Sample("arrays", {number: Usage(held[device]) for device, number in counted.items()})

    def reset_peak(self) -> None:
        with self._lock:
            for device in self._used if self._read_counters() else ():
                if device.type == self.accelerators.type:
                    self.accelerators.reset_peak(device.index)

    def live_arrays(self) -> list[Any]:
        """The dense tensors that Python can reach. A wrapper such as DTensor counts through the tensor inside it."""
        tensors = []
        for tensor in live_instances(torch.Tensor):
            if type(tensor) in (torch.Tensor, torch.nn.Parameter) or type(tensor).__name__ == "FlatParameter":
                with suppress(RuntimeError):  # it has no storage, as when sparse or inside vmap
                    tensor.untyped_storage()
                    tensors.append(tensor)
                    if tensor.is_leaf and type(grad := tensor.grad) is torch.Tensor:
                        grad.untyped_storage()
                        tensors.append(grad)
        return tensors
