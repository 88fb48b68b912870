"""One rank of a gloo job. Records each scene as a capture, and saves what this rank really held."""

import contextlib
import pickle
import sys
import warnings
from pathlib import Path

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed._shard.sharded_tensor import Shard as LocalShard
from torch.distributed._shard.sharded_tensor import init_from_local_shards
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.distributed.tensor.placement_types import _StridedShard

import shardscope

warnings.filterwarnings("error", "shardscope")
folder = Path(sys.argv[1])
recorder = shardscope.Recorder(folder / "run", 0.05)  # before the process group, as a job's first line would be
dist.init_process_group("gloo")
rank = dist.get_rank()
grid = init_device_mesh("cpu", (2, 2), mesh_dim_names=("dp", "tp"))
line = DeviceMesh("cpu", [0, 1, 2, 3])
truth = {}


def counting(*shape):
    return torch.arange(float(torch.Size(shape).numel())).reshape(shape)


def record(scene, state, tensors, optimizer=None):
    """`tensors` maps paths to the whole tensor and this rank's part, which is None if it has none."""
    recorder.capture(state, optimizer=optimizer, name=scene)
    recorder.capture(state, optimizer=optimizer, name=f"{scene} with data", values=True, stats=True)
    truth[scene] = {
        path: [None if each is None else each.detach().numpy().copy() for each in pair]
        for path, pair in tensors.items()
    }


def placements():
    pair = DeviceMesh("cpu", [1, 3])
    cases = {
        "rows": (counting(5, 3), line, [Shard(0)]),
        "grid": (counting(5, 3), grid, [Shard(1), Shard(0)]),
        "twice": (counting(5), grid, [Shard(0), Shard(0)]),
        "copies": (counting(2, 3), grid, [Replicate(), Shard(1)]),
        "sub-mesh": (counting(3, 2), grid["tp"], [Shard(0)]),
        "pair": (counting(3), pair, [Shard(0)]),
        "strided alone": (counting(13, 2), line, [_StridedShard(0, split_factor=2)]),
    }
    for size in range(1, 12):
        cases[f"strided {size}"] = (counting(size, 2), grid, [_StridedShard(0, split_factor=2), Shard(0)])
    state = {name: distribute_tensor(*case, src_data_rank=None) for name, case in cases.items()}
    tensors = {
        name: (whole, None if mesh.get_coordinate() is None else state[name].to_local())
        for name, (whole, mesh, _) in cases.items()
    }
    state["sharded"] = init_from_local_shards(
        [LocalShard.from_tensor_and_offsets(counting(8, 3)[6 - 2 * rank : 8 - 2 * rank], [6 - 2 * rank, 0], rank)], 8, 3
    )
    tensors["sharded"] = (counting(8, 3), state["sharded"].local_tensor())
    state["batch"] = counting(rank + 1)
    tensors[f"batch@{rank}"] = (state["batch"], state["batch"])
    record("placements", state, tensors)


def pending_reductions():
    state = {
        reduction: DTensor.from_local(counting(2, 3) * (rank + 1), grid, [Partial(reduction), Shard(0)])
        for reduction in ("sum", "avg", "max")
    }
    record("partial", state, {name: (tensor.full_tensor(), None) for name, tensor in state.items()})


def two_layers(width):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(5, width), nn.Linear(width, 3))


def step(model, optimizer):
    model(torch.randn(2, 5) + rank).square().sum().backward()
    optimizer.step()


def fsdp_over_tp(width):
    model = two_layers(width)
    parallelize_module(model, grid["tp"], {"0": ColwiseParallel(), "1": RowwiseParallel()})
    fully_shard(model, mesh=grid["dp"])
    tensors = {
        name: (whole, parameter.to_local())
        for (name, parameter), whole in zip(model.named_parameters(), two_layers(width).parameters(), strict=True)
    }
    record(f"fsdp over tp {width}", model, tensors)


def fsdp_trained():
    model = fully_shard(two_layers(7), mesh=line)
    optimizer = torch.optim.Adam(model.parameters())
    step(model, optimizer)
    tensors = {}
    for name, parameter in model.named_parameters():
        moment = optimizer.state[parameter]["exp_avg"]
        for path, each in {
            name: parameter,
            f"gradients/{name}": parameter.grad,
            f"optimizer/{name}/exp_avg": moment,
        }.items():
            tensors[path] = (each.full_tensor(), each.to_local())
    record("fsdp", model, tensors, optimizer)


def ddp_with_zero():
    model = nn.parallel.DistributedDataParallel(two_layers(7))
    optimizer = ZeroRedundancyOptimizer(model.parameters(), torch.optim.Adam, lr=0.25)
    step(model, optimizer)
    tensors = {}
    for name, parameter in model.named_parameters():
        tensors[name] = (parameter, parameter)
        tensors[f"gradients/{name}"] = (parameter.grad, parameter.grad)
        if state := optimizer.optim.state.get(parameter):
            tensors[f"optimizer/{name}/exp_avg"] = (state["exp_avg"], state["exp_avg"])
    record("zero", model, tensors, optimizer)
    with torch.no_grad():
        model.module[1].bias += rank == 2
    recorder.capture(model, name="drifted", stats=True)


def lookup():
    table = distribute_tensor(counting(10, 2), line, [Shard(0)])
    recorder.capture({"table": table}, name="lookup", values=True)
    recorder.lookup(torch.tensor([[rank, 9]]), table, mode="sum", name="bags")


def one_rank_asks():
    """The others go on to the barrier, so a collective here would never end."""
    table = distribute_tensor(counting(10, 2), grid, [Replicate(), Shard(0)])
    if rank == 3:
        with open(folder / "shown", "w") as file, contextlib.redirect_stdout(file):
            shardscope.show(table)
        assert not shardscope.check({"table": table}).findings
        with warnings.catch_warnings(record=True):
            warnings.simplefilter("always")
            partial = shardscope.check({"table": table, "batch": counting(3)})
        assert [each.kind for each in partial.findings] == ["missing_process"]


placements()
pending_reductions()
for width in (8, 10, 7):
    fsdp_over_tp(width)
fsdp_trained()
ddp_with_zero()
lookup()
one_rank_asks()
dist.barrier()
dist.destroy_process_group()
recorder.close()
(folder / f"held-{rank}").write_bytes(pickle.dumps(truth))
