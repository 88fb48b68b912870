"""What the recorder needs from a framework, and what it offers to the code that reads one."""

import abc
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._model import Array, Device, Event, Keys, Mesh, Optimizer, Process, Sample, TableSet
from .._version import __version__
from .._warnings import Warner
from . import stats

_Notes = TypeVar("_Notes")


class Hints(NamedTuple):
    """What a container knows about the arrays below it."""

    role: str = ""
    owner: Array | None = None
    slot: str = ""
    axis_names: Keys = ()
    shared: bool = False  # other processes have this same array, or another part of it
    local: bool = False  # the user says that it is this process's own, whatever it looks like
    replicated_over: Mesh | None = None


class Span(NamedTuple):
    """From the first to the last byte that a view touches in its anchor's memory, and the bytes of its elements."""

    start: int
    stop: int
    size: int


class Handle(NamedTuple):
    """The live object behind an `Array`. It is dropped when the capture is done."""

    leaf: Any
    anchor: Any  # an object that lives as long as the memory does
    extent: Hashable = None  # equal for views of one anchor that hold the same elements
    span: Span | None = None
    readable: bool = True

    @property
    def identity(self) -> Hashable:
        return id(self.anchor), self.extent


Described = tuple[Array, Handle]


class Visitor(Protocol):
    """The walk over a tree, as an adapter sees it."""

    arrays: list[Array]
    optimizers: list[Optimizer]
    warner: Warner

    def visit(self, node: Any, keys: Keys, hints: Hints) -> Array | None:
        """Lists the arrays in a node, and returns the node's own if it is one."""

    def visit_items(self, items: Iterable[tuple[Any, Any]], keys: Keys, hints: Hints) -> None:
        """Visits each child under its key."""

    def find(self, leaf: Any) -> Array | None:
        """The first array listed that has this one's memory."""

    def postpone(self, action: Callable[[], object]) -> None:
        """Runs `action` after the walk, for what refers to parameters that may come later in the tree."""

    def notes(self, kind: Callable[[], _Notes]) -> _Notes:
        """This walk's only instance of `kind`, in which an adapter keeps what it has learnt so far."""


class AllocationRecording(Protocol):
    """An allocation history that is being recorded."""

    def begin_step(self, name: str) -> None:
        """Starts an annotation, which lasts until the next."""

    def finish(self, out_of_memory: BaseException | None) -> list[TableSet]:
        """Stops, and returns a history for each device that was used."""


class Runtime:
    """A framework's processes, devices and memory counters. No call may initialise it or wait for another process.

    This base class describes a job without a framework.
    """

    version = ""

    def __init__(self, warner: Warner) -> None:
        self.warner = warner

    @property
    def producer(self) -> str:
        return ", ".join(filter(None, [f"shardscope {__version__}", self.version]))

    def ready(self) -> bool:
        """Whether the user has finished setting it up, so that processes and devices are known."""
        return False

    def settle(self) -> None:
        """Stops waiting for other processes to connect, because a file must be written now."""

    def clearly_in_use(self) -> bool:
        """Whether it trains here, rather than being imported for a data loader or by another library."""
        return False

    def process(self) -> Process:
        return Process()

    def agree(self, key: str, proposal: str) -> str | None:
        """The first proposal that any process made for the key; None if processes have no way to tell each other."""
        return None

    def devices(self) -> list[Device]:
        """This process's devices. Arrays in host memory are filed under the first."""
        return [Device(0, "cpu", "cpu")]

    def device_with_index(self, index: int) -> int | None:
        """The id of the accelerator that the framework's own messages call by this index."""
        return None

    def prediction(self) -> str:
        """Says how the job is being simulated; empty if it is real."""
        return ""

    def sample(self) -> Sample | None:
        return None

    def take_events(self) -> list[Event]:
        """What the runtime has noticed since the last call, such as an allocator's retries."""
        return []

    def reset_peak(self) -> None:
        pass

    def live_arrays(self) -> list[Any]:
        return []


class Adapter(abc.ABC):
    """Reads a framework's arrays and containers."""

    name: str
    array_types: tuple[type, ...]

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime

    def expand(self, node: Any, keys: Keys, hints: Hints, visitor: Visitor) -> bool:
        """Visits what is inside a container of this framework. False if the node is none."""
        return False

    @abc.abstractmethod
    def describe(self, leaf: Any, hints: Hints) -> Described | None:
        """Copies no data. None for what is not numeric."""

    def finish(self, visitor: Visitor) -> int | None:
        """Draws conclusions that need the whole capture, and returns its pipeline stage, if it is one."""
        return None

    def record_allocations(self, model: Any, optimizer: Any) -> AllocationRecording:
        raise NotImplementedError

    def describe_program(self, program: Any, name: str, activations: bool) -> TableSet:
        """A compiled function's tables."""
        raise NotImplementedError

    def programs_to_write(self, program: TableSet) -> list[TableSet]:
        """The program as this process writes it; nothing if another process does."""
        raise NotImplementedError

    @abc.abstractmethod
    def pieces(self, array: Array, leaf: Any) -> list[tuple[int, Any]]:
        """The buffers that this process holds, with their devices and still on them, in the order of the boxes."""

    @abc.abstractmethod
    def to_numpy(self, buffer: Any) -> NDArray[Any]:
        """Copies to the host, with bfloat16 and float8 as ml_dtypes or as unsigned integers of their width."""

    def to_floats(self, buffer: Any) -> NDArray[Any]:
        return self.to_numpy(buffer).astype(np.float64)

    @abc.abstractmethod
    def reduce(self, buffers: Sequence[Any]) -> Iterable[Iterable[stats.ChunkStats]]:
        """Statistics of each piece of one array, worked out on its device with a bounded amount of memory."""


def span_of(start: int, shape: Sequence[int], strides: Sequence[int], itemsize: int) -> tuple[Span, Hashable]:
    """A view's span, and its `Handle.extent`. The start and the strides are in bytes, and the view is not empty."""
    axes = sorted((abs(stride), size) for stride, size in zip(strides, shape, strict=True) if size > 1)
    start += sum(stride * (size - 1) for stride, size in zip(strides, shape, strict=True) if stride < 0)
    length, size, dense = itemsize, itemsize, True
    for stride, count in axes:
        dense = dense and stride == size
        length, size = length + stride * (count - 1), size * count
    return Span(start, start + length, size), (start, size, itemsize, None if dense else tuple(axes))
