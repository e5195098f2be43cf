"""How much arithmetic a model takes, and how much the processor can do."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from benchmark.context import SCRIPTS, Context
from benchmark.pairs import run


@dataclass(frozen=True)
class Plan:
    """What runs for each batch, without what only prepares the weights for inference."""

    ops: list[dict[str, Any]]
    batch_size: int
    barriers: int
    working_bytes: float

    def flops(self) -> float:
        return float(sum(op["flops"] for op in self.ops))


def plan_of(context: Context, spec: Path, *options: str, fuse: bool = True) -> Plan:
    """Without fusions, the products are those that the layers define. With them, they are those
    that cnet executes: fewer by Winograd's method, for one."""
    env = {} if fuse else {"CNET_FUSE": "0"}
    listing = context.cnet("graph", spec, "--ops", "--json", *options, env=env).json()
    plan = listing["plan"]
    ops = [op for op in listing["ops"] if op["stage"] >= plan["prologue"]]
    return Plan(ops, plan["batch_size"], plan["stages"] - plan["prologue"], plan["bytes"])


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
