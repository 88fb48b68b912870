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
MODES = ["sum", "mean", "max"]
POOLINGS = [("sum", False), ("sum", True), ("mean", False), ("max", False)]  # and whether each is weighted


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
    options.intra_op_num_threads = 4  # several, so that a race for a bag would show
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def recorded_and_exported(folder, **arguments):
    """The viewer's pooled output, and its model."""
    with shardscope.Recorder(folder, None) as recorder:
        recorder.lookup(**arguments, name="bags", values=True)
    output = np.array(viewer("lookup", folder, "--name", "bags")["output"], np.float64)
    return output, exported(folder, "bags", folder.with_name("bags.onnx"))


def assert_same(session, arguments, expected, tolerance=1e-5):
    (found,) = session.run(
        None, {"indices" if key == "input" else key: each.numpy() for key, each in arguments.items()}
    )
    np.testing.assert_allclose(found, expected.numpy(), rtol=tolerance, atol=tolerance, strict=True)


@pytest.mark.parametrize("padding_idx", [None, 3, -1])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("mode", "weighted"), POOLINGS)
def test_every_mode_and_option(folder, mode, weighted, form, padding_idx):
    options = {"weight": torch.randn(ROWS, 5) - 1, "mode": mode, "padding_idx": padding_idx}
    options["include_last_offset"] = form == "include_last_offset"
    recorded = bags([2, 0, 9, 1, 0], form, weighted, padding_idx)
    output, session = recorded_and_exported(folder, **recorded, **options)
    np.testing.assert_allclose(output, embedding_bag(**recorded, **options), atol=1e-5)

    others = [bags(sizes, form, weighted, padding_idx) for sizes in ([1], [0, 0, 40, 3, 0, 0, 7, 7], [3, 2])]
    for arguments in [recorded, *others] + ([] if form == "two axes" else [bags([0, 0], form, weighted, padding_idx)]):
        assert_same(session, arguments, embedding_bag(**arguments, **options))


# Without padding_idx PyTorch disagrees with itself, by mode and dtype, on the indices that follow the closing offset.
@pytest.mark.parametrize(("mode", "padding_idx"), [("sum", None), *((mode, 3) for mode in MODES)])
def test_a_closing_offset_short_of_the_end(folder, mode, padding_idx):
    options = {"weight": torch.randn(ROWS, 5), "mode": mode, "padding_idx": padding_idx, "include_last_offset": True}
    arguments = {"input": torch.tensor([1, 2, 3, 4, 5, 6]), "offsets": torch.tensor([0, 1, 4])}
    output, session = recorded_and_exported(folder, **arguments, **options)
    expected = embedding_bag(**arguments, **options)
    np.testing.assert_allclose(output, expected, atol=1e-5)
    assert_same(session, arguments, expected)


@pytest.mark.parametrize("mode", MODES)
def test_many_indices_in_few_bags(folder, mode):
    options = {"weight": torch.randint(-9, 9, (ROWS, 64)).float(), "mode": mode}  # whole numbers add up exactly
    _, session = recorded_and_exported(folder, **bags([1], "offsets", False, None), **options)
    arguments = bags([20_000, 0, 30_000], "offsets", False, None)
    assert_same(session, arguments, embedding_bag(**arguments, **options))


@pytest.mark.parametrize("mode", MODES)
def test_infinities_and_a_padding_row_of_nan(folder, mode):
    weight = torch.tensor([[-torch.inf, 1], [torch.inf, -torch.inf], [2, 3], [torch.nan, torch.nan]])
    options = {"weight": weight, "mode": mode, "padding_idx": 3}
    arguments = {"input": torch.tensor([[0, 3], [1, 2], [0, 1], [3, 3], [3, 2]])}
    output, session = recorded_and_exported(folder, **arguments, **options)
    expected = embedding_bag(**arguments, **options)
    np.testing.assert_array_equal(output, expected)
    assert_same(session, arguments, expected)


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float64, 1e-12), (torch.float16, 1e-2), (torch.bfloat16, 5e-2)]
)
@pytest.mark.parametrize(("mode", "weighted"), POOLINGS)
def test_other_dtypes(folder, dtype, tolerance, mode, weighted):
    arguments = bags([3, 0, 4], "offsets", weighted, None)
    narrow = {key: each.to(dtype if each.is_floating_point() else torch.int32) for key, each in arguments.items()}
    options = {"weight": torch.randn(ROWS, 2, dtype=dtype), "mode": mode}
    output, session = recorded_and_exported(folder, **narrow, **options)
    expected = embedding_bag(**narrow, **options)
    np.testing.assert_allclose(output, expected.double(), rtol=tolerance, atol=tolerance)

    outer = torch.float32 if dtype == torch.bfloat16 else dtype
    if weighted:
        arguments["per_sample_weights"] = narrow["per_sample_weights"].to(outer)
    assert_same(session, arguments, expected.to(outer), tolerance)


@pytest.mark.parametrize("index", [-1, ROWS])
def test_the_model_refuses_an_index_outside_the_table(folder, index):
    _, session = recorded_and_exported(folder, input=torch.tensor([[0]]), weight=torch.randn(ROWS, 2))
    with pytest.raises(Exception, match="out of data bounds"):
        session.run(None, {"indices": np.array([[index]])})


def test_a_sharded_table_keeps_its_layout(tmp_path):
    example, file = ROOT / "resources/example.h5", tmp_path / "topics.onnx"
    session = exported(example, "topics", file)
    table = listed(example, "--array", "params/topics", "--values")["params/topics"]
    arguments = {"input": torch.tensor([[0, 63, 9], [31, 31, 32]])}
    assert_same(session, arguments, embedding_bag(**arguments, weight=torch.tensor(table["values"]).reshape(64, 256)))
    model = onnx.load(file)
    assert (model.ir_version, model.configuration[0].num_devices) == (11, 8)
    assert table["shards"] in [array["shards"] for array in listed(file).values()]
