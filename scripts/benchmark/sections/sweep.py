"""A sweep of 8 trials. The peer is cnet itself, training the same 8 one after another."""

from functools import partial

from benchmark.context import REPO, Context
from benchmark.pairs import Comparison, Sample, compare
from benchmark.sections import Workload

KEY = "optimizer.learning_rate"
RATES = ("1e-4", "2e-4", "3e-4", "5e-4", "1e-3", "2e-3", "3e-3", "5e-3")
EPOCHS = "2"


def launch(context: Context, command: str, assignment: str) -> Sample:
    return context.cnet(
        *(command, REPO / "specs/mnist-mlp.yaml", "--quiet", "--epochs", EPOCHS),
        *("--set", assignment, "--data-dir", context.mnist()),
        *("--log-dir", context.scratch / "logs"),
    ).sample


def in_turn(context: Context) -> Sample:
    runs = [launch(context, "train", f"{KEY}={rate}") for rate in RATES]
    return Sample(sum(run.seconds for run in runs), max(run.peak_mb for run in runs))


def sweep(context: Context) -> list[Comparison]:
    """The sweep's peak memory is that of its largest process, not of all together."""
    ours = partial(launch, context, "sweep", f"sweep.{KEY}=[{', '.join(RATES)}]")
    return compare("sweep", ours, {"runs-in-turn": partial(in_turn, context)}, context.rounds)


WORKLOADS: dict[str, Workload] = {"sweep": sweep}
