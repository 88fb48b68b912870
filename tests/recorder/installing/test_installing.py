"""The package installs as users will install it, and records away from the checkout."""

import shutil

import pytest

from support import PACKAGE, listed, python, run

OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir", "--disable-pip-version-check")
JOB = """
import importlib.metadata, pathlib, sys, numpy, shardscope
assert pathlib.Path(shardscope.__file__).is_relative_to(sys.prefix)
assert importlib.metadata.version("shardscope") == shardscope.__version__
with shardscope.Recorder("run") as recorder:
    recorder.capture({"w": numpy.arange(3)}, values=True)
"""


@pytest.fixture
def source(tmp_path):
    """A copy, because building leaves files beside the source."""
    shutil.copytree(PACKAGE, tmp_path / "source/packaging/python", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path / "source"


def assert_installs_and_records(tmp_path, requirement):
    away = {"cwd": tmp_path, "env": {"PYTHONPATH": ""}}
    python("-m", "venv", "--system-site-packages", "--without-pip", "venv", **away)
    interpreter = tmp_path / "venv/bin/python"
    run(interpreter, "-m", "pip", "install", *OFFLINE, requirement, **away)
    shutil.rmtree(tmp_path / "source")

    run(interpreter, "-W", "error:shardscope", "-c", JOB, **away)
    assert listed(tmp_path / "run", "--values")["w"]["values"] == [0, 1, 2]
    assert (
        "convert needs PyTorch"
        in run(interpreter, "-m", "shardscope", "convert", "a.pt", "-o", "a.h5", status=(2,), **away).stderr
    )

    def files(package):
        return {file.relative_to(package) for file in package.rglob("*") if file.suffix in (".py", ".typed")}

    assert files(next(tmp_path.glob("venv/lib/*/site-packages/shardscope"))) == files(PACKAGE / "shardscope")


def test_from_a_wheel(tmp_path, source):
    python("-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, source / "packaging/python")
    (wheel,) = tmp_path.glob("shardscope-*-py3-none-any.whl")
    assert_installs_and_records(tmp_path, wheel)


def test_from_a_git_url(tmp_path, source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Copy", cwd=source)
    assert_installs_and_records(tmp_path, f"git+{source.as_uri()}#subdirectory=packaging/python")
