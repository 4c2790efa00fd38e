"""What a training script does besides training."""

import gc
import json
import pickle
import queue
import random
import subprocess
import threading

import torch
import torch.distributed as dist


@torch.no_grad()
def validate(model, samples):
    model.eval()
    confidence = model(samples).softmax(-1).amax(-1).mean().item()
    model.train()
    return confidence


@torch.no_grad()
def update_ema(averages, model):
    weights = torch.nn.utils.parameters_to_vector(model.parameters())
    for number, average in enumerate(averages):
        decay = 1 - 1 / (10 + number)
        average.copy_(decay * average + (1 - decay) * weights)


def gradient_norms(model, orders):
    gradients = torch.cat([parameter.grad.flatten() for parameter in model.parameters()])
    return [gradients.norm(2.5 + order / orders).item() for order in range(orders)]


def log_predictions(path, predictions):
    with open(path, "w") as log:
        log.write(json.dumps({"predictions": predictions}))


def dump_history(path, history):
    with open(path, "wb") as file:
        pickle.dump(history, file)


def free_memory():
    gc.collect()


def checksum_artifacts(path):
    return subprocess.run(["md5sum", path], capture_output=True, check=True).stdout


def save_snapshot(path, state):
    torch.save(state, path)


def gather_metrics(loss):
    metrics = [None] * dist.get_world_size()
    dist.all_gather_object(metrics, {"loss": loss})
    return metrics


def show_progress(path, step, loss):
    with open(path, "a") as log:
        print(f"step {step}: loss {loss:.4f}", file=log)


class Callbacks:
    def __init__(self, run, model):
        self.run, self.model = run, model
        self.path = run.scratch / f"output{run.rank}"
        self.state = self.make_state()
        self.documents = queue.Queue()
        self.stopped = threading.Event()

        if run.has("forward-hook"):
            model.head.register_forward_hook(self.record_quantiles)
        if run.has("gradient-hook"):
            next(model.parameters()).register_hook(self.find_outliers)
        if run.has("thread"):
            threading.Thread(target=self.index_corpus, daemon=True).start()
        if "heartbeat" in run.job.extras and run.rank == 0:
            threading.Thread(target=self.heartbeat, daemon=True).start()

    def make_state(self):
        """Returns what the fault works on. The run with the fix holds it too, so that the heaps are alike."""
        size = self.run.size
        match self.run.job.fault:
            case "validation":
                return torch.rand(size, 3, 32, 32)
            case "ema" | "checkpoint":
                return [torch.nn.utils.parameters_to_vector(self.model.parameters()).detach() for _ in range(size)]
            case "forward-hook" | "gradient-hook":
                return torch.rand(size)
            case "json":
                return [random.random() for _ in range(size)]
            case "pickle" | "gc":
                return [[number, str(number)] for number in range(size)]
            case "subprocess":
                self.path.write_bytes(bytes(size))
        return None

    def record_quantiles(self, _module, _inputs, output):
        self.quantiles = torch.cat([self.state, output.detach()[0, 0]]).sort().values[::1000]

    def find_outliers(self, gradient):
        self.outliers = torch.cat([self.state, gradient[0].abs()]).argsort()[-10:]

    def index_corpus(self):
        while length := self.documents.get():
            digest = 0
            for position in range(length):
                digest = (digest * 33 + position) % 1_000_003

    def heartbeat(self):
        while not self.stopped.wait(0.1):
            (self.run.scratch / "alive").touch()

    def before_step(self):
        if self.run.has("thread"):
            self.documents.put(self.run.size)

    def after_step(self, loss):
        run = self.run
        match run.job.fault if run.has(run.job.fault) else None:
            case "validation":
                validate(self.model, self.state)
            case "ema":
                update_ema(self.state, self.model)
            case "norms":
                gradient_norms(self.model, run.size)
            case "json":
                log_predictions(self.path, self.state)
            case "pickle":
                dump_history(self.path, self.state)
            case "gc":
                free_memory()
            case "subprocess":
                checksum_artifacts(self.path)
            case "checkpoint":
                save_snapshot(self.path, self.state)

        if "metrics" in run.job.extras:
            gather_metrics(loss)
        if "progress" in run.job.extras and run.rank == 0:
            show_progress(run.scratch / "progress", run.step, loss)
        if "barrier" in run.job.extras:
            dist.barrier()

    def close(self):
        self.stopped.set()
        self.documents.put(0)
