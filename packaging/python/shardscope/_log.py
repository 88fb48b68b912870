"""The appendable file of memory samples and events, which stays readable while written and after a kill."""

import os
import tempfile
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _hdf5
from ._model import UNKNOWN, Device, Event, Origin, Sample

LABEL_BYTES = 120
_CHUNK_BYTES = 4096  # every flush rewrites a whole chunk

_writing = threading.RLock()
_open_logs: "weakref.WeakSet[Log]" = weakref.WeakSet()


class _Column:
    """An appendable dataset, through h5py's low-level calls, which take a fraction of the time of its indexing."""

    def __init__(self, group: h5py.Group, name: str, dtype: DTypeLike, row_shape: tuple[int, ...] = ()) -> None:
        self._dtype = np.dtype(dtype)
        self._row_shape = row_shape
        self._rows = 0
        chunk_rows = max(1, _CHUNK_BYTES // np.empty(row_shape, dtype).nbytes)
        self._id = group.create_dataset(
            name, (0, *row_shape), dtype, maxshape=(None, *row_shape), chunks=(chunk_rows, *row_shape)
        ).id
        self._type = self._id.get_type()

    def append(self, rows: Sequence[Any]) -> None:
        data: NDArray[Any] = np.array(rows, self._dtype)
        self._id.set_extent((self._rows + len(data), *self._row_shape))
        space = self._id.get_space()
        space.select_hyperslab((self._rows,) + (0,) * len(self._row_shape), data.shape)
        self._id.write(h5py.h5s.create_simple(data.shape), space, data, self._type)
        self._id.flush()
        self._rows += len(data)


class Log:
    """Its devices and source are those of the sample that it is made for; without one it holds only events."""

    def __init__(self, path: Path, origin: Origin, devices: Sequence[Device], sample: Sample | None) -> None:
        self._columns = _columns_of(sample)
        with _writing, _hdf5.renamed_when_done(path) as temporary:
            self._file = h5py.File(temporary, "w", libver=_hdf5.LIBVER, locking=False)
            self._descriptor = self._file.id.get_vfd_handle()
            _open_logs.add(self)
            try:
                _hdf5.write_header(self._file, origin, devices)
                self._events = self._create_events()
                self._memory = self._create_memory(sample) if sample else {}
                self._file.swmr_mode = True
            except BaseException:
                self.abandon()
                raise

    def _create_events(self) -> dict[str, _Column]:
        group = self._file.create_group("events")
        label = h5py.string_dtype("utf-8", LABEL_BYTES)
        types = {"time": "f8", "kind": "S10", "device": "i8", "step": "i8", "label": label}
        return {name: _Column(group, name, dtype) for name, dtype in types.items()}

    def _create_memory(self, sample: Sample) -> dict[str, _Column]:
        group = _hdf5.write_table(self._file, "memory", {"device": _hdf5.integers(list(sample.usage))})
        _hdf5.set_attributes(group, {"source": sample.source})
        counters = ("current", "peak", "reserved") if sample.source == "allocator" else ("current",)
        columns = {name: _Column(group, name, "i8", (len(sample.usage),)) for name in counters}
        return {**columns, "check": _Column(group, "check", "u8"), "time": _Column(group, "time", "f8")}

    def fits(self, sample: Sample) -> bool:
        return self._columns == _columns_of(sample)

    def append_sample(self, time: float, sample: Sample) -> None:
        counters = self._memory.keys() - {"check", "time"}
        row: dict[str, Any] = {name: [getattr(usage, name) for usage in sample.usage.values()] for name in counters}
        row.update(check=(1 + sum(map(sum, row.values()))) % 2**64, time=time)
        with _writing:
            for name, column in self._memory.items():
                column.append([row[name]])

    def append_events(self, events: Sequence[Event]) -> None:
        times, kinds, steps, labels = zip(*events, strict=True)
        cut = [_hdf5.encode(label)[:LABEL_BYTES].decode(errors="ignore").encode() for label in labels]
        rows = {"time": times, "kind": kinds, "device": [UNKNOWN] * len(events), "step": steps, "label": cut}
        with _writing:
            for name, column in self._events.items():
                column.append(rows[name])

    def close(self) -> None:
        with _writing:
            _open_logs.discard(self)
            self._file.close()

    def abandon(self) -> None:
        """Closes without another write to the file, which stays as a kill would leave it."""
        self.detach()
        self.close()

    def detach(self) -> None:
        """Sends whatever HDF5 still wants to write to a scratch file in memory."""
        with _scratch_file() as scratch:
            os.dup2(scratch.fileno(), self._descriptor, inheritable=False)


def _scratch_file() -> Any:
    return open(os.memfd_create("shardscope"), "r+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()


def _columns_of(sample: Sample | None) -> object:
    return sample and (sample.source, tuple(sample.usage))


def _after_fork_in_child() -> None:
    # On leaving, the child's HDF5 would close the logs and cut them back to their length at the fork.
    _writing.release()
    while _open_logs:
        _open_logs.pop().detach()


if hasattr(os, "register_at_fork"):  # a data loader's worker must not inherit h5py's lock from the sampling thread
    os.register_at_fork(before=_writing.acquire, after_in_parent=_writing.release, after_in_child=_after_fork_in_child)
