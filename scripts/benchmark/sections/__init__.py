"""Each file here is a section of the benchmark, found by being here.

A section defines WORKLOADS, a dictionary from names to functions that take the Context and return
Comparisons, which they get from pairs.compare.
"""

import importlib
import pkgutil
from collections.abc import Callable

from benchmark.context import Context
from benchmark.pairs import Comparison

Workload = Callable[[Context], list[Comparison]]


def find_workloads() -> dict[str, Workload]:
    workloads: dict[str, Workload] = {}
    for section in pkgutil.iter_modules(__path__):
        workloads |= importlib.import_module(f"{__name__}.{section.name}").WORKLOADS
    return workloads
