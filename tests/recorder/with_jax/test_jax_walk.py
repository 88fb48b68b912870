import pytest
from jax_support import NEW_JAX

from support import assert_walk_holds


@pytest.mark.skipif(not NEW_JAX, reason="the walk quotes what current JAX compiles")
def test_the_walk():
    assert_walk_holds("jax")
