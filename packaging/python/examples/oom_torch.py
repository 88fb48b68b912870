"""A training step that runs out of memory, for docs/walk-pytorch.md.

python oom_torch.py runs/oom

The CPU stands in for a small GPU: Linux is told to refuse this process more than LIMIT further bytes.
"""

import resource
import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import shardscope

VOCABULARY, WIDTH, BATCH, LENGTH = 32000, 64, 8, 384
LIMIT = 1 << 30


def train_step(model: nn.Module, optimizer: torch.optim.Optimizer, batch: Tensor) -> None:
    optimizer.zero_grad()
    logits = model(batch[:, :-1])
    loss = F.cross_entropy(logits.flatten(0, 1), batch[:, 1:].flatten())
    loss.backward()
    optimizer.step()


def limit_memory() -> None:
    in_use = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + LIMIT, in_use + LIMIT))


torch.set_num_threads(1)  # threads' stacks would count against the limit
model = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, VOCABULARY))
optimizer = torch.optim.AdamW(model.parameters())

with shardscope.Recorder(sys.argv[1], None, memory_limit=LIMIT) as recorder, recorder.allocations(model, optimizer):
    limit_memory()
    for step in range(2):
        recorder.step(step)
        train_step(model, optimizer, torch.randint(VOCABULARY, (BATCH, LENGTH + 1)))
print("Finished.")
