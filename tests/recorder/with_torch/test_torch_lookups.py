"""Recorded embedding bags, pooled by the viewer and exported to ONNX, against PyTorch itself."""

import itertools

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from torch.nn.functional import embedding_bag

import shardscope
from support import BINARY, ROOT, listed, run, viewer

ROWS = 12
FORMS = ["offsets", "include_last_offset", "two axes"]
OPTIONS = [
    (mode, weighted, form, padding_idx)
    for (mode, weighted), form, padding_idx in itertools.product(
        [("sum", False), ("sum", True), ("mean", False), ("max", False)], FORMS, [None, 3, -1]
    )
]


def bags(sizes, form, weighted, padding_idx):
    """Arguments for bags of these sizes, the first of which is nothing but padding."""
    if form == "two axes":
        indices = torch.randint(ROWS, (len(sizes), max(sizes)))
        arguments, first = {"input": indices}, indices[0]
    else:
        indices, offsets = torch.randint(ROWS, (sum(sizes),)), torch.tensor([0, *itertools.accumulate(sizes)])
        arguments = {"input": indices, "offsets": offsets if form == "include_last_offset" else offsets[:-1]}
        first = indices[: sizes[0]]
    if padding_idx is not None:
        first[:] = padding_idx % ROWS
    return arguments | ({"per_sample_weights": torch.randn(indices.shape)} if weighted else {})


def exported(snapshot, name, file):
    run(BINARY, "lookup", snapshot, "--name", name, "--onnx", file)
    onnx.checker.check_model(file, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def assert_same(session, arguments, expected, tolerance=1e-5):
    (found,) = session.run(
        None, {"indices" if key == "input" else key: each.numpy() for key, each in arguments.items()}
    )
    np.testing.assert_allclose(found, expected.numpy(), rtol=tolerance, atol=tolerance, strict=True)


@pytest.mark.parametrize(("mode", "weighted", "form", "padding_idx"), OPTIONS)
def test_every_mode_and_option(tmp_path, folder, mode, weighted, form, padding_idx):
    torch.manual_seed(0)
    options = {"weight": torch.randn(ROWS, 5) - 1, "mode": mode, "padding_idx": padding_idx}
    options["include_last_offset"] = form == "include_last_offset"
    recorded = bags([2, 0, 9, 1, 0], form, weighted, padding_idx)
    with shardscope.Recorder(folder, None) as recorder:
        recorder.lookup(**recorded, **options, name="bags", values=True)
    output = viewer("lookup", folder, "--name", "bags")["output"]
    np.testing.assert_allclose(output, embedding_bag(**recorded, **options), atol=1e-5)

    session = exported(folder, "bags", tmp_path / "bags.onnx")
    others = [bags(sizes, form, weighted, padding_idx) for sizes in ([1], [0, 0, 40, 3, 0, 0, 7, 7], [3, 2])]
    for arguments in [recorded, *others] + ([] if form == "two axes" else [bags([0, 0], form, weighted, padding_idx)]):
        assert_same(session, arguments, embedding_bag(**arguments, **options))


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-12), (torch.float16, 1e-2)])
@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_other_dtypes(tmp_path, folder, dtype, tolerance, mode):
    torch.manual_seed(0)
    arguments, weight = bags([3, 0, 4], "offsets", False, None), torch.randn(ROWS, 2, dtype=dtype)
    with shardscope.Recorder(folder, None) as recorder:
        recorder.lookup(**arguments, weight=weight, mode=mode, name="bags", values=True)
    expected = embedding_bag(**arguments, weight=weight, mode=mode)
    assert_same(exported(folder, "bags", tmp_path / "bags.onnx"), arguments, expected, tolerance)


def test_a_sharded_table_keeps_its_layout(tmp_path):
    example, file = ROOT / "resources/example.h5", tmp_path / "topics.onnx"
    session = exported(example, "topics", file)
    table = listed(example, "--array", "params/topics", "--values")["params/topics"]
    arguments = {"input": torch.tensor([[0, 63, 9], [31, 31, 32]])}
    assert_same(session, arguments, embedding_bag(**arguments, weight=torch.tensor(table["values"]).reshape(64, 256)))
    model = onnx.load(file)
    assert (model.ir_version, model.configuration[0].num_devices) == (11, 8)
    assert table["shards"] in [array["shards"] for array in listed(file).values()]
