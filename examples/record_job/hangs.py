"""One rank of a job that hangs, with a watchdog that writes the flight recorder's dump."""

import os
import threading
import time
from multiprocessing.synchronize import Barrier
from pathlib import Path

import torch
import torch.distributed as dist
from faults import Load
from job import Job
from training import Trainer, join_job

PATIENCE = 3.0  # seconds in one step, after which the job counts as hung
RING = 2000  # calls that the recorder keeps

HANGS = {
    "loader": ("the data loader never returns", "never_called"),
    "barrier": ("a barrier that the other ranks do not call", "other_call"),
}


def wait_for_batch() -> None:
    threading.Event().wait()


def save_checkpoint() -> None:
    dist.barrier()


def dump_and_exit(path: Path, all_dumped: Barrier) -> None:
    time.sleep(PATIENCE)
    path.write_bytes(torch._C._distributed_c10d._dump_fr_trace())

    # A rank that left early would end its peers' calls with an error.
    all_dumped.wait()
    os._exit(0)


def hang_rank(job: Job, rank: int, core: int, scratch: Path, all_dumped: Barrier) -> None:
    """Trains for job.steps, and hangs in the step after them."""
    os.environ["TORCH_FR_BUFFER_SIZE"] = str(RING)
    join_job(job, rank, core, scratch)

    trainer = Trainer(job, [Load(job.length, job.layers)] * (job.steps + 1), scratch / f"checkpoint{rank}")
    for step in range(job.steps):
        trainer.train(step)

    threading.Thread(target=dump_and_exit, args=(job.output / f"trace_rank_{rank}", all_dumped), daemon=True).start()
    if rank in job.fault_ranks:
        {"loader": wait_for_batch, "barrier": save_checkpoint}[job.hang]()
    trainer.train(job.steps)
    raise RuntimeError("the job did not hang")
