"""Follows tensors' storages through PyTorch's dispatcher, which works on any device and on fake tensors."""

import gc
import itertools
import sys
import time
import weakref
from collections import defaultdict, deque
from contextlib import ExitStack
from typing import Any, NamedTuple
from unittest import mock

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ...._failures import out_of_memory_in, requested_bytes
from ...._model import UNKNOWN
from ...._warnings import Warner
from ...introspection import live_instances
from ..layouts import is_dtensor_type
from ..tensors import dense_tensors, device_of, in_fake_mode, is_fake, type_label
from .trace import MOST_ENTRIES, Action, Entry, Site, Stack, Trace, without_own_frames

# DTensor finds an operator's result type by running it on fake tensors of the global shape, which take no memory.
_SHAPE_INFERENCE = frozenset({"_propagate_tensor_meta_non_cached", "_propagate_tensor_meta", "gen_fake_args"})
# In older releases, a weak reference to the storage itself keeps its Python object alive, so no free would be seen.
_CAN_ASK_THE_STORAGE = torch.__version__ >= "2.10"


class _Live(NamedTuple):
    device: Any
    address: int
    size: int
    reference: "weakref.ref[Any]"  # to the storage's Python object, which tells when to look
    native: Any  # a weak reference to the storage itself, which tells for certain; or None


