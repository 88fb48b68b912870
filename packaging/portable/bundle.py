"""Makes an installed program independent of the conda environment that built it, by adding its libraries and fonts.

usage: bundle.py FOLDER ENVIRONMENT QCUSTOMPLOT
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
GPL = HERE.parents[1] / "LICENSE"
OLDEST_GLIBC = (2, 28)
GLIBC_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|util)|ld-linux-x86-64)\.so\.\d")
QT_PLUGINS = (
    "platforms/libqoffscreen.so",
    "platforms/libqxcb.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "imageformats/libqsvg.so",
    "iconengines/libqsvgicon.so",
)
FONTS = ("Inter-Regular.otf", "Inter-SemiBold.otf", "Inter-Bold.otf", "DejaVuSans.ttf")
# Compiled into the program, so that no file of the bundle gives them away.
HEADER_PACKAGES = ("cereal", "cli11", "flatbuffers", "libboost-headers", "nlohmann_json")
# These packages come without their licence texts.
GCC_RUNTIME_PACKAGES = ("libgcc", "libstdcxx")
LICENCE_HOLDERS = {"libfreetype6": "freetype"}
LICENCES_README = """\
The libraries and fonts that come with shardscope. packages.tsv lists them, and each has its licence texts in a folder.

All but QCustomPlot are conda-forge's builds, changed only by removing symbols and setting their library search path.
The conda package of the listed version and build holds, in info/recipe, the address of its source and its patches.
QCustomPlot is compiled into the program; its source is at https://www.qcustomplot.com.
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Bundle:
    def __init__(self, folder: Path, environment: Path) -> None:
        self.folder = folder
        self.environment = environment
        self.taken: set[Path] = set()
        records = (json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json")))
        self.installed: dict[str, dict[str, Any]] = {record["name"]: record for record in records}

    def take(self, source: str, target: str) -> Path:
        """Copies what a link leads to, since a wheel holds no links."""
        copy = self.folder / target
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.environment / source, copy)
        self.taken.add((self.environment / source).resolve())
        return copy

    def add_libraries_of(self, binary: Path) -> None:
        require_old_glibc(binary)
        output_of("strip", "--strip-unneeded", binary)
        # An RPATH, unlike a RUNPATH, wins over the LD_LIBRARY_PATH that a cluster's modules set.
        libraries = os.path.relpath(self.folder / "lib", binary.parent)
        output_of("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{libraries}", binary)
        for name in output_of("patchelf", "--print-needed", binary).split():
            if not GLIBC_LIBRARY.fullmatch(name) and not (self.folder / "lib" / name).exists():
                self.add_libraries_of(self.take(f"lib/{name}", f"lib/{name}"))

    def packages(self) -> list[dict[str, Any]]:
        """The conda packages of which the bundle holds something."""
        return [
            package
            for package in self.installed.values()
            if package["name"] in HEADER_PACKAGES
            or any(self.environment / file in self.taken for file in package["files"])
        ]


def require_old_glibc(binary: Path) -> None:
    versions = re.findall(r"Name: GLIBC_(\d+)\.(\d+)", output_of("readelf", "--version-info", binary))
    if any((int(major), int(minor)) > OLDEST_GLIBC for major, minor in versions):
        sys.exit(f"{binary.name} needs a newer glibc than the wheel's tag promises.")


def copy_licence(bundle: Bundle, package: dict[str, Any], folder: Path) -> None:
    if package["name"] in GCC_RUNTIME_PACKAGES:
        folder.mkdir(parents=True)
        shutil.copyfile(GPL, folder / "GPL.txt")
        shutil.copy(bundle.environment / "share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION", folder)
        return
    holder = bundle.installed[LICENCE_HOLDERS.get(package["name"], package["name"])]
    texts = Path(holder["link"]["source"]) / "info/licenses"
    if not texts.is_dir():
        sys.exit(
            f"The licence of {package['name']} is not in {texts}. If conda's cache was cleaned, remove "
            f"{bundle.environment} and run this again."
        )
    shutil.copytree(texts, folder)


def add_licences(bundle: Bundle, qcustomplot: Path) -> None:
    licences = bundle.folder / "share/doc/shardscope/licences"
    rows = [("package", "version", "build", "licence")]
    for package in bundle.packages():
        copy_licence(bundle, package, licences / package["name"])
        rows.append((package["name"], package["version"], package["build"], package.get("license", "")))

    notice = (qcustomplot / "qcustomplot.h").read_text().partition("*/")[0] + "*/\n"
    (licences / "qcustomplot").mkdir()
    (licences / "qcustomplot/NOTICE").write_text(notice)
    shutil.copyfile(GPL, licences / "qcustomplot/GPL.txt")
    rows.append(("qcustomplot", re.findall(r"Version: (\S+)", notice)[0], "", "GPL-3.0-or-later"))

    (licences / "packages.tsv").write_text("".join("\t".join(row) + "\n" for row in rows))
    (licences / "README").write_text(LICENCES_README)


def main() -> None:
    folder, environment, qcustomplot = (Path(argument).resolve() for argument in sys.argv[1:])
    bundle = Bundle(folder, environment)
    bundle.add_libraries_of(folder / "bin/shardscope")
    for plugin in QT_PLUGINS:
        bundle.add_libraries_of(bundle.take(f"lib/qt6/plugins/{plugin}", f"plugins/{plugin}"))
    (folder / "bin/qt.conf").write_text("[Paths]\nPrefix = ..\nPlugins = plugins\n")
    for font in FONTS:
        bundle.take(f"fonts/{font}", f"share/shardscope/fonts/{font}")
    shutil.copyfile(HERE / "fonts.conf", folder / "share/shardscope/fonts/fonts.conf")
    add_licences(bundle, qcustomplot)


if __name__ == "__main__":
    main()
