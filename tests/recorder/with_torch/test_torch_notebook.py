"""show and check of a DTensor and a module, in a notebook."""

from notebook_support import run_notebook


def test_the_notebook_draws_a_dtensor_and_a_parameter(tmp_path):
    (dtensor, parameter), text = run_notebook("show_torch.ipynb", tmp_path)
    assert dtensor != parameter
    assert dtensor.startswith(b"\x89PNG")
    assert "f32[50257,64]  dp_shard: Shard(0)" in text
