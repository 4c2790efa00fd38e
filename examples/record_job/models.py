"""Three small models over sequences of tokens, and four ways to spread one over the ranks."""

import torch
import torch.distributed as dist
from job import Job
from torch import Tensor, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn.parallel import DistributedDataParallel

TOKENS = 32  # so few that the first and the last stage are no heavier than the others
WIDTH = 192
HEADS = 4
MICROBATCHES = 4


class Convolution(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv1d(WIDTH, WIDTH, kernel_size=3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x.transpose(1, 2)).relu().transpose(1, 2)


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(WIDTH, 3 * WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(x).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        mixed = nn.functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        return mixed.transpose(1, 2).flatten(2)


MIXERS = {"mlp": nn.Identity, "conv": Convolution, "transformer": Attention}


class Layer(nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.mix = MIXERS[model]()
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.down(nn.functional.gelu(self.up(self.mix(self.norm(x)))))


def build_model(job: Job, layer_count: int) -> nn.Module:
    """Returns this rank's part of the model."""
    layers = [Layer(job.model) for _ in range(layer_count)]
    model = nn.Sequential(nn.Embedding(TOKENS, WIDTH), *layers, nn.Linear(WIDTH, TOKENS, bias=False))

    match job.parallelism:
        case "ddp":
            return DistributedDataParallel(model, bucket_cap_mb=1)
        case "fsdp":
            mesh = init_device_mesh("cpu", (job.ranks,))
            for module in (*layers, model):
                fully_shard(module, mesh=mesh)
        case "tensor":
            mesh = init_device_mesh("cpu", (job.ranks,))
            for layer in layers:
                parallelize_module(layer, mesh, {"up": ColwiseParallel(), "down": RowwiseParallel()})
        case "pipeline":
            if dist.get_rank() > 0:
                del model[0]
            if dist.get_rank() < job.ranks - 1:
                del model[-1]
    return model


def compute_loss(scores: Tensor, tokens: Tensor) -> Tensor:
    return nn.functional.cross_entropy(scores.flatten(0, 1), tokens.flatten())


def run_whole(model: nn.Module, tokens: Tensor) -> float:
    """Runs the forward and the backward pass, and returns the loss."""
    loss = compute_loss(model(tokens), tokens)
    loss.backward()
    return loss.item()


def run_stage(stage: nn.Module, tokens: Tensor) -> float:
    """The same for a pipeline stage: all microbatches forward, then all backward. Only the last has a loss."""
    rank = dist.get_rank()
    is_first, is_last = rank == 0, rank == dist.get_world_size() - 1

    passes = []
    for microbatch in tokens.chunk(MICROBATCHES):
        inputs = microbatch
        if not is_first:
            inputs = torch.empty(*microbatch.shape, WIDTH)
            dist.recv(inputs, rank - 1)
            inputs.requires_grad_()

        outputs = stage(inputs)
        if is_last:
            outputs = compute_loss(outputs, microbatch)
        else:
            dist.send(outputs.detach(), rank + 1)
        passes.append((inputs, outputs))

    for inputs, outputs in passes:
        gradient = None
        if not is_last:
            gradient = torch.empty_like(outputs)
            dist.recv(gradient, rank + 1)

        outputs.backward(gradient)
        if not is_first:
            dist.send(inputs.grad, rank - 1)

    return outputs.item() if is_last else 0.0
