"""Times opening a large distributed checkpoint against torch, and `check --values` against reading the files.

Run it with a Python that has torch. The inputs take 2 GB.
"""

import argparse
import json
import pickle
import statistics
import struct
import subprocess
import sys
from pathlib import Path

from long_runs import Line, compare, run_once

RANKS = 128
ARRAYS = 2169  # the weights of a model of 80 layers, and two moments of each
TIME_TORCH = """
import sys, time
from torch.distributed.checkpoint import FileSystemReader
start = time.process_time()
FileSystemReader(sys.argv[1]).read_metadata()
print(time.process_time() - start)
"""


def write_metadata(folder: Path) -> None:
    """Every array is cut by rows over all ranks. There are no data files, which opening does not need."""
    import torch
    from torch.distributed.checkpoint import metadata
    from torch.distributed.checkpoint.filesystem import _StorageInfo

    rows, columns = 64, 8192
    length = rows * columns * 4
    arrays: dict[str, metadata.STORAGE_TYPES] = {}
    places = {}
    for number in range(ARRAYS):
        name = f"model.layers.{number}.weight"
        corners = [torch.Size([rank * rows, 0]) for rank in range(RANKS)]
        chunks = [metadata.ChunkStorageMetadata(corner, torch.Size([rows, columns])) for corner in corners]
        shape = torch.Size([RANKS * rows, columns])
        arrays[name] = metadata.TensorStorageMetadata(metadata.TensorProperties(torch.float32), shape, chunks)
        for rank, corner in enumerate(corners):
            places[metadata.MetadataIndex(name, corner, rank)] = _StorageInfo(
                f"__{rank}_0.distcp", number * length, length
            )
    folder.mkdir(parents=True)
    (folder / ".metadata").write_bytes(pickle.dumps(metadata.Metadata(arrays, storage_data=places)))


def write_weights(path: Path, arrays: int = 32, side: int = 4096) -> None:
    ones = b"\x80\x3f" * side * side
    entry = {"dtype": "BF16", "shape": [side, side]}
    header = {f"w{n}": {**entry, "data_offsets": [n * len(ones), (n + 1) * len(ones)]} for n in range(arrays)}
    text = json.dumps(header).encode()
    with path.open("wb") as file:
        file.writelines([struct.pack("<Q", len(text)), text, *[ones] * arrays])


def write_chunks(folder: Path, chunks: int = 512, side: int = 1024) -> None:
    import torch
    from torch.distributed.checkpoint.state_dict_saver import save

    save({f"w{n}": torch.ones(side, side, dtype=torch.bfloat16) for n in range(chunks)}, checkpoint_id=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder", type=Path, help="for the inputs")
    parser.add_argument("--generate", action="store_true", help="only write the inputs")
    options = parser.parse_args()
    checkpoint, weights = options.folder / "dcp", options.folder / "weights.safetensors"
    chunked = options.folder / "dcp_values"
    if options.generate:
        if not checkpoint.exists():
            write_metadata(checkpoint)
        if not weights.exists():
            write_weights(weights)
        if not chunked.exists():
            write_chunks(chunked)
        return
    # In a process of its own, since a child's peak memory starts from its parent's.
    subprocess.run([sys.executable, *sys.argv, "--generate"], check=True)
    openings = [run_once([options.program, "inspect", checkpoint, "--json"]) for _ in range(3)]
    seconds, _, mebibytes = map(statistics.median, zip(*openings, strict=True))
    theirs = statistics.median(
        float(subprocess.check_output([sys.executable, "-c", TIME_TORCH, checkpoint])) for _ in range(3)
    )
    print(f"{ARRAYS * RANKS:,} chunks: {seconds:.2f} s, {mebibytes:.0f} MiB, {seconds / theirs:.2f} of read_metadata")
    for name, path, files in [
        ("safetensors", weights, [weights]),
        ("512 chunks", chunked, sorted(chunked.glob("*.distcp"))),
    ]:
        lines: list[Line] = [[options.program, "check", path, "--values"], ["cat", *files]]
        compare(f"check --values of 1 GiB in {name}, against cat", lines, 7)


if __name__ == "__main__":
    main()
