"""What a run of the benchmark found, and its form as JSON."""

from dataclasses import asdict, dataclass, field
from statistics import geometric_mean, mean, median
from typing import Any

from benchmark.pairs import Comparison, Sample

Row = dict[str, str | float]  # By heading.
Groups = dict[str, list[str]]  # The workloads of each.


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[Row]
    note: str = ""


@dataclass
class Results:
    groups: Groups
    machine: dict[str, Any]
    comparisons: list[Comparison] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)

    def grouped(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.groups.values() for name in names))

    def of_workload(self, name: str) -> list[Comparison]:
        """The fastest peer's comes first."""
        found = [each for each in self.comparisons if each.workload == name]
        return sorted(found, key=lambda each: each.ratio() or 0)

    def ratios(self, names: list[str]) -> dict[str, float]:
        """Against the fastest peer, for those of the workloads that were timed beside one."""
        fastest = (found[0] for name in names if (found := self.of_workload(name)))
        return {each.workload: ratio for each in fastest if (ratio := each.ratio())}

    def means(self) -> dict[str, dict[str, Any]]:
        """By group, and for `all` of them together."""
        return {
            group: {"geometric_mean": geometric_mean(ratios.values()), "ratios": ratios}
            | {"lowest": min(ratios.values()), "highest": max(ratios.values()), "of": len(names)}
            for group, names in (self.groups | {"all": self.grouped()}).items()
            if (ratios := self.ratios(names))
        }


def summary(samples: list[Sample]) -> dict[str, Any] | None:
    if not samples:
        return None
    scores = [sample.score for sample in samples if sample.score is not None]
    return {
        "seconds": median(sample.seconds for sample in samples),
        "peak_mb": max(sample.peak_mb for sample in samples),
        "score": mean(scores) if scores else None,
        "samples": [asdict(sample) for sample in samples],
    }


def as_json(results: Results) -> dict[str, Any]:
    comparisons = [
        asdict(each)
        | {"ratio": each.ratio(), "gflops": each.gflops(), "share_of_peak": each.share_of_peak()}
        | {"ours": summary(each.ours), "theirs": summary(each.theirs)}
        for each in results.comparisons
    ]
    return {
        "machine": results.machine,
        "groups": results.means(),
        "results": comparisons,
        "tables": [asdict(table) for table in results.tables],
        "failures": results.failures,
    }


def comparison_from_json(saved: dict[str, Any]) -> Comparison:
    ours, theirs = (
        [Sample(**sample) for sample in saved[side]["samples"]] if saved[side] else []
        for side in ("ours", "theirs")
    )
    flops = {key: saved[key] for key in ("flops", "executed_flops", "peak_gflops")}
    return Comparison(saved["workload"], saved["peer"], ours, theirs, **flops)


def from_json(groups: Groups, runs: list[dict[str, Any]]) -> Results:
    """Several runs as one. Where they have the same workload or table, the last counts."""
    workloads: dict[str, list[Comparison]] = {}
    tables: dict[str, Table] = {}
    failures: dict[str, str] = {}
    for saved in runs:
        comparisons = [comparison_from_json(each) for each in saved["results"]]
        for name in dict.fromkeys(each.workload for each in comparisons):
            workloads[name] = [each for each in comparisons if each.workload == name]
            failures.pop(name, None)
        tables |= {table["title"]: Table(**table) for table in saved["tables"]}
        failures |= saved["failures"]
    comparisons = [each for found in workloads.values() for each in found]
    return Results(groups, runs[-1]["machine"], comparisons, list(tables.values()), failures)
