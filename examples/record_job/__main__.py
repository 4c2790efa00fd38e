"""Runs a small PyTorch job on CPUs with a fault planted in it, and records its profile.

    python examples/record_job -o job --fault metric --fault-ranks 1
    trace-analyze -o out job

The job runs twice: healthy, and then with the fault. The folder gets the second run's rankN.json.gz, and a
truth.json with what was planted and the step times of both runs, in nanoseconds. The ranks talk over Gloo on
the loopback interface only. It needs PyTorch (tried with 2.13), and an idle core for each rank for steady times.

With --hang the job hangs after its steps, and the folder gets the flight recorder's trace_rank_N in place of profiles:

    python examples/record_job -o hung --ranks 4 --hang loader --fault-ranks 2
    trace-analyze -o out hung
"""

import argparse
import json
import multiprocessing
import multiprocessing.connection
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from faults import FAULTS
from hangs import HANGS, hang_rank
from job import MODELS, PARALLELISMS, Job
from training import record_rank

FORK = multiprocessing.get_context("fork")


def positive_int(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def rank_list(text: str) -> list[int]:
    return sorted({int(rank) for rank in text.split(",")})


def make_parser() -> argparse.ArgumentParser:
    faults = "\n".join(f"  {name:12}{fault.planted}" for name, fault in FAULTS.items())
    hangs = "\n".join(f"  {name:12}{planted}" for name, (planted, _) in HANGS.items())
    parser = argparse.ArgumentParser(prog="record_job", description=__doc__,
                                     epilog=f"faults:\n{faults}\n\nhangs:\n{hangs}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add("--parallelism", choices=PARALLELISMS, default="ddp")
    add("--model", choices=MODELS, default="mlp")
    add("--ranks", type=positive_int, default=2)
    add("--steps", type=positive_int, default=6, help="steps to record (default 6)")
    add("--layers", type=positive_int, default=2, help="of the model, or of each pipeline stage (default 2)")
    add("--length", type=positive_int, default=64, help="tokens in a sequence (default 64)")
    add("--seed", type=int, default=1)
    add("--worker", action="store_true", help="load the data in a worker process")
    add("--fault", choices=FAULTS, default="none")
    add("--hang", choices=HANGS, help="hang on the --fault-ranks, and write the flight recorder's dumps")
    add("--strength", type=float, default=1.0, help="about how much of a healthy step it adds (default 1.0)")

    where = parser.add_mutually_exclusive_group()
    where.add_argument("--fault-ranks", type=rank_list, default=[0], metavar="LIST", help="such as 1,3 (default 0)")
    where.add_argument("--rotating", action="store_true", help="the fault is on another rank in each step")
    return parser


def find_misuse(job: Job) -> str | None:
    fault = FAULTS[job.fault]
    if job.output.exists() and (not job.output.is_dir() or any(job.output.iterdir())):
        return f"{job.output} is not an empty folder"
    if job.ranks < 2:
        return "a job needs two ranks or more"
    if not 0 < job.strength <= 10:
        return "--strength must be above 0 and at most 10"
    if not set(job.fault_ranks) < set(range(job.ranks)):
        return f"--fault-ranks must be among 0 to {job.ranks - 1}, and leave one of them healthy"
    if job.parallelism not in fault.parallelisms:
        return f"--fault {job.fault} needs --parallelism {' or '.join(fault.parallelisms)}"
    if job.rotating and not fault.can_rotate:
        return f"--fault {job.fault} cannot rotate"
    if job.fault == "dataset" and job.worker:
        return "a worker would hide --fault dataset; use --fault storage"
    if job.hang and (job.fault != "none" or job.rotating or job.worker or job.parallelism != "ddp"):
        return "--hang needs --parallelism ddp, and cannot go with --fault, --rotating or --worker"
    if job.hang == "barrier" and 2 * len(job.fault_ranks) >= job.ranks:
        return "--hang barrier needs most of the --ranks to be healthy"
    return None


def assign_cores(ranks: int) -> list[int]:
    """Gives each rank's core. If there are too few, all ranks share alike, so that none is slower by it."""
    cores = sorted(os.sched_getaffinity(0))
    used = max(count for count in range(1, len(cores) + 1) if ranks % count == 0)
    if used < ranks:
        print(f"record_job: {ranks // used} ranks share each core, so the times will be noisy", file=sys.stderr)
    return [cores[rank % used] for rank in range(ranks)]


def run_ranks(job: Job, cores: list[int], run_rank: Callable[..., None], shared: object) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        running = [FORK.Process(target=run_rank, args=(job, rank, core, Path(scratch), shared))
                   for rank, core in enumerate(cores)]
        for process in running:
            process.start()

        while running:
            multiprocessing.connection.wait([process.sentinel for process in running])
            failed = any(process.exitcode for process in running)
            running = [process for process in running if process.exitcode != 0]
            if failed:
                for process in running:
                    process.kill()
                sys.exit("record_job: a rank failed")


def describe(job: Job, cores: list[int], healthy: list[int], faulty: list[int]) -> dict[str, object]:
    fault = FAULTS[job.fault]
    ranks = job.fault_ranks if fault.cause and not job.rotating else []
    truth: dict[str, object] = {
        "job": f"{job.parallelism}, {job.ranks} ranks, {job.model}",
        "planted": fault.planted,
        "cause": fault.cause,
        "ranks": ranks,
        "rotating": job.rotating,
        "function": fault.function,
        "step": round(statistics.mean(faulty)),
        "step_without": round(statistics.mean(healthy)),
        "spread": max(faulty) - min(faulty),
        "cores": len(set(cores)),
    }

    if job.fault == "neighbour":
        crowded = {cores[rank] for rank in ranks}
        truth["also_slowed"] = [rank for rank, core in enumerate(cores) if core in crowded and rank not in ranks]
    return truth


def record_profiles(job: Job) -> dict[str, object]:
    cores = assign_cores(job.ranks)
    results = FORK.SimpleQueue()
    run_ranks(job, cores, record_rank, results)
    return describe(job, cores, *results.get())


def record_hang(job: Job) -> dict[str, object]:
    run_ranks(job, assign_cores(job.ranks), hang_rank, FORK.Barrier(job.ranks))
    planted, how = HANGS[job.hang]
    return {"planted": planted, "cause": "hang", "how": how, "ranks": job.fault_ranks}


def main() -> None:
    parser = make_parser()
    job = Job(**vars(parser.parse_args()))
    if misuse := find_misuse(job):
        parser.error(misuse)

    job.output.mkdir(parents=True, exist_ok=True)
    truth = json.dumps(record_hang(job) if job.hang else record_profiles(job))
    (job.output / "truth.json").write_text(truth + "\n")
    print(truth)


if __name__ == "__main__":
    main()
