"""What it costs to share cores. The peer is cnet itself, crowded, so a lower ratio is better."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmark.context import REPO, Context
from benchmark.pairs import Comparison, Sample, compare
from benchmark.sections import Workload


def train(context: Context, spec: str, *options: str) -> Sample:
    return context.cnet(
        *("train", REPO / f"specs/{spec}.yaml", "--quiet", "--data-dir", context.mnist()),
        *("--log-dir", context.scratch / "logs"),
        *options,
    ).sample


def two_at_once(context: Context, spec: str, *options: str) -> Sample:
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(train, context, spec, *options) for _ in range(2)]
        return max((each.result() for each in runs), key=lambda sample: sample.seconds)


def crowding(context: Context) -> list[Comparison]:
    threads = str(4 * len(os.sched_getaffinity(0)))
    comparisons = []
    for spec, epochs in (("mnist-mlp", "3"), ("mnist-cnn", "1")):
        run = (context, spec, "--epochs", epochs)
        crowds = {
            "two-runs": partial(two_at_once, *run),
            f"{threads}-threads": partial(train, *run, "--threads", threads),
        }
        comparisons += compare(f"crowded-{spec}", partial(train, *run), crowds, context.rounds)
    return comparisons


WORKLOADS: dict[str, Workload] = {"crowding": crowding}
