"""Trains a small model with FSDP2, one process to a device.

torchrun --nproc-per-node 4 --master-addr 127.0.0.1 train_torch.py runs/torch
"""

import sys

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard

import shardscope

dist.init_process_group("gloo")
model = torch.nn.Sequential(torch.nn.Linear(256, 1024), torch.nn.GELU(), torch.nn.Linear(1024, 10))
fully_shard(model, mesh=init_device_mesh("cpu", (dist.get_world_size(),), mesh_dim_names=("dp",)))
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)

with shardscope.Recorder(sys.argv[1]) as recorder:
    for step in range(11):
        recorder.step(step)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(torch.randn(32, 256)), torch.randint(10, (32,))).backward()
        optimizer.step()
        if step % 5 == 0:
            recorder.capture(model, optimizer=optimizer, stats=True, values="*.bias")

dist.destroy_process_group()
