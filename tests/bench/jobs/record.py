"""Records the jobs of catalog.py on two cores, each with its fault and with the fix.

usage: python record.py FOLDER [NAME...]

FOLDER/NAME gets rankN.json.gz of the run with the fault, and truth.json with the label and both runs' steps in
nanoseconds. A job that is there already is left alone, and one whose times cannot be trusted is not kept.
The timed steps run at the highest priority, where that is permitted. The ranks talk over Gloo on the loopback interface only.
"""

import gc
import gzip
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import torch
import torch._inductor.config  # The profiler would import this in each rank.
import torch.distributed as dist
from callbacks import Callbacks
from catalog import FAULTS, JOBS, PERIOD, RANKS, ROTATING, Run
from data import make_batches
from torch.profiler import ProfilerActivity, profile, schedule
from trainers import MICROBATCHES, make_trainer

WARM_UP = 3  # steps
STEPS = 8
HEALTHY_STEP = 55e6  # ns; batches are sized for this
FAULT_COST = 0.7  # of a healthy step; faults are sized for this
MIN_SHARE, MAX_SHARE = 0.25, 0.65  # of the faulty step, that the fault may cost
MAX_UNEVENNESS = 0.11  # the steps' mean distance from their median; above it the machine was disturbed
MAX_DRIFT = 0.1  # between the runs with the fix before and after; above it the machine's speed changed
ATTEMPTS = 5


def set_niceness(niceness):
    """Linux keeps a niceness for each thread, and Gloo's threads need it too."""
    for thread in os.listdir("/proc/self/task"):
        with suppress(PermissionError, ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, int(thread), niceness)


@contextmanager
def high_priority():
    usual = os.nice(0)
    dist.barrier()
    set_niceness(-20)
    try:
        yield
    finally:
        set_niceness(usual)


@contextmanager
def neighbour():
    """Keeps a busy process on this core. It also ends if the rank is killed."""
    with subprocess.Popen(["nice", "-n", "1", "sh", "-c", f"while kill -0 {os.getpid()}; do :; done"]) as process:
        try:
            yield
        finally:
            process.kill()


def train_step(trainer, batches, callbacks):
    callbacks.before_step()
    loss = trainer.step(next(batches))
    callbacks.after_step(loss)


def train(run, steps, profiler=None):
    """Returns the times of rank 0's steps after the warm-up, on every rank."""
    torch.manual_seed(1)
    trainer = make_trainer(run)
    if run.job.wrapper not in ("tensor", "pipeline"):
        torch.manual_seed(2 + run.rank)
    batches = make_batches(run)
    times = []

    with closing(Callbacks(run, trainer.model)) as callbacks, profiler or nullcontext():
        gc.collect()
        with high_priority(), neighbour() if run.has("neighbour") else nullcontext():
            for run.step in range(WARM_UP + steps):
                if profiler and run.step:
                    profiler.step()
                start = time.perf_counter_ns()
                train_step(trainer, batches, callbacks)
                times.append(time.perf_counter_ns() - start)

    dist.broadcast_object_list(times)
    return times[WARM_UP:]


def train_profiled(run):
    profiler = profile(activities=[ProfilerActivity.CPU], with_stack=True, record_shapes=True,
                       schedule=schedule(wait=WARM_UP - 1, warmup=1, active=STEPS, repeat=1))
    return profiler, train(replace(run), STEPS, profiler)


def export(profiler, path):
    profiler.export_chrome_trace(str(path))
    return path.read_bytes()


def fit_batch(run):
    unit = MICROBATCHES.get(run.job.wrapper, 1)
    step = min(train(replace(run, fixed=True), 2))
    return unit * max(1, round(run.batch * HEALTHY_STEP / step / unit))


def usual_step(job, times):
    return statistics.mean(times) if job.periodic or job.where == ROTATING else statistics.median(times)


def unevenness(job, faulty, fixed):
    """The worse of the two runs. Steps in which a fault has its turn are held only against each other."""
    period = PERIOD if job.periodic else RANKS if job.where == ROTATING else 1
    turns = [duration for step, duration in enumerate(faulty, WARM_UP) if step % period == 0]
    others = [duration for step, duration in enumerate(faulty, WARM_UP) if step % period]

    def distance(times):
        return sum(abs(duration - statistics.median(times)) for duration in times)

    return max(distance(fixed) / sum(fixed), (distance(turns) + distance(others)) / sum(faulty))


