"""One rank: its data, its training loop, and the profiler around that."""

import os
import statistics
import time
import zlib
from collections.abc import Iterator
from datetime import timedelta
from multiprocessing.queues import SimpleQueue
from pathlib import Path

import torch
import torch.distributed as dist
from faults import CHECKPOINT_EVERY, Load, make_faulty_load, noisy_neighbours, tidy_up, update_metric, write_checkpoint
from job import BATCH, WARM_UP, Job
from models import TOKENS, build_model, run_stage, run_whole
from torch.profiler import ProfilerActivity, profile, schedule
from torch.utils.data import DataLoader, Dataset

READ_AHEAD = 3  # batches; a worker must not run out of records while steps are recorded


class Records(Dataset):
    def __init__(self, loads: list[Load]) -> None:
        self.loads = loads + loads[-1:] * READ_AHEAD

    def __len__(self) -> int:
        return len(self.loads) * BATCH

    def __getitem__(self, index: int) -> torch.Tensor:
        load = self.loads[index // BATCH]
        if load.storage_wait:
            time.sleep(load.storage_wait)

        zlib.decompress(load.record)
        return torch.randint(TOKENS, (load.length,))


class Trainer:
    def __init__(self, job: Job, loads: list[Load], checkpoint_path: Path) -> None:
        """`loads` holds one Load for each step."""
        torch.manual_seed(job.seed)
        self.loads = loads
        self.checkpoint_path = checkpoint_path
        self.model = build_model(job, loads[0].layers)
        self.run_model = run_stage if job.parallelism == "pipeline" else run_whole
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=0.01, momentum=0.9)

        if job.worker or job.fault == "storage":
            loader = DataLoader(Records(loads), BATCH, num_workers=1, multiprocessing_context="fork")
        else:
            loader = DataLoader(Records(loads), BATCH)
        self.batches: Iterator[torch.Tensor] = iter(loader)

    def next_batch(self) -> torch.Tensor:
        return next(self.batches)

    def train(self, step: int) -> None:
        load = self.loads[step]
        loss = self.run_model(self.model, self.next_batch())
        self.optimizer.step()
        self.optimizer.zero_grad()

        update_metric(load.history, loss)
        if load.checkpoint is not None and step % CHECKPOINT_EVERY == 1:
            write_checkpoint(load.checkpoint, self.checkpoint_path)
        tidy_up(load)


def run_profiled(job: Job, trainer: Trainer) -> tuple[profile, list[int]]:
    """Returns the profile, and the nanoseconds that each of its steps took."""
    steps = schedule(wait=WARM_UP - 1, warmup=1, active=job.steps, repeat=1)
    times = []

    with profile(activities=[ProfilerActivity.CPU], schedule=steps, with_stack=True, record_shapes=True) as profiler:
        for step in range(WARM_UP + job.steps):
            start = time.perf_counter_ns()
            trainer.train(step)
            times.append(time.perf_counter_ns() - start)
            profiler.step()

    return profiler, times[WARM_UP:]


def join_job(job: Job, rank: int, core: int, scratch: Path) -> None:
    os.sched_setaffinity(0, {core})
    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    store = dist.FileStore(str(scratch / "store"), job.ranks)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=job.ranks, timeout=timedelta(minutes=2))


def record_rank(job: Job, rank: int, core: int, scratch: Path, results: SimpleQueue) -> None:
    """Writes the rank's profile. Rank 0 also puts its step times, without the fault and with it, in `results`."""
    join_job(job, rank, core, scratch)

    # The healthy run is profiled too, because the profiler itself lengthens a step.
    steps = range(WARM_UP + job.steps)
    checkpoint_path = scratch / f"checkpoint{rank}"
    healthy = Load(job.length, job.layers)
    _, healthy_times = run_profiled(job, Trainer(job, [healthy for _ in steps], checkpoint_path))

    faulty = make_faulty_load(job, statistics.median(healthy_times) / 1e9, checkpoint_path)
    loads = [faulty if job.is_faulty(rank, step) else healthy for step in steps]
    dist.barrier()
    with noisy_neighbours(loads[0].neighbours):
        profiler, faulty_times = run_profiled(job, Trainer(job, loads, checkpoint_path))

    dist.barrier()
    profiler.export_chrome_trace(str(job.output / f"rank{rank}.json.gz"))
    dist.destroy_process_group()
    if rank == 0:
        results.put((healthy_times, faulty_times))
