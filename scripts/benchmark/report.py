"""The results as a table and as JSON, with the hardware that they were measured on."""

import os
import platform
from dataclasses import asdict
from datetime import UTC, datetime
from statistics import mean, median
from typing import Any

from benchmark.context import Context
from benchmark.pairs import Comparison, Sample, run

HEADINGS = ["workload", "peer", "cnet s", "peer s", "ratio", "range", "cnet MB", "peer MB"]
HEADINGS += ["GFLOP/s", "of peak", "cnet score", "peer score"]


def describe_machine(context: Context) -> dict[str, Any]:
    lines = (line.partition(":") for line in run(["lscpu"], {"LC_ALL": "C"}).stdout.splitlines())
    processor = {key.strip(): value.strip() for key, _, value in lines}
    return {
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "cpu": processor.get("Model name", platform.machine()),
        "cores": len(os.sched_getaffinity(0)),
        "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9, 1),
        "system": platform.platform(),
        "load_at_start": round(os.getloadavg()[0], 2),
        "cnet": context.cnet("--version").stdout.splitlines(),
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


def as_json(
    machine: dict[str, Any], comparisons: list[Comparison], failures: dict[str, str]
) -> dict[str, Any]:
    results = [
        {
            "workload": comparison.workload,
            "peer": comparison.peer,
            "ratio": comparison.ratio(),
            "gflops": comparison.gflops(),
            "peak_gflops": comparison.peak_gflops,
            "ours": summary(comparison.ours),
            "theirs": summary(comparison.theirs),
        }
        for comparison in comparisons
    ]
    return {"machine": machine, "results": results, "failures": failures}


def cells(comparison: Comparison) -> list[str]:
    sides = [summary(comparison.ours), summary(comparison.theirs)]
    ratios, rate, peak = comparison.ratios(), comparison.gflops(), comparison.peak_gflops
    return [
        comparison.workload,
        comparison.peer or "-",
        *(f"{side['seconds']:.3f}" if side else "-" for side in sides),
        f"{comparison.ratio():.2f}x" if ratios else "-",
        f"{min(ratios):.2f}-{max(ratios):.2f}" if ratios else "-",
        *(f"{side['peak_mb']:.0f}" if side else "-" for side in sides),
        f"{rate:.0f}" if rate else "-",
        f"{rate / peak:.0%}" if rate and peak else "-",
        *(f"{side['score']:.5g}" if side and side["score"] is not None else "-" for side in sides),
    ]


def as_table(machine: dict[str, Any], comparisons: list[Comparison]) -> str:
    rows = [HEADINGS, *map(cells, comparisons)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligns = "<<" + ">" * (len(HEADINGS) - 2)
    lines = [
        "  ".join(f"{c:{a}{w}}" for c, a, w in zip(row, aligns, widths, strict=True))
        for row in rows
    ]
    title = f"{machine['cpu']}, {machine['cores']} cores; {'; '.join(machine['cnet'])}"
    legend = "ratio: the peer's time over cnet's, as the median of the pairs; MB: peak memory"
    return "\n".join([title, "", *lines, "", legend])
