"""Keeps every framework on CPU devices and loopback. Set before any is imported, and inherited by the tests' jobs."""

import gc
import os

import pytest

os.environ.update(
    JAX_PLATFORMS="cpu",
    XLA_FLAGS="--xla_force_host_platform_device_count=8",
    TPU_SKIP_MDS_QUERY="1",
    NO_GCE_CHECK="true",
    GLOO_SOCKET_IFNAME="lo",
    CUDA_VISIBLE_DEVICES="",
    OMP_NUM_THREADS="1",
    TF_CPU_ALLOCATOR_USE_BFC="true",
    TF_CPP_MIN_LOG_LEVEL="2",
)
pytest.register_assert_rewrite("support", "notebook_support")


@pytest.fixture(autouse=True)
def built_viewer(monkeypatch):
    """Lets `show`, `summary` and `check` find the viewer under test."""
    from support import BINARY

    monkeypatch.setenv("SHARDSCOPE", str(BINARY))


@pytest.fixture
def no_garbage():
    """For tests that count memory: what earlier tests left in cycles must not be freed between two samples."""
    gc.collect()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.h5"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run"
