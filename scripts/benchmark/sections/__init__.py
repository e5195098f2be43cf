"""Each file here is a section of the benchmark, found by being here.

A section defines WORKLOADS, a dictionary from names to functions that take the Context. They return
Comparisons, which they get from pairs.compare, or Tables of whatever is not a time.

It may also define GROUPS, a dictionary from names to lists of its workloads. A workload that is in
a group counts towards the geometric means, and is drawn in the chart.
"""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from types import ModuleType

from benchmark.context import Context
from benchmark.pairs import Comparison
from benchmark.results import Groups, Table

Workload = Callable[[Context], Sequence[Comparison | Table]]


def find_sections() -> list[ModuleType]:
    names = (section.name for section in pkgutil.iter_modules(__path__))
    return [importlib.import_module(f"{__name__}.{name}") for name in names]


def find_workloads() -> dict[str, Workload]:
    return {name: run for section in find_sections() for name, run in section.WORKLOADS.items()}


def find_groups() -> Groups:
    """The largest sections come first."""
    groups: Groups = {}
    for section in sorted(find_sections(), key=lambda section: -len(section.WORKLOADS)):
        groups |= getattr(section, "GROUPS", {})
    return groups
