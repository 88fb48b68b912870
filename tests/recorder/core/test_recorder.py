"""The recorder's folder: captures, samples, events and lookups."""

import gc
import weakref
from pathlib import Path

import numpy as np
import pytest
from counters import Counters

import shardscope
from shardscope._failures import requested_bytes
from support import captures, events, listed, logs, memory, open_file, rows, samples, table, viewer, wait_until

STATE = {"params": {"w": np.arange(12, dtype=np.float32).reshape(4, 3)}}


@pytest.fixture
def counters(monkeypatch):
    return Counters(monkeypatch.setattr)


def test_captures_are_named_after_their_steps(folder):
    with shardscope.Recorder(folder, None) as recorder:
        recorder.capture(STATE)
        recorder.capture(STATE, step=np.int64(2))
        recorder.step(10)
        recorder.capture(STATE)
        recorder.capture(STATE)
        recorder.capture(STATE, name="eval")
    assert captures(folder) == ["capture 0", "step 2", "step 10", "step 10 (2)", "eval"]


def test_samples_events_and_a_peak_reset(folder, counters):
    with shardscope.Recorder(folder, None) as recorder:
        recorder.step(3)
        counters.use(9000)
        counters.use(2000)
        recorder.reset_peak()
        recorder.mark("évaluation")
        counters.use(3000)
        counters.use(2500)
    assert len(logs(folder)) == 1
    found = [(event["kind"], event["step"], event["label"]) for event in events(folder)]
    assert found == [("step", 3, ""), ("peak_reset", 3, ""), ("mark", 3, "évaluation")]
    device = memory(folder)[0]
    assert (device["samples"], device["current"], device["peak"], device["peak_since_reset"]) == (3, 2500, 9000, 3000)


def test_the_background_thread_samples_into_a_folder_that_opens_meanwhile(folder, counters):
    with shardscope.Recorder(folder, 0.01) as recorder:
        recorder.step(1)
        wait_until(lambda: len(samples(folder)) >= 5)
        assert memory(folder)[0]["samples"] >= 5
    assert [event["step"] for event in events(folder)] == [1]
    assert len(samples(folder)) == counters.reads


def test_a_long_label_is_cut_between_characters(folder):
    with shardscope.Recorder(folder, None) as recorder:
        recorder.mark("a" + "€" * 100)
    assert events(folder)[0]["label"] == "a" + "€" * 39


def test_a_restart_overwrites_nothing_even_after_a_move(tmp_path, counters):
    with shardscope.Recorder(tmp_path / "a", None) as recorder:
        recorder.capture(STATE, 5)
    folder = (tmp_path / "a").rename(tmp_path / "b")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with shardscope.Recorder(folder, None) as recorder:
        recorder.capture(STATE, 5)
    assert all(file.read_bytes() == content for file, content in before.items())
    assert captures(folder) == ["step 5", "step 5 (restart 1)"]
    assert memory(folder)[0]["samples"] == 4


def test_the_host_and_a_memory_limit_can_be_given(folder):
    with shardscope.Recorder(folder, None, host="node7", memory_limit=16e9) as recorder:
        (device,) = table(recorder.capture(STATE), "devices")
    assert (device["host"], device["memory_limit"]) == ("node7", 16_000_000_000)


@pytest.mark.parametrize(
    "options", [{"interval": 0}, {"interval": float("nan")}, {"framework": "mxnet"}, {"memory_limit": -1}]
)
def test_bad_options_are_refused_at_once(folder, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        shardscope.Recorder(folder, **options)


def test_a_capture_keeps_no_array_alive(folder):
    with shardscope.Recorder(folder, None) as recorder:
        array = np.ones(4)
        alive = weakref.ref(array)
        gc.disable()  # a cycle would hold device memory until the next collection
        try:
            recorder.capture({"params": [array]}, optimizer={"m": [np.ones(4)]}, values=True, stats=True)
            del array
            assert alive() is None
        finally:
            gc.enable()


def test_a_lookup_joins_the_capture_that_has_its_table(folder):
    weight = STATE["params"]["w"]
    with shardscope.Recorder(folder, None) as recorder:
        recorder.capture(STATE, 0, values=True)
        recorder.lookup([3, 0, 1], weight, [0, 2, 2], mode="sum", per_sample_weights=[1, 2, 0.5], name="bags")
    assert captures(folder) == ["step 0"]
    assert list(listed(folder)) == ["params/w"]
    expected = [weight[3] + 2 * weight[0], np.zeros(3), weight[1] / 2]
    np.testing.assert_array_equal(viewer("lookup", folder, "--name", "bags")["output"], expected)


def test_a_lookup_of_another_table_is_a_capture_of_its_own(folder):
    weight = np.arange(8.0).reshape(4, 2)
    with shardscope.Recorder(folder, None) as recorder:
        recorder.capture(STATE)
        recorder.lookup([[0, 3], [1, 2]], weight, mode="max", padding_idx=-1, values=True)
    assert captures(folder) == ["capture 0", "lookup 0"]
    assert viewer("lookup", folder, "--name", "lookup 0")["output"] == [[0, 1], [4, 5]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"input": [4], "offsets": [0]}, "has 4 rows"),
        ({"input": [-1], "offsets": [0]}, "has 4 rows"),
        ({"input": [0.5], "offsets": [0]}, "integers"),
        ({"input": [0, 1], "offsets": [1]}, "start at 0"),
        ({"input": [0, 1], "offsets": [0, 2, 1]}, "never decrease"),
        ({"input": [0, 1]}, "two without"),
        ({"input": [[0]], "mode": "min"}, "mode"),
        ({"input": [[0]], "padding_idx": 4}, "padding_idx"),
        ({"input": [[0]], "per_sample_weights": [[1.0]]}, "mode='sum'"),
    ],
)
def test_a_bad_lookup_warns_and_writes_nothing(folder, arguments, message):
    with shardscope.Recorder(folder, None) as recorder, pytest.warns(RuntimeWarning, match=message):
        assert recorder.lookup(weight=STATE["params"]["w"], **arguments) is None
    assert not list(folder.glob("*.h5"))


