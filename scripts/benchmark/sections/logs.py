"""What the default logs and checkpoints add to an epoch of mnist-mlp.

The "peer" is cnet with no collections, and with every save put off to the end of the run. All that
its epochs still write is their seven scalars. A ratio of 0.97 or more is a cost of under 3%.
Files are written and synced in the background, and the time that takes is a row of its own.
"""

import json
from pathlib import Path
from statistics import median

from benchmark.context import REPO, Context
from benchmark.pairs import Comparison, Sample, compare
from benchmark.sections import Workload

EPOCHS = 6
NEVER = 10**9

BARE = [
    "logs.collections={}",
    f"logs.save_every={NEVER}",
    f"callbacks={{type: ModelCheckpoint, filepath: best.safetensors, save_freq: {NEVER}}}",
]


def train(context: Context, overrides: list[str], disk: list[Sample]) -> Sample:
    process = context.cnet(
        *("train", REPO / "specs/mnist-mlp.yaml", "--json", "--epochs", str(EPOCHS)),
        *("--data-dir", context.mnist(), "--log-dir", context.scratch / "logs"),
        *(word for override in overrides for word in ("--set", override)),
    )
    result, peak = process.json(), process.sample.peak_mb
    record = json.loads(Path(result["run_dir"], "run.json").read_text())
    disk.append(Sample(record["disk_seconds"] / EPOCHS, peak))
    # An epoch's time includes the logging and saving of the one before it.
    return Sample(median(result["history"]["seconds"][1:]), peak)


def measure(context: Context) -> list[Comparison]:
    disk = Comparison("logs-disk", None)
    bare = {"cnet-unlogged": lambda: train(context, BARE, [])}
    return [*compare("logs", lambda: train(context, [], disk.ours), bare, context.rounds), disk]


WORKLOADS: dict[str, Workload] = {"logs": measure}