def measure(run):
    """Returns the trace, and the steps with the fault and without, of the first even attempt or else the most even."""
    # The runs with the fix are profiled too, because the profiler itself lengthens a step.
    _, after = train_profiled(replace(run, fixed=True))
    attempts = []
    for _ in range(ATTEMPTS):
        before = after
        profiler, faulty = train_profiled(run)
        trace = export(profiler, run.scratch / f"rank{run.rank}.json")
        _, after = train_profiled(replace(run, fixed=True))
        if abs(statistics.median(after) / statistics.median(before) - 1) > MAX_DRIFT:
            continue

        fixed = before + after
        step, without = usual_step(run.job, faulty), usual_step(run.job, fixed)
        if run.job.fault == "ok" or MIN_SHARE <= 1 - without / step <= MAX_SHARE:
            attempts.append((trace, faulty, fixed))
            if unevenness(run.job, faulty, fixed) <= MAX_UNEVENNESS:
                break
        elif run.size:
            run.size = max(1, round(run.size * FAULT_COST / max(step / without - 1, FAULT_COST / 4)))

    if not attempts:
        sys.exit(f"{run.job.name}: the machine's speed drifted, or the fault's cost was out of range, in every attempt")
    return min(attempts, key=lambda attempt: unevenness(run.job, *attempt[1:]))


def describe(job, faulty, fixed):
    fault = FAULTS[job.fault]
    return {
        "job": f"{job.model}, {job.wrapper}, {RANKS} ranks",
        "planted": fault.planted + (" in every fourth step (steps are means)" if job.periodic else ""),
        "cause": fault.cause,
        "ranks": [job.where] if isinstance(job.where, int) else [],
        "rotating": job.where == ROTATING,
        "function": fault.function,
        "step": round(usual_step(job, faulty)),
        "step_without": round(usual_step(job, fixed)),
        "spread": max(fixed) - min(fixed),
        "unevenness": round(unevenness(job, faulty, fixed), 3),
    }


def record_rank(job, rank, core, scratch):
    os.sched_setaffinity(0, {core})
    torch.set_num_threads(1)
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    store = dist.FileStore(str(scratch / "store"), RANKS)
    dist.init_process_group("gloo", store=store, rank=rank, world_size=RANKS, timeout=timedelta(seconds=30))

    run = Run(job, rank, scratch, batch=16, size=FAULTS[job.fault].size, fixed=False)
    run.batch = fit_batch(run)
    trace, faulty, fixed = measure(run)

    (scratch / "job" / f"rank{rank}.json.gz").write_bytes(gzip.compress(trace, compresslevel=1))
    if rank == 0:
        (scratch / "job" / "truth.json").write_text(json.dumps(describe(job, faulty, fixed)) + "\n")


def record(job, cores, folder):
    """Returns whether it worked. The job's folder appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as name:
        scratch = Path(name)
        (scratch / "job").mkdir()
        ranks = [multiprocessing.get_context("fork").Process(target=record_rank, args=(job, rank, core, scratch))
                 for rank, core in enumerate(cores)]
        for process in ranks:
            process.start()
        for process in ranks:
            process.join()

        if any(process.exitcode for process in ranks):
            return False
        (scratch / "job").rename(folder / job.name)
        return True


def main():
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    jobs = {job.name: job for job in JOBS}
    folder, names = Path(sys.argv[1]).resolve(), sys.argv[2:] or list(jobs)
    if unknown := [name for name in names if name not in jobs]:
        sys.exit(f"record.py: no job is named {unknown[0]}; there are {', '.join(jobs)}")
    cores = sorted(os.sched_getaffinity(0))[:RANKS]
    if len(cores) < RANKS:
        sys.exit(f"record.py: it needs {RANKS} cores")

    folder.mkdir(parents=True, exist_ok=True)
    gc.freeze()  # A collection then walks only the job's own objects, and not PyTorch's.
    failed = [name for name in names if not (folder / name).exists() and not record(jobs[name], cores, folder)]
    if failed:
        sys.exit(f"record.py: not recorded: {', '.join(failed)}; run it again for those")


if __name__ == "__main__":
    main()
