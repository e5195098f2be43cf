"""Seconds for an epoch of training: the same rows for everyone, and cnet's usual logs on."""

import random
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from benchmark.context import REPO, Context
from benchmark.flops import training_flops
from benchmark.pairs import Comparison, Finished, Sample, compare
from benchmark.sections import Workload

EPOCHS = 3
MNIST_ROWS, FRAMES = 60_000, 2048

# Name: the requirements, the module in peers/, and its further arguments.
PEERS = {
    "keras": ("tf", "keras_peer"),
    "keras-xla": ("tf", "keras_peer", "--xla"),
    "torch": ("torch", "torch_peer"),
    "jax": ("jax", "jax_peer"),
}


def mnist(context: Context) -> tuple[Path, Path]:
    folder = context.mnist()
    return folder / "train-images-idx3-ubyte.gz", folder / "train-labels-idx1-ubyte.gz"


def random_frames(context: Context) -> tuple[Path, Path]:
    """2,048 camera frames of noise, with an angle for each."""
    frames, angles = context.scratch / "frames.idx", context.scratch / "angles.idx"
    rows, noise = FRAMES, random.Random(0)
    with frames.open("wb") as file:
        file.write(struct.pack(">4B4I", 0, 0, 8, 4, rows, 66, 200, 3))
        file.writelines(noise.randbytes(66 * 200 * 3) for _ in range(rows))
    values = (noise.random() for _ in range(rows))
    angles.write_bytes(struct.pack(f">4BI{rows}f", 0, 0, 13, 1, rows, *values))
    return frames, angles


@dataclass(frozen=True)
class Training:
    model: str  # As the peers know it.
    spec: str
    batch: int
    data: Callable[[Context], tuple[Path, Path]]
    peers: tuple[str, ...]
    overrides: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.model}-b{self.batch}"


TRAININGS = [
    Training("mlp", "mnist-mlp", 32, mnist, ("jax", "torch", "keras-xla", "keras")),
    Training("mlp", "mnist-mlp", 256, mnist, ("jax", "torch", "keras-xla", "keras")),
    Training("cnn", "mnist-cnn", 128, mnist, ("torch", "keras")),
    Training(
        "pilot", "steering", 64, random_frames, ("torch", "keras"), ("loss=mse", "optimizer=Adam")
    ),
]


def steady_epoch(epochs: list[float], process: Finished, version: str = "") -> Sample:
    """The first epoch holds the peers' compilation, so nobody's counts."""
    return Sample(median(epochs[1:]), process.sample.peak_mb, version)


def time_cnet(context: Context, training: Training, x: Path, y: Path) -> Sample:
    overrides = [
        f"data={{train: {{x: {x.name}, y: {y.name}}}, validation_split: 0}}",
        f"fit.batch_size={training.batch}",
        "callbacks=[]",  # They watch validation scores, and nobody validates here.
        *training.overrides,
    ]
    process = context.cnet(
        *("train", REPO / f"specs/{training.spec}.yaml", "--json", "--epochs", str(EPOCHS)),
        *("--data-dir", x.parent, "--log-dir", context.scratch / "logs"),
        *(word for override in overrides for word in ("--set", override)),
    )
    return steady_epoch(process.json()["history"]["seconds"], process)


def time_peer(context: Context, training: Training, peer: str, x: Path, y: Path) -> Sample:
    requirements, module, *options = PEERS[peer]
    process = context.peer(
        requirements, module, training.model, str(training.batch), str(EPOCHS), x, y, *options
    )
    result = process.json()
    return steady_epoch(result["seconds"], process, result["version"])


def measure(training: Training, context: Context) -> list[Comparison]:
    x, y = training.data(context)
    ours = partial(time_cnet, context, training, x, y)
    peers = {
        peer: partial(time_peer, context, training, peer, x, y)
        for peer in context.chosen(training.peers)
    }
    comparisons = compare(training.name, ours, peers, context.rounds)
    flops = training_flops(context, REPO / f"specs/{training.spec}.yaml")
    for comparison in comparisons:
        comparison.flops = flops * (FRAMES if training.data is random_frames else MNIST_ROWS)
    return comparisons


WORKLOADS: dict[str, Workload] = {each.name: partial(measure, each) for each in TRAININGS}
