"""Modules, tensors and memory in one process."""

from types import SimpleNamespace

import pytest
import torch
from torch import nn

import shardscope
from support import assert_stats, assert_values, events, listed, memory, rows, samples, table, viewer


def test_a_module_with_tied_weights_buffers_and_gradients(path):
    model = nn.Sequential(nn.Embedding(10, 4), nn.BatchNorm1d(4), nn.Linear(4, 10, bias=False))
    model[2].weight = model[0].weight
    model(torch.arange(3)).square().sum().backward()
    shardscope.save(path, model, values=True)

    gradients = {f"gradients/{name}": parameter.grad for name, parameter in model.named_parameters()}
    arrays, found = listed(path, "--values"), rows(path)
    assert arrays.keys() == model.state_dict().keys() | gradients.keys()
    for name, tensor in (model.state_dict() | gradients).items():
        assert_values(arrays[name], tensor)
    assert found["2.weight"]["alias_of"] == found["gradients/0.weight"]["owner"] == "0.weight"
    roles = [found[name]["role"] for name in ("1.bias", "1.running_var", "gradients/1.bias")]
    assert roles == ["parameter", "buffer", "gradient"]
    distinct = [*model.parameters(), *model.buffers(), *gradients.values()]
    assert viewer("inspect", path)["devices"][0]["array_bytes"] == sum(each.nbytes for each in distinct)

    shardscope.save(path, model.state_dict())
    assert rows(path)["2.weight"]["alias_of"] == "0.weight"


def test_views_of_one_buffer_count_once(path):
    square = torch.arange(16.0).reshape(4, 4)
    tree = {"top": square[:2], "bottom": square[2:], "left": square[:, :2], "again": square[:2].T}
    tree["mask"] = torch.arange(3.0).expand(50, 3)
    shardscope.save(path, tree, values=True)
    assert [name for name, row in rows(path).items() if not row["alias_of"]] == ["top", "bottom", "mask (storage)"]
    assert viewer("inspect", path)["devices"][0]["array_bytes"] == 4 * (16 + 3)
    arrays = listed(path, "--values")
    for name, tensor in tree.items():
        assert_values(arrays[name], tensor)


@pytest.mark.parametrize("name", ["bool", "int8", "int64", "bfloat16", "float16", "float64", "float8_e4m3fn"])
def test_dtypes(path, name):
    tensor = (torch.arange(12).reshape(3, 4) % 5 - 2).to(getattr(torch, name)).T
    shardscope.save(path, {"x": tensor}, values=True, stats=True)
    array = listed(path, "--values")["x"]
    assert (array["dtype"], array["bytes"]) == (name, tensor.nbytes)
    assert_values(array, tensor.double())
    assert_stats(rows(path)["x"]["stats"][0], tensor.double().numpy())


def test_a_meta_module_has_shapes_and_no_shards(path):
    shardscope.save(path, nn.Linear(2**20, 2**20, device="meta"), values=True, stats=True)
    arrays = listed(path)
    assert (arrays["weight"]["bytes"], arrays["weight"]["shards"]) == (2**42, None)
    assert rows(path)["bias"]["alias_of"] is None


def test_a_sparse_gradient_is_its_indices_and_values(path):
    model = nn.Embedding(1000, 4, sparse=True)
    model(torch.tensor([1, 5])).sum().backward()
    shardscope.save(path, model, stats=True)
    shapes = {name: array["shape"] for name, array in listed(path).items()}
    assert shapes == {"weight": [1000, 4], "gradients/weight/indices": [1, 2], "gradients/weight/values": [2, 4]}


def test_by_default_no_operation_runs_on_a_tensor(path):
    model = nn.Linear(3, 2)
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.ones(3)).sum().backward()
    optimizer.step()
    operations = []

    class Spy(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            operations.append(operation)
            return operation(*args, **(kwargs or {}))

    with Spy():
        shardscope.save(path, model, optimizer=optimizer)
        assert operations == []
        shardscope.save(path, model, stats=True)
        assert operations


def test_live_tensors_are_summed_by_storage(folder, no_garbage):
    with shardscope.Recorder(folder, None) as recorder:
        recorder.sample()
        weight = torch.ones(1000, requires_grad=True)
        weight.sum().backward()
        view = weight.detach()[:10]
        recorder.sample()
        del weight, view
    before, during, after = (row[0] for row in samples(folder))
    assert (during - before, after - before) == (8000, 0)


def test_counters_of_stand_in_gpus(folder, monkeypatch):
    allocated = [{"current": 0, "peak": 0}, {"current": 30, "peak": 80}]

    def counters(index):
        return {"allocated_bytes": {"all": allocated[index]}, "reserved_bytes": {"all": {"current": 100 * index}}}

    stand_ins = {
        "device_count": lambda: 2,
        "is_initialized": lambda: True,
        "memory_stats_as_nested_dict": counters,
        "reset_peak_memory_stats": lambda index: allocated[index].update(peak=allocated[index]["current"]),
        "get_device_properties": lambda index: SimpleNamespace(name="H100", total_memory=500, major=9, minor=0),
    }
    for name, stand_in in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, stand_in)
    with shardscope.Recorder(folder, None) as recorder:
        file = recorder.capture({"on the host": torch.ones(3)})
        assert allocated[1]["peak"] == 80
        recorder.reset_peak()
    assert list(memory(folder)) == [1]  # the other GPU is some other process's
    assert [memory(folder)[1][key] for key in ("current", "peak", "peak_since_reset")] == [30, 80, 30]
    assert table(file, "devices")[0].items() >= {"name": "cuda:1", "kind": "H100", "memory_limit": 500}.items()
    assert viewer("inspect", folder)["devices"][0]["array_bytes"] == 0


def test_running_out_of_memory(folder):
    model = nn.Linear(3, 2)
    adam = torch.optim.Adam(model.parameters())
    model(torch.ones(3)).sum().backward()
    adam.step()
    with pytest.raises(RuntimeError, match="allocate memory"), shardscope.Recorder(folder, None) as recorder:
        recorder.capture({"model": model}, 0)
        hidden = model(torch.ones(7, 3))
        torch.empty(2**60, dtype=torch.uint8)
    assert events(folder)[-1]["kind"] == "oom"
    arrays = listed(folder, "--capture", "out of memory")
    assert (arrays["model/weight"]["shape"], arrays["hidden"]["shape"]) == ([2, 3], list(hidden.shape))
    assert arrays["adam/model/weight/exp_avg"]["shape"] == [2, 3]
