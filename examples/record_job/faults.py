"""The faults. All ranks run the same code; a fault only gives some of them a heavier Load."""

import gc
import math
import multiprocessing
import os
import time
import timeit
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import torch
from job import BATCH, PARALLELISMS, Job

CHECKPOINT_EVERY = 3  # steps
NICE_RATIO = 1.25  # one level of niceness divides a process's share of a core by this


@dataclass(frozen=True)
class Fault:
    planted: str
    cause: str | None  # what the verdict should say
    function: str | None = None  # and where
    can_rotate: bool = False
    parallelisms: tuple[str, ...] = PARALLELISMS


FAULTS = {
    "none": Fault("healthy", None),
    "dataset": Fault("__getitem__ unpacks far larger records", "slow_data", "__getitem__", can_rotate=True),
    "storage": Fault("__getitem__ waits for storage in a worker process", "slow_data", "next_batch"),
    "metric": Fault("a metric is worked out over a long history", "slow_dispatch", "update_metric", can_rotate=True),
    "gc": Fault("gc.collect() walks many live objects", "slow_dispatch", "tidy_up", can_rotate=True),
    "checkpoint": Fault("a checkpoint is written in every third step", "slow_dispatch", "write_checkpoint"),
    "sequences": Fault("longer sequences", "load_imbalance", can_rotate=True, parallelisms=("ddp", "fsdp")),
    "stage": Fault("a pipeline stage holds more layers", "load_imbalance", parallelisms=("pipeline",)),
    "neighbour": Fault("another process shares the core", "slow_compute"),
}


def pack_record(size: int) -> bytes:
    """A record of about `size` bytes that compresses as badly as text does."""
    return zlib.compress(os.urandom(size // 2).hex().encode(), level=1)


@dataclass
class Load:
    """How much a rank has to do in a step. The defaults are healthy."""

    length: int
    layers: int
    record: bytes = pack_record(4096)
    storage_wait: float = 0.0  # seconds for each record
    history: list[float] = field(default_factory=lambda: [1.0] * 100)
    live_objects: list[list[int]] = field(default_factory=list)
    checkpoint: torch.Tensor | None = None
    neighbours: float = 0.0  # the CPU time that others get on the core, for each second of the rank's


def update_metric(history: list[float], loss: float) -> float:
    average = loss
    for value in history:
        average = 0.99 * average + 0.01 * value
    return average


def tidy_up(load: Load) -> None:
    # A healthy rank collects only the youngest generation.
    gc.collect(2 if load.live_objects else 0)


def write_checkpoint(state: torch.Tensor, path: Path) -> None:
    torch.save(state, path)


def times_to_fill(seconds: float, work: Callable[[], object]) -> float:
    return seconds / min(timeit.repeat(work, number=1, repeat=3, timer=time.thread_time))


def make_faulty_load(job: Job, step_seconds: float, checkpoint_path: Path) -> Load:
    """Sizes the job's fault on this machine, by timing a sample of it, to add job.strength of a step."""
    load = Load(job.length, job.layers)
    extra = job.strength * step_seconds
    sample = 200_000

    match job.fault:
        case "dataset":
            record = pack_record(sample)
            load.record = pack_record(round(sample * times_to_fill(extra / BATCH, lambda: zlib.decompress(record))))
        case "storage":
            # A worker reads ahead, so only what passes a whole step is felt.
            load.storage_wait = (step_seconds + extra) / BATCH
        case "metric":
            history = [1.0] * sample
            load.history = [1.0] * round(sample * times_to_fill(extra, lambda: update_metric(history, 1.0)))
        case "gc":
            gc.freeze()  # Only the objects made from here on are walked.
            load.live_objects = [[i] for i in range(sample)]
            load.live_objects = [[i] for i in range(round(sample * times_to_fill(extra, gc.collect)))]
        case "checkpoint":
            state = torch.rand(10 * sample)
            times = times_to_fill(extra * CHECKPOINT_EVERY, lambda: write_checkpoint(state, checkpoint_path))
            load.checkpoint = torch.rand(round(len(state) * times))
        case "sequences":
            load.length = math.ceil(job.length * (1 + job.strength))
        case "stage":
            load.layers = math.ceil(job.layers * (1 + job.strength))
        case "neighbour":
            load.neighbours = job.strength
    return load


def spin(share: float, rank_pid: int) -> None:
    # OpenMP's runtime gives a forked process all cores back.
    os.sched_setaffinity(0, os.sched_getaffinity(rank_pid))
    os.nice(round(-math.log(share, NICE_RATIO)))
    while os.getppid() == rank_pid:
        pass


@contextmanager
def noisy_neighbours(total_share: float) -> Iterator[None]:
    """Keeps busy processes on the caller's core. They also end if the caller is killed."""
    count = math.ceil(total_share)
    context = multiprocessing.get_context("fork")
    processes = [context.Process(target=spin, args=(total_share / count, os.getpid())) for _ in range(count)]
    for process in processes:
        process.start()

    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.join()
