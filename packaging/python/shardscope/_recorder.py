"""Records a running job into a folder."""

import atexit
import math
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Any

from ._adapters.adapter import AllocationRecording
from ._adapters.registry import Registry
from ._collect import lookup as lookups
from ._collect.capture import VALUE_BUDGET, AxisNames, Options, capture_of, collect, without_repeats
from ._collect.collector import Collector
from ._collect.out_of_memory import failure_event, surviving_arrays, whole_message
from ._collect.recent import RecentCapture
from ._collect.selection import Selection
from ._failures import out_of_memory_in
from ._model import Capture, Lookup, TableSet
from ._names import UniqueNames
from ._sampler import Sampler
from ._storable import step_number, storable
from ._warnings import Warner
from ._write.files import local_path
from ._write.folder import FolderWriter


class Recorder:
    """Writes captures, memory samples and events into `folder`, which every process of the job shares.

    Memory is sampled every `interval` seconds in the background; with None, only by `sample` and `capture`.
    Only the constructor raises: a method that fails warns once, and the job goes on.

    `framework` ("jax", "torch" or "tensorflow") says whose devices to record where several are in use.
    `run` names the run, by default after the folder. `title` is shown by the viewer.
    `host` replaces the host name. `memory_limit` gives the bytes of each device that reports no limit of its own.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        interval: float | None = 0.1,
        *,
        framework: str | None = None,
        run: str | None = None,
        title: str = "",
        host: str | None = None,
        memory_limit: int | None = None,
    ) -> None:
        if interval is not None and not 0 < interval < math.inf:
            raise ValueError(f"interval must be a positive number of seconds or None, not {interval!r}")
        if memory_limit is not None and not 1 <= memory_limit < 2**63:
            raise ValueError(f"memory_limit must be a positive number of bytes or None, not {memory_limit!r}")
        folder = Path(os.path.abspath(local_path(folder)))
        self._interval = interval
        self._warner = Warner()
        self._registry = Registry(self._warner, framework, host=host, memory_limit=memory_limit)
        self._counts: Counter[str] = Counter()
        self._capture_names = UniqueNames()
        self._table_set_names = UniqueNames()
        self._allocations: AllocationRecording | None = None
        self._recent: RecentCapture | None = None
        self._pid, self._closed = os.getpid(), False
        self._writer = FolderWriter(folder, self._warner)
        self._sampler = Sampler(self._registry, self._writer, interval, _text(run), _text(title))
        atexit.register(self.close)

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            self._record_if_out_of_memory(error)
        finally:
            self.close()

    def close(self) -> None:
        """Takes a last sample and stops. Leaving the `with` block, or the program, does this too.

        A signal handler may call it.
        """
        if self._pid == os.getpid():
            self._closed = True
            self._sampler.close()
            atexit.unregister(self.close)

    def capture(
        self,
        state: Any,
        step: int | None = None,
        *,
        optimizer: Any = None,
        values: Selection = False,
        stats: Selection = False,
        value_budget: int = VALUE_BUDGET,
        axis_names: AxisNames | None = None,
        shared: Selection = False,
        local: Selection = False,
        name: str | None = None,
    ) -> Path | None:
        """Records where the arrays of `state` (a tree or a module) are, and returns the file, or None on failure.

        `step` defaults to the last one given to `step()`, and `name` to "step N".
        `optimizer` is an optimizer or its state, which is linked to the parameters.
        `stats` reduces each shard on its device. `values` copies shards off it, up to `value_budget` bytes.
        `shared` marks process-local arrays as replicas of their namesakes in other processes.
        `local` marks arrays as each process's own, such as its experts, whatever their names.
        Those four take True, or patterns for paths such as "params/*/bias".
        `axis_names` maps patterns to one name per axis.
        """
        with self._warner.instead_of_raising("write a capture"):
            if self._is_open():
                step = self._sampler.step if step is None else step_number(step)
                name = _text(name) or (self._numbered("capture") if step is None else f"step {step}")
                options, now = Options(values, stats, value_budget, axis_names, shared, local), time.time()
                found = collect(self._registry, state, optimizer, options)
                if not found.arrays:
                    self._warner.warn("no arrays", f"found no arrays in this {type(state).__name__}")
                rank = self._sampler.origin().process.rank
                capture = capture_of(self._registry, found, self._capture_names.take(name), step, now)
                self._recent = RecentCapture(capture, found.handles)
                self._sampler.sample()
                return self._write_capture(without_repeats(capture, rank))
        return None

    def lookup(
        self,
        input: Any,
        weight: Any,
        offsets: Any = None,
        max_norm: float | None = None,
        norm_type: float = 2,
        scale_grad_by_freq: bool = False,
        mode: str = "mean",
        sparse: bool = False,
        per_sample_weights: Any = None,
        include_last_offset: bool = False,
        padding_idx: int | None = None,
        *,
        name: str | None = None,
        values: bool = False,
        value_budget: int = VALUE_BUDGET,
    ) -> Path | None:
        """Records one call of `torch.nn.functional.embedding_bag`, from the same arguments in any framework.

        It joins the last capture if `weight` is in that. Otherwise, or when `values` asks for the table's values as
        they are now, it becomes a capture of its own. `max_norm` rewrites the table, so record after the real call.
        """
        with self._warner.instead_of_raising("record a lookup"):
            if self._is_open():
                name = _text(name) or self._numbered("lookup")
                found = collect(self._registry, {"table": weight}, None, Options(values, False, value_budget))
                if not found.arrays or found.arrays[0].path != "table":
                    raise ValueError(f"weight must be an array, not this {type(weight).__name__}")
                lookup = Lookup(
                    name,
                    found.arrays[0],
                    mode,
                    lookups.on_host(found, input),
                    None if offsets is None else lookups.on_host(found, offsets),
                    None if per_sample_weights is None else lookups.on_host(found, per_sample_weights, floats=True),
                    bool(include_last_offset) and offsets is not None,
                    None if padding_idx is None else int(padding_idx),
                )
                lookups.check(lookup)
                return self._write_lookup(lookup, found, may_join=not values)
        return None

    def program(self, compiled: Any, name: str | None = None, *, activations: bool = False) -> Path | None:
        """Records a compiled JAX function, `jax.jit(f).lower(...).compile()`, with its mesh. Nothing is compiled again.

        `name` defaults to XLA's, such as "jit_step". Given the lowered function instead, this compiles it.
        `activations` needs that, and also records the global shape and sharding of every intermediate.
        Returns the file; None on failure, and in all but the first of the processes that share the program.
        """
        with self._warner.instead_of_raising("record a program"):
            if self._is_open():
                adapter = self._registry.require("jax", "program()")
                try:
                    described = adapter.describe_program(compiled, _text(name), activations)
                except Exception as error:  # a TPU runs out of memory while compiling
                    self._record_if_out_of_memory(error)
                    raise
                if programs := adapter.programs_to_write(described):
                    return self._write_table_sets("program", programs)
        return None

    @contextmanager
    def allocations(self, model: Any = None, optimizer: Any = None) -> Iterator[None]:
        """Records the life of every buffer that PyTorch holds within the block, and writes that when it is left.

        That includes leaving it by an error. `model` (a module, or a list or dict of them) and `optimizer` give the
        buffers their names; by default they are the first that run in the block.
        """
        recording = None
        with self._warner.instead_of_raising("record allocations"):
            if self._allocations:
                raise ValueError("they are already being recorded")
            if self._is_open():
                adapter = self._registry.require("torch", "allocations()")
                recording = self._allocations = adapter.record_allocations(model, optimizer)
        failure = None
        try:
            yield
        except BaseException as error:
            failure = error
            raise
        finally:
            if recording:
                self._allocations = None
                with self._warner.instead_of_raising("record allocations"):
                    histories = recording.finish(out_of_memory_in(failure))
                    if self._is_open():
                        self._write_table_sets("allocations", histories)
                self._record_if_out_of_memory(failure)
            del failure  # its traceback holds this frame, and the cycle would keep the job's tensors alive

    def step(self, number: int) -> None:
        """Notes that a training step begins. Another thread writes it, so this costs about a microsecond."""
        try:
            self._sampler.step = step_number(number)
        except Exception as error:
            self._warner.warn("step", f"a step must be an integer: {error}")
            return
        if self._is_open():
            self._sampler.note("step")
            if self._allocations:
                self._allocations.begin_step(f"step {self._sampler.step}")
            if self._interval is None:
                self._sampler.write_events()

    def mark(self, label: str) -> None:
        """Puts a label on the timeline."""
        if self._is_open():
            self._sampler.note("mark", str(label))
            self._sampler.write_events()

    def sample(self) -> None:
        """Samples memory now. On return, that and earlier events will survive a kill, unless the disk has stalled."""
        if self._is_open():
            self._sampler.sample()

    def reset_peak(self) -> None:
        """Samples the peak so far, and then resets the framework's peak counters. Nothing else ever resets them."""
        with self._warner.instead_of_raising("reset the peak"):
            if self._is_open():
                self._sampler.reset_peak()

    def _is_open(self) -> bool:
        if self._pid == os.getpid() and not self._closed:
            return True
        self._warner.warn("closed", "this recorder is closed, or belongs to the process that forked this one")
        return False

    def _numbered(self, kind: str) -> str:
        self._counts[kind] += 1
        return f"{kind} {self._counts[kind] - 1}"

    def _write_capture(self, capture: Capture) -> Path | None:
        return self._writer.write_file("capture", self._registry.devices(), capture)

    def _write_table_sets(self, kind: str, table_sets: Sequence[TableSet]) -> Path | None:
        self._sampler.origin()
        named = [each._replace(name=self._table_set_names.take(each.name)) for each in table_sets]
        return self._writer.write_file(kind, self._registry.devices(), None, named)

    def _write_lookup(self, lookup: Lookup, found: Collector, *, may_join: bool) -> Path | None:
        table = lookup.table
        earlier = self._recent.find(table, found.handles[table]) if self._recent else None
        if earlier:
            table.path, table.role, table.local = earlier.path, earlier.role, earlier.local
        if earlier and self._recent and may_join:
            capture, lookup = self._recent.heading, lookup._replace(name=self._recent.lookup_names.take(lookup.name))
        else:
            name = self._capture_names.take(lookup.name)
            capture = capture_of(self._registry, found, name, self._sampler.step, time.time())
        if rank := self._sampler.origin().process.rank:  # lookups merge by name, and each process has its own indices
            lookup = lookup._replace(name=f"{lookup.name}@{rank}")
        table.alias_of = None
        return self._write_capture(capture._replace(arrays=[table], lookups=[lookup]))

    def _record_if_out_of_memory(self, error: BaseException | None) -> None:
        with self._warner.instead_of_raising("record running out of memory"):
            cause = out_of_memory_in(error)
            if error is None or cause is None or getattr(cause, "_shardscope_recorder", None) == id(self):
                return
            if not self._is_open():
                return
            vars(cause)["_shardscope_recorder"] = id(self)  # it may go on to leave another of this recorder's blocks
            process = self._sampler.origin().process
            sample = self._sampler.sample()
            self._sampler.add(failure_event(cause, self._registry.current().runtime, sample))
            self._sampler.sync()
            name = "out of memory" + (f" in process {process.rank}" if process.size > 1 else "")
            self._write_table_sets("message", [whole_message(cause, name)])
            if arrays := surviving_arrays(self._registry, error, self._recent):
                steps = (self._recent.heading.step if self._recent else None, self._sampler.step)
                step = max((each for each in steps if each is not None), default=None)
                self._write_capture(Capture(self._capture_names.take(name), step, time.time(), arrays))


def _text(value: object) -> str:
    """A name as text, since jobs also pass numbers such as an epoch or a job's id."""
    return "" if value is None else storable(value)
