"""What to run: the command line's options."""

from dataclasses import dataclass
from pathlib import Path

PARALLELISMS = ("ddp", "fsdp", "tensor", "pipeline")
MODELS = ("mlp", "conv", "transformer")

BATCH = 8  # sequences in a rank's step
WARM_UP = 4  # steps before the recorded ones


@dataclass(frozen=True)
class Job:
    output: Path
    parallelism: str
    model: str
    ranks: int
    steps: int
    layers: int
    length: int
    seed: int
    worker: bool
    fault: str
    strength: float
    fault_ranks: list[int]
    rotating: bool
    hang: str | None = None

    def is_faulty(self, rank: int, step: int) -> bool:
        if self.rotating:
            return (step + self.seed) % self.ranks == rank
        return rank in self.fault_ranks
