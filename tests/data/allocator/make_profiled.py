"""Writes profiled.pickle.gz with torch's `_profile_to_snapshot`, and profiled.json with the profiler's own timeline."""

import gzip
import json
import pickle
from pathlib import Path

import torch
from torch.cuda._memory_viz import _profile_to_snapshot
from torch.profiler._memory_profiler import Action

HERE = Path(__file__).resolve().parent

model = torch.nn.Sequential(torch.nn.Linear(256, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 16))
optimizer = torch.optim.Adam(model.parameters())
batch = torch.ones(512, 256)
with torch.profiler.profile(profile_memory=True, record_shapes=True, with_stack=True) as profile:
    for _ in range(2):
        model(batch).square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()

held = peak = 0
for _, action, _, size in profile._memory_profile().timeline:
    held += {Action.PREEXISTING: size, Action.CREATE: size, Action.DESTROY: -size}.get(action, 0)
    peak = max(peak, held)
parameters = sum(parameter.nbytes for parameter in model.parameters())
(HERE / "profiled.json").write_text(json.dumps({"peak_bytes": peak, "parameter_bytes": parameters}) + "\n")

snapshot = _profile_to_snapshot(profile)
# The paths of this machine are of no use to a test.
blocks = [block for segment in snapshot["segments"] for block in segment["blocks"]]
for record in [*blocks, *(entry for trace in snapshot["device_traces"] for entry in trace)]:
    for frame in record.get("frames", []):
        frame["filename"] = frame["filename"].rpartition("site-packages/")[2].removeprefix(f"{HERE}/")
        frame["name"] = frame["name"].rpartition("site-packages/")[2].removeprefix(f"{HERE}/")
(HERE / "profiled.pickle.gz").write_bytes(gzip.compress(pickle.dumps(snapshot), mtime=0))
