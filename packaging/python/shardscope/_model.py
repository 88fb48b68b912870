"""What a snapshot holds, free of any framework and of HDF5."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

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
    dtype: str
    bits: int
    shape: Shape
    layout: Layout | None = None
    memory_kind: str = ""
    local: bool = False
    readable: bool = True
    # The one process that needs to list this array, where the layout covers every process's shards.
    described_by: int | None = None
    # Arrays with the same anchor (an object that lives as long as the buffer) and extent share their memory.
    anchor: Any = None
    extent: Hashable = None

    keys: Keys = ()
    path: str = ""
    leaf: Any = None
    role: str = ""
    axis_names: Keys = ()
    alias_of: "Array | None" = None
    owner: "Array | None" = None
    slot: str = ""
    stats: dict[int, Stats] = field(default_factory=dict)
    values: dict[int, list[NDArray[Any]]] = field(default_factory=dict)

    @property
    def identity(self) -> Hashable:
        return id(self.anchor), self.extent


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


class Usage(NamedTuple):
    current: int = UNKNOWN
    peak: int = UNKNOWN
    reserved: int = UNKNOWN


class Sample(NamedTuple):
    source: str  # "allocator" or "arrays"
    usage: dict[int, Usage]


class Event(NamedTuple):
    time: float
    kind: str
    step: int = UNKNOWN
    label: str = ""
