import pytest
import torch

pytest.register_assert_rewrite("torch_support")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
