"""The jobs, each with what the verdict should say of it. The labels follow from what is planted, never from a verdict."""

from dataclasses import dataclass
from pathlib import Path

RANKS = 2
ALL = "all"
ROTATING = "rotating"
PERIOD = 4  # steps between two turns of a periodic fault
SKEW = 2 / 3  # uneven work is this much above the mean on one rank, and below it on the other


@dataclass(frozen=True)
class Fault:
    planted: str
    cause: str | None
    function: str | None = None
    size: int = 0  # a first guess, in the fault's own unit; 0 if it has no size to adjust


FAULTS = {
    "ok": Fault("healthy", None),
    "validation": Fault("a validation pass follows the step", "load_imbalance", "validate", 16),
    "ema": Fault("moving averages of the weights are kept", "load_imbalance", "update_ema", 40),
    "norms": Fault("norms of gradients are computed", "load_imbalance", "gradient_norms", 10),
    "forward-hook": Fault("a forward hook sorts activations", "load_imbalance", "record_quantiles", 200_000),
    "gradient-hook": Fault("a gradient hook looks for outliers", "load_imbalance", "find_outliers", 200_000),
    "json": Fault("predictions are logged as JSON", "slow_dispatch", "log_predictions", 50_000),
    "pickle": Fault("a history of samples is pickled", "slow_dispatch", "dump_history", 100_000),
    "thread": Fault("a background thread holds the GIL", "slow_dispatch", "index_corpus", 400_000),
    "gc": Fault("gc.collect() walks many live objects", "slow_dispatch", "free_memory", 300_000),
    "subprocess": Fault("a program is run for a checksum", "slow_dispatch", "checksum_artifacts", 10_000_000),
    "checkpoint": Fault("a checkpoint is written", "slow_dispatch", "save_snapshot", 20),
    "collate": Fault("the collate function hashes features in Python", "slow_data", "collate_requests", 400_000),
    "augment": Fault("images are blurred at a high resolution", "slow_data", "augment", 20),
    "storage": Fault("reads wait for storage", "slow_data", "fetch_shard", 35_000),
    "lengths": Fault("sequence lengths are uneven", "load_imbalance"),
    "batches": Fault("batch sizes are uneven", "load_imbalance"),
    "stage": Fault("a stage holds five of the six layers", "load_imbalance"),
    "no_sync": Fault("gradient accumulation lacks no_sync", "exposed_communication"),
    "per-tensor": Fault("one all_reduce for each tensor", "exposed_communication", "reduce_gradients"),
    "neighbour": Fault("another process shares the core", "slow_compute"),
}


@dataclass(frozen=True)
class Job:
    model: str
    wrapper: str
    fault: str = "ok"
    where: int | str = ALL  # a rank, ALL or ROTATING
    periodic: bool = False
    extras: tuple[str, ...] = ()  # harmless: heartbeat, prefetch, progress, barrier, metrics

    @property
    def name(self):
        return f"{self.fault}-{self.model}-{self.wrapper}"


JOBS = [
    Job("resnet", "ddp", "validation", 0),
    Job("unet", "ddp", "ema", 0),
    Job("lstm", "ddp", "json", 0, extras=("metrics",)),
    Job("gan", "ddp", "pickle", 0, periodic=True),
    Job("towers", "ddp", "collate", 1),
    Job("resnet", "ddp", "augment", ALL),
    Job("unet", "ddp", extras=("heartbeat", "progress")),
    Job("resnet", "zero", extras=("prefetch", "progress")),
    Job("unet", "ddp", "storage", ROTATING),
    Job("transformer", "fsdp", "storage", 0),
    Job("towers", "zero", "norms", 1),
    Job("moe", "ddp", "forward-hook", 0, extras=("barrier",)),
    Job("gan", "ddp", "gradient-hook", 1),
    Job("lstm", "manual", "thread", 0),
    Job("transformer", "fsdp", extras=("prefetch",)),
    Job("transformer", "tensor", extras=("heartbeat",)),
    Job("transformer", "fsdp", "gc", ROTATING),
    Job("transformer", "tensor", "gc", 1),
    Job("transformer", "tensor", "subprocess", 1),
    Job("towers", "zero", "checkpoint", 0, periodic=True, extras=("barrier",)),
    Job("transformer", "ddp", "lengths", 1, extras=("progress",)),
    Job("lstm", "ddp", "lengths", ROTATING),
    Job("moe", "ddp", extras=("metrics", "progress")),
    Job("gan", "ddp", extras=("barrier", "heartbeat")),
    Job("transformer", "pipeline", "stage", 0),
    Job("unet", "ddp", "batches", 1, extras=("metrics",)),
    Job("towers", "accumulate", "no_sync"),
    Job("resnet", "manual", "per-tensor"),
    Job("moe", "ddp", "neighbour", 0),
    Job("transformer", "pipeline", "json", 1),
    Job("lstm", "accumulate", extras=("heartbeat",)),
    Job("towers", "manual", extras=("metrics", "progress")),
    Job("lstm", "zero", "checkpoint", ALL, periodic=True),
    Job("resnet", "ddp", "neighbour", 1),
]


@dataclass
class Run:
    """One rank's run of a job, with the fault or with its fix."""

    job: Job
    rank: int
    scratch: Path
    batch: int
    size: int  # of the fault
    fixed: bool
    step: int = 0

    def planted(self, fault):
        return self.job.fault == fault and not self.fixed

    def has(self, fault):
        """Whether the fault is on this rank in this step."""
        if not self.planted(fault) or (self.job.periodic and self.step % PERIOD):
            return False
        if self.job.where == ROTATING:
            return self.step % RANKS == self.rank
        return self.job.where in (ALL, self.rank)

    def share(self, fault, mean):
        """This rank's part of work that the fault makes uneven. The sum over the ranks stays the same."""
        if not self.planted(fault):
            return mean
        excess = round(mean * SKEW)
        return mean + excess if self.has(fault) else mean - excess
