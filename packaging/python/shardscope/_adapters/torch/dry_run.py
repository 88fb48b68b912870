"""Runs a job written for GPUs on fake tensors and a fake process group, with neither memory nor devices."""

import importlib
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import torch
import torch.distributed as dist
from torch._subclasses.fake_tensor import DataDependentOutputException, FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import _disable_current_modes

from ..._warnings import Warner
from .groups import group_is_fake, in_process_group

_MESH_FILES = ("device_mesh.py", "_mesh_layout.py")  # these compute with ranks, which must be real numbers
_STAND_INS = {"item": 1, "__float__": 1.0, "__int__": 1, "__bool__": True}
_IDLE_CUDA_CALLS = ("set_device", "synchronize", "empty_cache", "reset_peak_memory_stats")


class DryRun:
    active = False  # for other threads, which cannot see the fake mode


@contextmanager
def dry_run(ranks: int) -> Iterator[None]:
    if torch.__version__ < "2.8":
        raise RuntimeError(f"dry_run needs PyTorch 2.8 or later, not {torch.__version__}")
    if DryRun.active or (in_process_group() and not (group_is_fake() and dist.get_world_size() == ranks)):
        raise RuntimeError("dry_run makes a process group of its own, so it must begin before the job makes one")
    # Importing these registers the fake backend, and the collectives' kernels for fake tensors.
    store = importlib.import_module("torch.testing._internal.distributed.fake_pg").FakeStore()
    importlib.import_module("torch.distributed._tools.fake_collectives")
    with ExitStack() as undo:
        if not in_process_group():
            dist.init_process_group("fake", store=store, rank=0, world_size=ranks)
            undo.callback(dist.destroy_process_group)
        undo.enter_context(mock.patch.dict(os.environ, RANK="0", LOCAL_RANK="0", WORLD_SIZE=str(ranks)))
        for owner, name, replacement in _replacements():
            undo.enter_context(mock.patch.object(owner, name, replacement))
        mode = FakeTensorMode(allow_non_fake_inputs=True)
        undo.enter_context(mock.patch.object(torch.utils, "swap_tensors", _swapping_fakes_of(mode)))
        undo.enter_context(mode)
        undo.enter_context(_OnTheCpu(Warner()))
        yield


def _replacements() -> Iterator[tuple[Any, str, Any]]:
    yield DryRun, "active", True
    for name in ("init_process_group", "destroy_process_group"):
        yield dist, name, _do_nothing
    for name in _IDLE_CUDA_CALLS:
        yield torch.cuda, name, _do_nothing
    for kind in (dist.device_mesh.DeviceMesh, torch.autocast):
        yield kind, "__init__", _with_cpu_for_cuda(kind.__init__)


def _swapping_fakes_of(mode: Any) -> Callable[[Any, Any], None]:
    """`Module.to` swaps fake parameters, which PyTorch refuses while the fake mode's own memo refers to them."""
    swap, memo = torch.utils.swap_tensors, mode.fake_tensor_converter.tensor_memo

    def forget_and_swap(first: Any, second: Any) -> None:
        for key in [getattr(each, "key", None) for tensor in (first, second) for each in weakref.getweakrefs(tensor)]:
            memo.pop(key, None)
        swap(first, second)

    return forget_and_swap


def _do_nothing(*args: Any, **kwargs: Any) -> None:
    pass


def _as_cpu(value: Any) -> Any:
    if isinstance(value, str):
        return "cpu" if value.partition(":")[0] == "cuda" else value
    return torch.device("cpu") if isinstance(value, torch.device) and value.type == "cuda" else value


def _with_cpu_for_cuda(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: function(*map(_as_cpu, args), **{key: _as_cpu(each) for key, each in kwargs.items()})


class _OnTheCpu(TorchFunctionMode):  # type: ignore[misc]
    """Reads every CUDA device as the CPU: without CUDA, autograd aborts the process on a fake `cuda` tensor."""

    def __init__(self, warner: Warner) -> None:
        super().__init__()
        self._warner = warner

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        if name == "cuda":
            return args[0]
        if name == "__format__" and args[1]:  # as in f"{loss:.3f}"
            return format(self.__torch_function__(torch.Tensor.item, types, args[:1]), args[1])
        if name in ("device", "to", "_parse_to"):
            args = tuple("cpu" if type(each) is int else _as_cpu(each) for each in args)  # a bare number is a GPU
            args = args[:1] if name == "device" and args[:1] == ("cpu",) else args
        if kwargs.get("device") is not None:
            kwargs = {**kwargs, "device": "cpu" if type(kwargs["device"]) is int else _as_cpu(kwargs["device"])}
        if _called_by_a_mesh():
            with _disable_current_modes():
                return function(*args, **kwargs)
        try:
            return function(*args, **kwargs)
        except DataDependentOutputException:
            if name not in _STAND_INS:
                raise
            self._warner.warn("values", "tensors have no values in a dry run, so each one that the job reads is 1")
            return _STAND_INS[name]


def _called_by_a_mesh() -> bool:
    """Looks past the frames of other modes, such as `with torch.device(...)`, and of Tensor's Python methods."""
    frame: Any = sys._getframe(2)
    while frame and frame.f_code.co_filename.endswith(("_device.py", "overrides.py", "_tensor.py")):
        frame = frame.f_back
    return bool(frame) and frame.f_code.co_filename.endswith(_MESH_FILES)