class StorageFollower(TorchDispatchMode):  # type: ignore[misc]
    """Its clock counts entries. It sees what operators take and return, but no scratch space inside them."""

    supports_higher_order_operators = True

    def __init__(self, warner: Warner) -> None:
        super().__init__()
        self._warner = warner
        self._simulated = in_fake_mode()
        self._live: dict[int, _Live] = {}  # by the identity of the storage in C++
        self._dying: deque[int] = deque()
        self._entries: deque[tuple[Any, Entry]] = deque()
        self._older: dict[int, tuple[Any, Entry]] = {}
        self._addresses = itertools.count(1)
        self._ticks = 0
        self._stacks: dict[Any, Stack | None] = {}
        self._undo = ExitStack()

    def clock(self) -> int:
        self._note_frees()
        return self._ticks

    def address_of(self, tensor: Any) -> int | None:
        live = self._live.get(tensor.untyped_storage()._cdata)
        return live.address if live and live.size else None

    def start(self) -> None:
        gc.collect()  # garbage would count as memory that the job holds
        for holder in live_instances(torch.Tensor):
            for tensor in dense_tensors(holder):
                self._see(tensor, Site(type=type_label(tensor)))
            if holder.requires_grad and holder.is_leaf:
                for tensor in dense_tensors(holder.grad):
                    self._see(tensor, Site(type=type_label(tensor)))
        self._fold_into_older(len(self._entries))

        resize = torch.UntypedStorage.resize_

        def resize_and_note(storage: Any, size: int) -> Any:  # FSDP frees and regrows parameters so, with no operator
            result = resize(storage, size)
            if live := self._live.get(storage._cdata):
                self._resize(storage._cdata, live, size, self._site("resize_", None) if size else None)
            return result

        self._undo.enter_context(mock.patch.object(torch.UntypedStorage, "resize_", resize_and_note))
        self._undo.enter_context(self)

    def stop(self) -> list[Trace]:
        self._undo.close()
        self._note_frees()
        self._live.clear()
        self._dying.clear()
        entries, older = defaultdict(list), defaultdict(list)
        for device, entry in list(self._entries):
            entries[device].append(entry)
        for device, entry in self._older.values():
            older[device].append(entry)
        devices = list(dict.fromkeys([*older, *entries]))
        devices = [each for each in devices if each.type != "cpu"] or [torch.device("cpu")]  # else it is host memory
        notes = ["Scratch space inside an operator is not seen."]
        if len(self._entries) >= MOST_ENTRIES:
            notes.append(f"Only the last {MOST_ENTRIES:,} entries were kept.")
        return [Trace(each, "storages", entries[each], older[each], notes=list(notes)) for each in devices]

    def __torch_dispatch__(self, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if operator is torch.ops.prim.device.default:  # how a fake tensor is asked for its device, very often
            return args[0].fake_device if is_fake(args[0]) else operator(*args)
        if any(map(is_dtensor_type, types)):
            return NotImplemented  # DTensor then calls the operators that work on its local tensors
        if self._simulated and operator is torch.ops._c10d_functional.wait_tensor.default:
            return args[0]  # as the real operator does; the fake one makes a copy
        # An input is new if something other than an operator made it, such as from_numpy or a data loader.
        self._see_all((args, kwargs), "")
        try:
            result = operator(*args, **(kwargs or {}))
        except Exception as error:
            if out_of_memory_in(error):
                device = (kwargs or {}).get("device") or next(
                    (t.device for t in dense_tensors(tree_leaves(args))), "cpu"
                )
                site = self._site(str(operator), None)
                self._note_frees()
                self._add(torch.device(device), Action.OOM, UNKNOWN, requested_bytes(str(error)), site)
            raise
        self._see_all(result, operator)
        return result

    def _see_all(self, values: Any, operator: Any) -> None:
        try:
            for tensor in dense_tensors(values):
                storage = tensor.untyped_storage()
                live = self._live.get(storage._cdata)
                if (live is None or live.size != storage.nbytes()) and (site := self._site(str(operator), tensor)):
                    self._see(tensor, site)
        except Exception as error:
            self._warner.warn("storages", f"some buffers are missing from the allocation history: {error!r}")

    def _see(self, tensor: Any, site: Site) -> None:
        device = device_of(tensor)
        if device.type == "meta" or is_fake(tensor) != self._simulated:
            return
        storage = tensor.untyped_storage()
        key = storage._cdata
        live = self._live.get(key)
        if live is None:
            native = StorageWeakRef(storage) if _CAN_ASK_THE_STORAGE else None
            # Only the native reference keeps another storage from taking the key, so without it a free cannot wait.
            on_death = self._dying.append if native else self._forget
            live = _Live(device, 0, 0, weakref.ref(storage, lambda _: on_death(key)), native)
        self._resize(key, live, storage.nbytes(), site)

    def _resize(self, key: int, live: _Live, size: int, site: Site | None) -> None:
        self._note_frees()
        address = live.address
        if size != live.size:
            if size:  # the new memory is taken before the old is given back
                address = next(self._addresses)
                self._add(live.device, Action.ALLOC, address, size, site)
            if live.size:
                self._add(live.device, Action.FREE, live.address, live.size, None)
        self._live[key] = live._replace(address=address, size=size)

    def _note_frees(self) -> None:
        """A Python object in a garbage cycle loses its weak references even if the storage lives on in a tensor."""
        for _ in range(len(self._dying)):
            key = self._dying.popleft()
            if self._live[key].native.expired():
                self._forget(key)
            else:
                self._dying.append(key)

    def _forget(self, key: int) -> None:
        live = self._live.pop(key, None)
        if live and live.size:
            self._add(live.device, Action.FREE, live.address, live.size, None)

    def _add(self, device: Any, action: Action, address: int, size: int, site: Site | None) -> None:
        self._entries.append((device, Entry(self._ticks, time.time(), action, address, size, site)))
        self._ticks += 1
        self._fold_into_older(len(self._entries) - MOST_ENTRIES)

    def _fold_into_older(self, count: int) -> None:
        for _ in range(count):
            device, entry = self._entries.popleft()
            if entry.action == Action.ALLOC:
                self._older[entry.address] = device, entry
            else:
                self._older.pop(entry.address, None)

    def _site(self, operator: str, tensor: Any) -> Site | None:
        """Where the job is now; None while DTensor infers a shape."""
        places, frame = [], sys._getframe().f_back
        while frame:
            places.append((frame.f_code, frame.f_lineno))
            frame = frame.f_back
        key = tuple((id(code), line) for code, line in places)  # hashing a code object would read all of it
        if key not in self._stacks:
            self._undo.callback(places.clear)  # keeps the code objects, so that no other takes their ids
            stack = without_own_frames((code.co_filename, line or 0, code.co_name) for code, line in places)
            self._stacks[key] = None if any(function in _SHAPE_INFERENCE for _, _, function in stack) else stack
        known = self._stacks[key]
        if known is None:
            return None
        node = torch._C._current_autograd_node()
        sequence = None if node is None else node._sequence_nr()
        operation = operator if node is None or torch.is_grad_enabled() else node.name()
        return Site(known, sys.intern(operation), "" if tensor is None else sys.intern(type_label(tensor)), sequence)
