"""Dry-runs FSDP2 training steps of a Llama-shaped model of 1.5 billion parameters on 8 ranks, following every buffer.

python llama_torch.py runs/torch

The tensors and the process group are fake, so the figures are predictions, and the devices' limit is assumed.
"""

import sys
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard

import shardscope

VOCABULARY, WIDTH, MLP, LAYERS, HEADS, KV_HEADS, HEAD_WIDTH = 128256, 2048, 8192, 16, 32, 8, 64
BATCH, LENGTH = 2, 4096
RANKS, LIMIT = 8, 40 << 30


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.wq = nn.Linear(WIDTH, HEADS * HEAD_WIDTH, bias=False)
        self.wk = nn.Linear(WIDTH, KV_HEADS * HEAD_WIDTH, bias=False)
        self.wv = nn.Linear(WIDTH, KV_HEADS * HEAD_WIDTH, bias=False)
        self.wo = nn.Linear(HEADS * HEAD_WIDTH, WIDTH, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        query = self.wq(x).unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)
        key = self.wk(x).unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)
        value = self.wv(x).unflatten(-1, (-1, HEAD_WIDTH)).transpose(1, 2)
        mixed = F.scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=True)
        return self.wo(mixed.transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.w1 = nn.Linear(WIDTH, MLP, bias=False)
        self.w2 = nn.Linear(MLP, WIDTH, bias=False)
        self.w3 = nn.Linear(WIDTH, MLP, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        gate = F.silu(self.w1(x))
        return self.w2(gate * self.w3(x))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.attention = nn.RMSNorm(WIDTH), Attention()
        self.ffn_norm, self.feed_forward = nn.RMSNorm(WIDTH), FeedForward()

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(self.attention_norm(x))
        return x + self.feed_forward(self.ffn_norm(x))


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tok_embeddings = nn.Embedding(VOCABULARY, WIDTH)
        self.layers = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm = nn.RMSNorm(WIDTH)
        self.output = nn.Linear(WIDTH, VOCABULARY, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.tok_embeddings(tokens)
        for layer in self.layers:
            x = layer(x)
        return self.output(self.norm(x))


def loss_of(logits: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(logits.flatten(0, 1).float(), targets.flatten())


def train_step(model: nn.Module, optimizer: torch.optim.Optimizer) -> None:
    optimizer.zero_grad()
    tokens = torch.randint(VOCABULARY, (BATCH, LENGTH + 1))
    loss = loss_of(model(tokens[:, :-1]), tokens[:, 1:])
    loss.backward()
    optimizer.step()


def main(folder: Path) -> None:
    mesh = init_device_mesh("cuda", (RANKS,), mesh_dim_names=("dp_shard",))
    precision = MixedPrecisionPolicy(param_dtype=torch.bfloat16, reduce_dtype=torch.float32)
    model = Transformer()
    for part in (*model.layers, model):
        fully_shard(part, mesh=mesh, mp_policy=precision)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, foreach=True)

    title = "Llama-shaped 1.5B with FSDP2 (dry run; limit assumed)"
    with shardscope.Recorder(folder, None, title=title, memory_limit=LIMIT) as recorder:
        with recorder.allocations(model, optimizer):
            for step in range(2):
                recorder.step(step)
                train_step(model, optimizer)
        recorder.capture(model, optimizer=optimizer)


if __name__ == "__main__":
    with shardscope.dry_run(ranks=RANKS):
        main(Path(sys.argv[1]))
