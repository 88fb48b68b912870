"""show, summary and check give the viewer's own answers."""

import tempfile

import numpy as np
import pytest

import shardscope
from shardscope._viewer import executable
from support import BINARY, ROOT, run, viewer

EXAMPLE = ROOT / "resources/example.h5"


def test_a_path_gets_the_command_s_answers(capsys):
    summary, verdict = shardscope.summary(EXAMPLE), shardscope.check(str(EXAMPLE), capture="step 20")
    assert summary.data == viewer("summary", EXAMPLE)
    assert verdict.data == viewer("check", EXAMPLE, "--capture", "step 20")
    assert f"{verdict!r}\n" == run(BINARY, "check", EXAMPLE, "--capture", "step 20").stdout
    shardscope.show([EXAMPLE])
    assert capsys.readouterr().out == f"{summary}\n" == run(BINARY, "summary", EXAMPLE).stdout


def test_options_become_flags():
    assert shardscope.check(EXAMPLE, limit=None, all_values=False).passed
    assert not shardscope.check(EXAMPLE, fail_on="warning").passed
    rules = ["^params/embedding$=P('model')", "^params/topics$=P()"]
    found = shardscope.check(EXAMPLE, expect=rules).findings
    assert {each.array for each in found if each.kind == "unexpected_sharding"} == {"params/embedding", "params/topics"}


def test_a_tree_is_checked_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    tree = {"good": np.ones(3), "bad": np.array([1, np.nan])}
    without_stats, verdict = shardscope.check(tree), shardscope.check(tree, stats=True)
    assert without_stats.passed
    assert any("NaN" in each for each in without_stats.unjudged)
    assert not verdict.passed
    assert [(each.kind, each.array, each.bytes) for each in verdict.findings] == [("nonfinite", "bad", 16)]
    assert not list(tmp_path.iterdir())
    with pytest.raises(TypeError, match="passed"):
        bool(verdict)


def test_a_terminal_gets_tables(capsys):
    shardscope.show(np.zeros((3, 5), np.int16))
    assert ["0", "[0:3,", "0:5]", "[3,5]", "30", "B"] in map(str.split, capsys.readouterr().out.splitlines())
    shardscope.show(EXAMPLE, array="params/embedding")
    assert capsys.readouterr().out.count("[0:9216, 0:256]") == 8
    shardscope.show(EXAMPLE, view="arrays")
    *lines, last = capsys.readouterr().out.splitlines()
    assert len(lines) == 40
    assert last.startswith("… and ")


def test_the_viewer_s_warnings_are_passed_on(folder):
    shardscope.save(folder / "good.h5", np.ones(3))
    (folder / "damaged.h5").write_bytes((folder / "good.h5").read_bytes()[:200])
    with pytest.warns(RuntimeWarning, match="damaged.h5") as warned:
        shardscope.summary(folder)
    assert warned[0].filename == __file__


@pytest.mark.parametrize(
    ("x", "options", "error", "message"),
    [
        ("--absent", {}, ValueError, "--absent: No such file"),
        ({"a": 1}, {}, ValueError, "no arrays in this dict"),
        ({"a": np.ones(1)}, {"array": "b"}, ValueError, "^there is no array 'b'"),
        (EXAMPLE, {"colour": "red"}, ValueError, "--colour.*shardscope summary --help"),
        (EXAMPLE, {"stats": True}, TypeError, "a path takes no stats"),
    ],
)
def test_bad_input(x, options, error, message):
    with pytest.raises(error, match=message):
        shardscope.show(x, **options)


def test_where_the_viewer_is_sought(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("SHARDSCOPE")
    with pytest.raises(FileNotFoundError, match=r"none on PATH.*docs/installing\.md"):
        shardscope.summary(EXAMPLE)
    (tmp_path / "shardscope").symlink_to(BINARY)
    assert shardscope.summary(EXAMPLE).data["device_count"] == 8

    monkeypatch.setenv("SHARDSCOPE", "/absent")
    with pytest.raises(FileNotFoundError, match="SHARDSCOPE is '/absent'"):
        shardscope.summary(EXAMPLE)
    monkeypatch.setattr(executable, "_BUNDLED", BINARY)
    assert shardscope.summary(EXAMPLE).data["device_count"] == 8


def test_a_viewer_that_cannot_start_is_no_verdict(tmp_path, monkeypatch):
    broken = tmp_path / "shardscope"
    broken.write_text("#!/bin/sh\necho 'no such library' >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("SHARDSCOPE", str(broken))
    with pytest.raises(RuntimeError, match="status 1: no such library"):
        shardscope.check(EXAMPLE)