def test_running_out_of_memory_is_logged_captured_and_raised(folder, counters):
    def train(state):
        activations = np.zeros((5, 7))
        return state, activations, np.empty(2**60, np.uint8)

    with pytest.raises(MemoryError), shardscope.Recorder(folder, None) as recorder:
        recorder.capture(STATE, 3)
        recorder.step(4)
        train(STATE)
    assert (events(folder)[-1]["kind"], events(folder)[-1]["step"]) == ("oom", 4)
    assert captures(folder) == ["step 3", "out of memory"]
    assert {name: array["shape"] for name, array in listed(folder).items()} == {
        "params/w": [4, 3],
        "activations": [5, 7],
    }
    assert rows(folder / "process-0.launch-0.capture-1.h5")["params/w"]["role"] == "parameter"


def test_another_error_is_not_taken_for_running_out_of_memory(folder, counters):
    with pytest.raises(KeyError), shardscope.Recorder(folder, None) as recorder:
        recorder.step(1)
        raise KeyError("out of memory")
    assert [event["kind"] for event in events(folder)] == ["step"]


@pytest.mark.parametrize(
    ("message", "size"),
    [
        ("CUDA out of memory. Tried to allocate 388.00 MiB. GPU 0 has a total capacity of 9.68 GiB", 388 << 20),
        ("CUDA out of memory. Tried to allocate 512 bytes.", 512),
        ("DefaultCPUAllocator: can't allocate memory: you tried to allocate 1152921504606846976 bytes.", 2**60),
        ("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 9.25GiB.", 37 << 28),
        ("RESOURCE_EXHAUSTED: Out of memory allocating 4096 bytes.", 4096),
        ("Error allocating device buffer: Attempting to allocate 1.50G. That was not possible.", 3 << 29),
        ("Unable to allocate 1.00 EiB for an array with shape (1152921504606846976,)", 2**60),
        ("OOM when allocating tensor with shape[2,3]", -1),
        ("OOM when allocating tensor with shape[2,3] and type float on /job:localhost", 24),
        ("OOM when allocating tensor with shape[2,3] and type bfloat16 on /job:localhost", 12),
        ("OOM when allocating tensor with shape[2,3] and type string on /job:localhost", -1),
    ],
)
def test_the_size_that_was_asked_for_is_read_from_the_message(message, size):
    assert requested_bytes(message) == size


@pytest.mark.parametrize(("heading", "kind"), [("Peak buffers:", b"program"), ("More:", b"message")])
def test_a_failure_keeps_its_size_its_counters_and_its_whole_text(folder, counters, heading, kind):
    text = f"RESOURCE_EXHAUSTED: {'Why. ' * 40} Out of memory while trying to allocate 4096 bytes.\n{heading}\né"
    with pytest.raises(KeyError), shardscope.Recorder(folder, None):
        raise KeyError("a trainer's own error") from RuntimeError(text)
    (event,) = events(folder)
    assert [event[key] for key in ("kind", "device", "requested", "allocated")] == ["oom", 0, 4096, 1000]
    with open_file(next(folder.glob("*.message-0.h5"))) as file:
        assert file["table_sets/0"].attrs["kind"] == kind
        assert file["table_sets/0/message/text"][()].tobytes().decode() == text


def test_odd_names_and_steps_still_give_files_that_open(folder):
    with shardscope.Recorder(folder, None, run=4711, title=1.5, host=7) as recorder:
        recorder.capture({"a": np.ones(1), "a\0": np.ones(2), "\udc80": np.ones(3)}, -5, name=0)
        recorder.lookup([[0]], STATE["params"]["w"], name=3)
        with pytest.warns(RuntimeWarning, match="64 bits"):
            recorder.step(2**70)
    assert sorted(captures(folder)) == ["0", "3"]
    assert list(listed(folder, "--capture", "0")) == ["a", "a\\x00", "\\udc80"]


@pytest.mark.parametrize("url", ["gs://bucket/run", "s3://bucket/run", Path("gs://bucket/run")])
def test_a_url_is_refused_and_makes_no_folder(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for write in (shardscope.Recorder, lambda path: shardscope.save(path, STATE)):
        with pytest.raises(ValueError, match="mount the bucket"):
            write(url)
    assert not list(tmp_path.iterdir())
