"""Records sharded arrays and device memory from JAX, PyTorch and TensorFlow jobs, and asks the viewer about them."""

from ._adapters.containers import register_container
from ._dry_run import dry_run
from ._functions import load_functions, save_functions
from ._recorder import Recorder
from ._save import save
from ._version import __version__
from ._viewer.answers import Finding, Summary, Verdict, check, summary
from ._viewer.show import show

__all__ = [
    "Finding",
    "Recorder",
    "Summary",
    "Verdict",
    "__version__",
    "check",
    "dry_run",
    "load_functions",
    "register_container",
    "save",
    "save_functions",
    "show",
    "summary",
]
