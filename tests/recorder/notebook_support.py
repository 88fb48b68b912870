"""Runs the example notebooks in a real kernel."""

import base64
import os
from unittest import mock

from support import JOB_ENVIRONMENT, PACKAGE, PATIENCE


def run_notebook(name, folder):
    """What its cells put out: the pictures, as the bytes of PNG files, and the text."""
    import nbclient  # here, since the environments of older frameworks lack these
    import nbformat

    notebook = nbformat.read(PACKAGE / "examples" / name, as_version=4)
    settings = dict.fromkeys(("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR"), str(folder))
    with mock.patch.dict(os.environ, JOB_ENVIRONMENT | settings | {"XLA_FLAGS": ""}):
        nbclient.NotebookClient(notebook, timeout=PATIENCE, startup_timeout=PATIENCE).execute(cwd=folder)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pictures = [base64.b64decode(each.data["image/png"]) for each in outputs if "image/png" in each.get("data", ())]
    text = "\n".join(each.get("text") or each.data["text/plain"] for each in outputs)
    assert "shardscope: " not in text
    return pictures, text
