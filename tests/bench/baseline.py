"""What the benchmarks compare with: reads every dataset of the given files and folders with h5py, and does no more."""

import sys
from pathlib import Path

import h5py


def read_member(_name: str, member: h5py.HLObject) -> None:
    if isinstance(member, h5py.Dataset):
        member[()]


def main() -> None:
    for path in map(Path, sys.argv[1:]):
        for name in sorted(path.glob("*.h5")) if path.is_dir() else [path]:
            with h5py.File(name, "r") as file:
                file.visititems(read_member)


if __name__ == "__main__":
    main()
