"""What a snapshot holds, free of any framework and of HDF5."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

Shape = tuple[int, ...]
Keys = tuple[str, ...]
UNKNOWN = -1


class Process(NamedTuple):
    rank: int = 0
    size: int = 1


class Origin(NamedTuple):
    """Who wrote a file."""

    run: str
    process: Process
    producer: str
    title: str = ""
    launch: int | None = None


@dataclass
class Device:
    id: int
    name: str
    kind: str = ""
    host: str = ""
    memory_limit: int = UNKNOWN
    coords: Shape = ()
    physical: str = ""
    memory_pool: int = UNKNOWN
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)  # by identity: hashing thousands of devices for every array would be slow
class Mesh:
    axis_names: Keys
    devices: NDArray[Any]
    parent: "Mesh | None" = None  # the whole job's mesh, if this one is a slice of it


@dataclass(frozen=True)
class MeshLayout:
    mesh: Mesh
    spec: tuple[Keys, ...] = ()
    partial: tuple[tuple[str, str], ...] = ()
    split: str = "block"
    source: str = ""


class Box(NamedTuple):
    device: int
    start: Shape
    stop: Shape


@dataclass(frozen=True)
class BoxLayout:
    boxes: tuple[Box, ...]
    stacked_axes: Shape = ()
    source: str = ""

    @staticmethod
    @lru_cache(maxsize=4096)
    def whole(shape: Shape, *devices: int) -> "BoxLayout":
        return BoxLayout(tuple(Box(device, (0,) * len(shape), shape) for device in devices))


Layout = MeshLayout | BoxLayout


class Stats(NamedTuple):
    min: float
    max: float
    mean: float
    rms: float
    nonfinite: int
    checksum: int


@dataclass(eq=False, slots=True)
class Array:
    """One row of a capture. It refers to no live array, so it keeps no device memory alive."""

    dtype: str
    bits: int
    shape: Shape
    _: KW_ONLY
    layout: Layout | None = None
    memory_kind: str = ""
    local: bool = False
    # The one process that needs to list this array, where the layout covers every process's shards.
    described_by: int | None = None
    keys: Keys = ()
    path: str = ""
    role: str = ""
    axis_names: Keys = ()
    alias_of: "Array | None" = None
    owner: "Array | None" = None
    slot: str = ""
    requires_grad: bool | None = None
    stats: dict[int, Stats] = field(default_factory=dict)
    values: dict[int, list[NDArray[Any]]] = field(default_factory=dict)


class ParameterGroup(NamedTuple):
    settings: dict[str, Any]
    parameters: list[Array]


class Optimizer(NamedTuple):
    name: str
    class_name: str
    groups: list[ParameterGroup]


class Lookup(NamedTuple):
    name: str
    table: Array
    mode: str
    indices: NDArray[Any]
    offsets: NDArray[Any] | None
    per_sample_weights: NDArray[Any] | None
    include_last_offset: bool
    padding_idx: int | None


class Capture(NamedTuple):
    name: str
    step: int | None
    time: float
    arrays: Sequence[Array]
    optimizers: Sequence[Optimizer] = ()
    lookups: Sequence[Lookup] = ()
    stage: int | None = None  # the first rank of this process's pipeline stage; None if there are no stages
    prediction: str = ""  # says how the figures were predicted; empty if they are real


class Usage(NamedTuple):
    current: int = UNKNOWN
    peak: int = UNKNOWN
    reserved: int = UNKNOWN


class Sample(NamedTuple):
    source: str  # "allocator" or "arrays"
    usage: dict[int, Usage]


EventKind = Literal["step", "mark", "peak_reset", "oom", "retry", "stray"]


class Event(NamedTuple):
    """A row of the log's events. The three sizes belong to `oom` and `retry`."""

    time: float
    kind: EventKind
    step: int = UNKNOWN
    label: str = ""
    device: int = UNKNOWN
    requested: int = UNKNOWN
    allocated: int = UNKNOWN
    reserved: int = UNKNOWN


Table = dict[str, NDArray[Any] | list[str]]  # columns by name


class TableSet(NamedTuple):
    """Data other than arrays and samples, such as an allocation history, as named tables of columns."""

    kind: str
    name: str
    attributes: dict[str, str | int | float | None]
    tables: dict[str, Table]
