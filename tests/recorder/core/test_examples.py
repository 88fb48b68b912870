"""The viewer's examples still say what their scripts do, and name nothing of the machine that made them."""

import re

import h5py
import numpy as np
import pytest

from support import ROOT, findings, listed, viewer

JAX, PYTORCH = (ROOT / f"resources/examples/{name}.h5" for name in ("jax_step_does_not_fit", "pytorch_fsdp2_step"))


def line_of(script, text):
    lines = (ROOT / "packaging/examples" / script).read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if text in line)
    return f"{script}:{number}"


def test_the_jax_step_does_not_fit_because_of_its_mistake():
    over, gathered = findings(JAX, "over_limit", "gathered_activation")
    assert over["kind"] == "over_limit"
    assert gathered["source"] == line_of("llama_jax.py", "# the mistake")
    assert gathered["bytes"] == 64 // 8 * 4096 * 128256 * 4


def test_the_pytorch_step_is_a_prediction_that_peaks_in_its_loss():
    (history,) = viewer("peak", PYTORCH)["histories"]
    assert history["inexact"] == "prediction"
    logits = {each["source"] for each in history["largest"] if each["bytes"] == 2 * 4096 * 128256 * 4}
    assert line_of("llama_torch.py", "F.cross_entropy") in logits


def test_one_expert_has_the_nan_and_the_router_has_drifted():
    example = ROOT / "resources/examples/jax_expert_has_nan.h5"
    values = np.array(listed(example, "--values")["params/experts"]["values"], float).reshape(32, 8, 32)
    (expert,) = np.flatnonzero(np.isnan(values).any(axis=(0, 2)))
    found = {(each["kind"], each["array"]): each for each in findings(example, "nonfinite", "replica_mismatch")}
    assert found["nonfinite", "params/experts"]["device"] == expert
    assert ("replica_mismatch", "params/router") in found
    assert not viewer("check", example, "--capture", "step 0")["findings"]


@pytest.mark.parametrize("example", [JAX, PYTORCH])
def test_no_path_is_absolute(example):
    contents = []
    with h5py.File(example) as file:
        file.visititems(lambda _, each: contents.append(each[()].tobytes()) if isinstance(each, h5py.Dataset) else None)
    sources = re.findall(rb"[\w./-]+\.py\b", b"\0".join(contents))
    assert sources
    assert not [each for each in sources if each.startswith(b"/")]
