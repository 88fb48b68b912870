"""A small trained model, and what its optimizer must look like in a snapshot."""

import torch
from torch import nn

from support import assert_values, listed, optimizer_groups

ADAM = ["exp_avg", "exp_avg_sq", "step"]
TWO_GROUPS = [{"2.weight": ADAM, "2.bias": ADAM}, {"0.weight": ADAM, "0.bias": [], "1.weight": ADAM, "1.bias": ADAM}]


def trained(make_optimizer):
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
