"""Optimizers and their state dicts."""

import pytest
import torch
from torch import nn
from torch.distributed.checkpoint.state_dict import StateDictOptions, get_optimizer_state_dict
from torch_support import ADAM, assert_two_groups, last_layer_first, trained

import shardscope
from support import optimizer_groups, rows, viewer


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
