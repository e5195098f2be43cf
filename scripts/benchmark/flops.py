"""How much arithmetic a model takes, and how much the processor can do."""

import math
import os
import subprocess
from pathlib import Path
from statistics import median

from benchmark.context import SCRIPTS, Context
from benchmark.pairs import run


def training_flops(context: Context, spec: Path, *options: str) -> float:
    """The plain count for one sample: the products of the forward and backward passes, whatever
    cnet finds a way to leave out."""
    total, weights_before = 0.0, False
    for layer in context.cnet("graph", spec, "--json", *options).json()["layers"]:
        if layer["type"] in ("Dense", "Conv2D"):
            *positions, units = layer["shape"]
            passes = 3 if weights_before else 2
            total += 2 * passes * (layer["parameters"] - units) * math.prod(positions)
        weights_before |= layer["parameters"] > 0
    return total


def peak_gflops(context: Context) -> float:
    """What all our cores can do at this moment."""
    program = context.scratch / "peak"
    if not program.exists():
        flags = ["-O2", "-march=native", "-ffp-contract=fast"]
        run([os.environ.get("CC", "cc"), *flags, "-o", program, SCRIPTS / "benchmark/peak.c"])

    def once() -> float:
        cores = [
            subprocess.Popen(["taskset", "-c", str(core), program], stdout=subprocess.PIPE)
            for core in os.sched_getaffinity(0)
        ]
        return sum(float(core.communicate()[0]) for core in cores)

    return median(once() for _ in range(5))
