"""The input pipelines."""

import queue
import threading
import time

import torch
from models.language import VOCABULARY
from torch.nn import functional as F
from torch.utils.data import DataLoader, IterableDataset

LENGTH = 30  # tokens in a sequence
SHARD = 1024  # samples


def fetch_shard(run, samples):
    if run.has("storage"):
        time.sleep(run.size / 1e6)
    start = run.step % 16
    return samples[start:start + run.share("batches", run.batch)]


def augment(run, images):
    if run.has("augment"):
        large = F.interpolate(images[:4], scale_factor=4, mode="bilinear")
        for _ in range(run.size):
            large = F.avg_pool2d(large, 3, 1, 1)
        images = torch.cat([F.avg_pool2d(large, 4), images[4:]])
    return images.flip(3)


class Images(IterableDataset):
    def __init__(self, run):
        self.run = run
        self.samples = torch.rand(SHARD, 3, 32, 32)

    def __iter__(self):
        while True:
            yield augment(self.run, fetch_shard(self.run, self.samples))


class Sequences(IterableDataset):
    def __init__(self, run):
        self.run = run
        self.samples = torch.randint(VOCABULARY, (SHARD, 2 * LENGTH))

    def __iter__(self):
        while True:
            yield fetch_shard(self.run, self.samples)[:, :self.run.share("lengths", LENGTH)]

    def collate_requests(self, ids):
        bucket = 0
        if self.run.has("collate"):
            for feature in range(self.run.size):
                bucket = (bucket * 31 + feature) % 1_000_003
        return (ids + bucket) % VOCABULARY


class Prefetcher:
    """Loads batches ahead in a thread."""

    def __init__(self, batches):
        self.ready = queue.Queue(2)
        threading.Thread(target=self.fill, args=(batches,), daemon=True).start()

    def fill(self, batches):
        for batch in batches:
            self.ready.put(batch)

    def __next__(self):
        return self.ready.get()


def make_batches(run):
    if run.job.model in ("resnet", "unet", "gan"):
        loader = DataLoader(Images(run), batch_size=None)
    else:
        dataset = Sequences(run)
        loader = DataLoader(dataset, batch_size=None, collate_fn=dataset.collate_requests)
    return Prefetcher(loader) if "prefetch" in run.job.extras else iter(loader)
