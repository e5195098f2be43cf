"""What an epoch costs in a long run, and a trial in a large sweep. The peer is a tenth as long.

Four rows leave little but the bookkeeping, which is what could grow. Times are scaled to a
thousand epochs or trials, so a ratio of 1 is linear growth, and less is worse.
"""

from functools import partial
from pathlib import Path

from benchmark.context import Context
from benchmark.pairs import Comparison, Sample, compare
from benchmark.sections import Workload

ROWS = "a,b,label\n1,2,cat\n2,1,dog\n1,3,cat\n3,1,dog\n"
SPEC = """\
data: {train: rows.csv, validation: rows.csv}
model: {input_shape: [2], layers: [{type: Dense, units: 2, activation: softmax}]}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
sweep: {optimizer.learning_rate: {log_uniform: [1e-4, 1e-1]}}
"""


def write_spec(context: Context) -> Path:
    (context.scratch / "rows.csv").write_text(ROWS)
    spec = context.scratch / "growth.yaml"
    spec.write_text(SPEC)
    return spec


def cost_of_a_thousand(context: Context, command: str, option: str, count: int) -> Sample:
    whole = context.cnet(
        *(command, write_spec(context), option, str(count), "--quiet", "--threads", "1"),
        *("--data-dir", context.scratch, "--log-dir", context.scratch / "logs"),
    ).sample
    return Sample(1000 * whole.seconds / count, whole.peak_mb)


def growth(command: str, unit: str, count: int, context: Context) -> list[Comparison]:
    cost = partial(cost_of_a_thousand, context, command, f"--{unit}")
    peers = {f"{count // 10}-{unit}": partial(cost, count // 10)}
    return compare(f"{count}-{unit}", partial(cost, count), peers, context.rounds)


WORKLOADS: dict[str, Workload] = {
    "epochs": partial(growth, "train", "epochs", 5000),
    "trials": partial(growth, "sweep", "trials", 1000),
}
