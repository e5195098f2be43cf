"""Seconds from launching a process to the end of its first step on gzipped MNIST, with the MLP.

Everyone decompresses the whole training set. cnet also makes its run directory, and its moment is
the one in the first event that it logs for a batch.
"""

import struct
import time
from functools import partial
from pathlib import Path

from benchmark.context import REPO, Context
from benchmark.inputs import Spec
from benchmark.pairs import BenchError, Comparison, Sample, compare
from benchmark.sections import Workload
from benchmark.sections.training import TRAININGS, run_peer


def first_batch_time(folder: Path) -> float:
    with next(folder.glob("events.*")).open("rb") as file:
        while frame := file.read(12):
            event = file.read(struct.unpack_from("<Q", frame)[0] + 4)
            if b"batch_loss" in event:
                return float(struct.unpack_from("<d", event, 1)[0])  # Its first field, wall_time.
    raise BenchError(f"{folder} has no event for a batch")


def time_cnet(context: Context) -> Sample:
    arguments: list[str | Path] = ["train", REPO / "specs/mnist-mlp.yaml", "--epochs", "1"]
    arguments += ["--data-dir", context.mnist(), "--log-dir", context.scratch / "logs", "--json"]
    launched = time.time()
    process = context.cnet(*arguments, "--set", "logs.collections.steps={every: batch, log: loss}")
    done = first_batch_time(Path(process.json()["run_dir"], "steps"))
    return Sample(done - launched, process.sample.peak_mb)


def time_peer(context: Context, peer: str, spec: Spec) -> Sample:
    process = run_peer(context, peer, spec, "--one-step")
    # Counted back from its exit, since the peer may first have had to be installed.
    launched = time.time() - process.sample.seconds
    result = process.json()
    return Sample(result["done"] - launched, process.sample.peak_mb, result["version"])


def launch(context: Context) -> list[Comparison]:
    names = context.chosen(["jax", "torch", "keras"])
    spec = TRAININGS["mlp-b32"].spec_with_data(context)
    peers = {name: partial(time_peer, context, name, spec) for name in names}
    return compare("launch", partial(time_cnet, context), peers, context.rounds)


WORKLOADS: dict[str, Workload] = {"launch": launch}
