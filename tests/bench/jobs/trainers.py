"""One training step under each wrapper. A trainer's `model` is the plain module, and `step` returns the loss."""

from contextlib import nullcontext

import torch
import torch.distributed as dist
from catalog import RANKS
from models.language import MixtureOfExperts, Recurrent, Transformer
from models.recommender import TwoTowers
from models.vision import Discriminator, Generator, ResNet, UNet
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.distributed.pipelining import PipelineStage, Schedule1F1B
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn import functional as F
from torch.nn.parallel import DistributedDataParallel

MODELS = {"resnet": ResNet, "unet": UNet, "lstm": Recurrent, "transformer": Transformer, "moe": MixtureOfExperts,
          "towers": TwoTowers}
MICROBATCHES = {"accumulate": 4, "pipeline": 8}
RATE = 1e-4


def compute_loss(output, batch):
    if output.dim() == 4:
        return F.mse_loss(output, batch)
    if output.dim() == 2:
        return F.cross_entropy(output, torch.arange(len(output)) % 10)
    return F.cross_entropy(output.flatten(0, 1), batch.flatten() % output.shape[-1])


def wrap(model, wrapper):
    match wrapper:
        case "ddp" | "zero" | "accumulate":
            return DistributedDataParallel(model, bucket_cap_mb=1)
        case "fsdp":
            mesh = init_device_mesh("cpu", (RANKS,))
            for module in (*model.blocks, model):
                fully_shard(module, mesh=mesh)
        case "tensor":
            mesh = init_device_mesh("cpu", (RANKS,))
            for block in model.blocks:
                parallelize_module(block.mlp, mesh, {"up": ColwiseParallel(), "down": RowwiseParallel()})
    return model


class Trainer:
    def __init__(self, run):
        self.run = run
        self.model = MODELS[run.job.model]()
        self.wrapped = wrap(self.model, run.job.wrapper)
        if run.job.wrapper == "zero":
            self.optimizer = ZeroRedundancyOptimizer(self.model.parameters(), torch.optim.Adam, lr=RATE,
                                                     parameters_as_bucket_view=True)
        elif run.job.wrapper == "ddp":
            self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=RATE)
        else:
            self.optimizer = torch.optim.SGD(self.model.parameters(), lr=RATE, momentum=0.9)

    def backward(self, batch):
        loss = compute_loss(self.wrapped(batch), batch)
        loss.backward()
        return loss

    def step(self, batch):
        self.optimizer.zero_grad()
        loss = self.backward(batch)
        self.optimizer.step()
        return loss.item()


class AccumulatingTrainer(Trainer):
    def backward(self, batch):
        *parts, last = batch.chunk(MICROBATCHES["accumulate"])
        for part in parts:
            with nullcontext() if self.run.has("no_sync") else self.wrapped.no_sync():
                super().backward(part)
        return super().backward(last)


class ManualTrainer(Trainer):
    def backward(self, batch):
        loss = super().backward(batch)
        self.reduce_gradients([parameter.grad for parameter in self.model.parameters()])
        return loss

    def reduce_gradients(self, gradients):
        if self.run.has("per-tensor"):
            for gradient in gradients:
                dist.all_reduce(gradient)
            return

        flat = torch.cat([gradient.flatten() for gradient in gradients])
        dist.all_reduce(flat)
        for gradient, part in zip(gradients, flat.split([gradient.numel() for gradient in gradients])):
            gradient.copy_(part.view_as(gradient))


class PipelineTrainer:
    def __init__(self, run):
        self.first = run.rank == 0
        self.model = Transformer(run.share("stage", 3), first=self.first, last=not self.first)
        stage = PipelineStage(self.model, run.rank, RANKS, torch.device("cpu"))
        self.schedule = Schedule1F1B(stage, MICROBATCHES["pipeline"], loss_fn=compute_loss)
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=RATE)

    def step(self, batch):
        losses = []
        self.optimizer.zero_grad()
        if self.first:
            self.schedule.step(batch)
        else:
            self.schedule.step(target=batch, losses=losses)
        self.optimizer.step()
        return losses[-1].item() if losses else 0.0


class AdversarialTrainer:
    def __init__(self, run):
        self.model = Generator()
        self.generator = wrap(self.model, run.job.wrapper)
        self.discriminator = wrap(Discriminator(), run.job.wrapper)
        self.generator_optimizer = torch.optim.Adam(self.generator.parameters(), lr=RATE)
        self.discriminator_optimizer = torch.optim.Adam(self.discriminator.parameters(), lr=RATE)

    def step(self, real):
        fake = self.generator(torch.randn(len(real), 64))

        self.discriminator_optimizer.zero_grad()
        real_score, fake_score = self.discriminator(torch.cat([real, fake.detach()])).chunk(2)
        (F.softplus(-real_score) + F.softplus(fake_score)).mean().backward()
        self.discriminator_optimizer.step()

        self.generator_optimizer.zero_grad()
        loss = F.softplus(-self.discriminator(fake)).mean()
        loss.backward()
        self.generator_optimizer.step()
        return loss.item()


def make_trainer(run):
    if run.job.model == "gan":
        return AdversarialTrainer(run)
    trainers = {"accumulate": AccumulatingTrainer, "manual": ManualTrainer, "pipeline": PipelineTrainer}
    return trainers.get(run.job.wrapper, Trainer)(run)
