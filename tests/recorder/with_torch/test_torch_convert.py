"""The conversion of saved files."""

import os

import torch
from torch_support import ADAM, assert_two_groups, last_layer_first, trained

from support import optimizer_groups, python, rows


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
