"""Records sharded arrays and device memory from JAX, PyTorch and TensorFlow jobs, for the shardscope viewer."""

from ._functions import load_functions, save_functions
from ._recorder import Recorder
from ._save import save
from ._version import __version__

__all__ = ["Recorder", "__version__", "load_functions", "save", "save_functions"]
