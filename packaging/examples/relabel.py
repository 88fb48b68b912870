"""Takes this machine out of a recording of simulated devices, so that it can be published.

python relabel.py FOLDER

Every eight devices get a simulated host, and stack frames lose their folders. Memory logs are removed, since they
measured a process that allocated nothing.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import h5py
import numpy as np

DEVICES_PER_HOST = 8


def replace(file: h5py.File, column: str, texts: Iterable[str]) -> None:
    values = np.array([text.encode() for text in texts])
    del file[column]
    file[column] = values


def main(folder: Path) -> None:
    for log in folder.glob("*.log-*.h5"):
        log.unlink()
    for path in folder.glob("*.h5"):
        with h5py.File(path, "r+") as file:
            replace(file, "devices/host", (f"simulated{id // DEVICES_PER_HOST}" for id in file["devices/id"]))
            if sources := file.get("table_sets/0/frames/file"):
                replace(
                    file,
                    sources.name,
                    (re.sub(".*/(?=site-packages/)|.*/", "", each, count=1) for each in sources.asstr()),
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
