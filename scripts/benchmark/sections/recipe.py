"""The time to 99.0% on MNIST's test set: all of mnist-fast, from launch to exit.

The peer is mnist-cnn's 15 epochs in tf.keras, worked out from one of its steady epochs. That leaves
out its start and its validation, in its favour. The workload fails if any of five seeds misses.
"""

from dataclasses import replace

from benchmark.context import REPO, Context
from benchmark.pairs import Comparison, Sample
from benchmark.sections import Workload
from benchmark.sections.training import MNIST_ROWS, TRAININGS, time_peer

SEEDS = range(1, 6)
KERAS_EPOCHS, KERAS_ROWS = 15, 54_000


def train_and_gate(context: Context, seed: int) -> Sample:
    process = context.cnet(
        *("train", REPO / "specs/mnist-fast.yaml", "--json", "--seed", str(seed)),
        *("--data-dir", context.mnist(), "--log-dir", context.scratch / "logs"),
    )
    scores = context.cnet("eval", process.json()["run_dir"], "--json", "--min", "accuracy=0.99")
    return replace(process.sample, version=f"seed {seed}: {scores.json()['accuracy']:.2%}")


def recipe(context: Context) -> list[Comparison]:
    """The seeds are run around the peer's one turn, and each is held against it."""
    cnn = TRAININGS["cnn-b128"].spec_with_data(context)
    ours = [train_and_gate(context, seed) for seed in SEEDS[:2]]
    peers = [time_peer(context, name, cnn) for name in context.chosen(["keras"])]
    ours += [train_and_gate(context, seed) for seed in SEEDS[2:]]
    scale = KERAS_EPOCHS * KERAS_ROWS / MNIST_ROWS
    theirs = [replace(epoch, seconds=epoch.seconds * scale) for epoch in peers for _ in SEEDS]
    return [Comparison("mnist-fast", "keras" if theirs else None, ours, theirs)]


WORKLOADS: dict[str, Workload] = {"mnist-fast": recipe}
