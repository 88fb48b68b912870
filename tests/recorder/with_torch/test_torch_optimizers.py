"""Optimizers, their state dicts, and the conversion of saved files."""

import os

import pytest
import torch
from torch import nn
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_optimizer_state_dict

import shardscope
from support import assert_values, listed, optimizer_groups, python, rows, viewer

ADAM = ["exp_avg", "exp_avg_sq", "step"]
TWO_GROUPS = [{"2.weight": ADAM, "2.bias": ADAM}, {"0.weight": ADAM, "0.bias": [], "1.weight": ADAM, "1.bias": ADAM}]


def trained(make_optimizer):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Linear(4, 2))
    model[0].bias.requires_grad = False
    optimizer = make_optimizer(model)
    model(torch.randn(5, 3)).square().sum().backward()
    optimizer.step()
    optimizer.zero_grad()
    return model, optimizer


def last_layer_first(model, named=False):
    parameters = list(model.named_parameters() if named else model.parameters())
    return torch.optim.AdamW([{"params": parameters[4:], "lr": 0.5}, {"params": parameters[:4]}], betas=(0.8, 0.9))


def assert_two_groups(path, model, optimizer):
    groups = optimizer_groups(path)
    assert [slots for _, slots in groups] == TWO_GROUPS
    for (settings, _), group in zip(groups, optimizer.param_groups, strict=True):
        expected = {key: value for key, value in group.items() if key not in ("params", "param_names")}
        assert settings == {**expected, "betas": [0.8, 0.9]}
    arrays = listed(path, "--values")
    for name, parameter in model.named_parameters():
        for slot, value in optimizer.state.get(parameter, {}).items():
            assert_values(arrays[f"optimizer/{name}/{slot}"], value)


@pytest.mark.parametrize("form", ["object", "ids", "ids and names", "names", "flattened"])
def test_every_form_resolves_to_the_same_parameters(path, form):
    model, optimizer = trained(lambda model: last_layer_first(model, named=form == "ids and names"))
    given = optimizer if form == "object" else optimizer.state_dict()
    if form in ("names", "flattened"):
        options = StateDictOptions(flatten_optimizer_state_dict=form == "flattened")
        given = get_optimizer_state_dict(model, optimizer, options=options)
    shardscope.save(path, model, optimizer=given, values=True)
    assert_two_groups(path, model, optimizer)


def test_factored_state(path):
    model, optimizer = trained(lambda model: torch.optim.Adafactor(model[2].parameters()))
    shardscope.save(path, model, optimizer=optimizer.state_dict())
    assert optimizer_groups(path)[0][1] == {"2.weight": ["col_var", "row_var", "step"], "2.bias": ["step", "variance"]}
    params = viewer("optimizer", path)["optimizers"][0]["param_groups"][0]["params"]
    assert params[0]["state_bytes"] == sum(each.nbytes for each in optimizer.state[model[2].weight].values())


def test_an_optimizer_without_state_and_one_that_counts_in_python(path):
    model, optimizer = trained(lambda model: torch.optim.SGD(model[2].parameters(), lr=torch.tensor(0.5)))
    shardscope.save(path, model, optimizer=optimizer)
    ((settings, slots),) = optimizer_groups(path)
    assert (settings["lr"], slots) == (0.5, {"2.weight": [], "2.bias": []})

    model = nn.Embedding(5, 2, sparse=True)
    optimizer = torch.optim.SparseAdam(model.parameters())
    model(torch.tensor([1])).sum().backward()
    optimizer.step()
    shardscope.save(path, model, optimizer=optimizer)
    assert optimizer_groups(path)[0][1] == {"weight": ADAM}


def test_ids_that_could_be_either_parameter_are_not_guessed(path):
    model, optimizer = trained(lambda model: torch.optim.Adam([model[1].bias]))
    with pytest.warns(RuntimeWarning, match="cannot tell which arrays 1 of the parameters"):
        shardscope.save(path, model.state_dict(), optimizer=optimizer.state_dict())
    assert rows(path)["optimizer/0/exp_avg"]["owner"] is None


def convert(*arguments, **options):
    return python("-m", "shardscope", "convert", *arguments, **options)


def test_converting_saved_files(tmp_path, path):
    model, optimizer = trained(last_layer_first)
    torch.save(model.state_dict(), tmp_path / "model.pt")
    torch.save(optimizer.state_dict(), tmp_path / "optimizer.pt")
    done = convert(tmp_path / "model.pt", tmp_path / "optimizer.pt", "-o", path, "--values", "*")
    assert "taken to be in the model's order" in done.stderr
    assert_two_groups(path, model, optimizer)


def test_converting_a_checkpoint_that_holds_both(tmp_path, path):
    model, optimizer = trained(lambda model: last_layer_first(model, named=True))
    torch.save({"epoch": 3, "optimizer": optimizer.state_dict(), "model": model.state_dict()}, tmp_path / "all.pt")
    assert convert(tmp_path / "all.pt", "-o", path, "--stats").stderr == ""
    assert optimizer_groups(path)[0][1] == {"model/2.weight": ADAM, "model/2.bias": ADAM}
    assert rows(path)["model/2.bias"]["stats"][0]["max"] == model[2].bias.max().item()


def test_converting_runs_no_pickled_code(tmp_path, path):
    class MakesAFolder:
        def __reduce__(self):
            return os.makedirs, (str(tmp_path / "ran"),)

    torch.save({"weight": torch.ones(1), "extra": MakesAFolder()}, tmp_path / "model.pt")
    assert "could run code" in convert(tmp_path / "model.pt", "-o", path, status=(2,)).stderr
    assert [file.name for file in tmp_path.iterdir()] == ["model.pt"]


def test_converting_refuses_other_files_and_its_own_input(tmp_path, path):
    notes = tmp_path / "notes.pt"
    notes.write_text("not a checkpoint")
    assert "notes.pt is not a file of tensors" in convert(notes, "-o", path, status=(2,)).stderr
    assert "also an input" in convert(notes, "-o", notes, status=(2,)).stderr
    assert notes.read_text() == "not a checkpoint"
