"""The results as Markdown, with the hardware that they were measured on."""

import os
import platform
from datetime import UTC, datetime
from typing import Any

from benchmark.context import Context
from benchmark.pairs import Comparison, Sample, run
from benchmark.results import Results, Row, Table, summary

LEGEND = (
    "A ratio is the peer's time over cnet's, as the median of the pairs. Memory is the peak. "
    "GFLOP/s counts the products as the layers define them. The share of the peak counts only "
    "those that cnet executes, and is left out where it skips zeros, whose number no plan knows."
)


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


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def side_cells(samples: list[Sample]) -> tuple[str, str, str]:
    """The time, the memory and the score."""
    side = summary(samples)
    if not side:
        return "", "", ""
    score = "" if side["score"] is None else f"{side['score']:.5g}"
    return duration(side["seconds"]), f"{side['peak_mb']:,.0f} MB", score


def comparison_row(comparison: Comparison, peer_heading: str = "Peer") -> Row:
    ours, theirs = side_cells(comparison.ours), side_cells(comparison.theirs)
    ratios, rate, share = comparison.ratios(), comparison.gflops(), comparison.share_of_peak()
    return {
        "Workload": f"`{comparison.workload}`",
        "cnet": ours[0],
        "GFLOP/s": f"{rate:.3g}" if rate else "",
        "Of peak": f"{share:.0%}" if share else "",
        "Memory": ours[1],
        "Score": ours[2],
        peer_heading: comparison.peer or "",
        "Its time": theirs[0],
        "Its memory": theirs[1],
        "Its score": theirs[2],
        "Ratio": f"{comparison.ratio():.2f}" if ratios else "",
        "Range": f"{min(ratios):.2f}-{max(ratios):.2f}" if ratios else "",
        "Pairs": len(ratios) or "",
    }


def fastest_row(fastest: Comparison, *slower: Comparison) -> Row:
    others = ", ".join(f"{each.peer} {each.ratio():.2f}" for each in slower)
    return comparison_row(fastest, "Fastest peer") | {"Against others": others}


def mean_row(group: str, means: dict[str, Any]) -> Row:
    ratios = means["ratios"]
    lowest, highest = min(ratios, key=ratios.get), max(ratios, key=ratios.get)
    return {
        "Group": f"`{group}`",
        "Workloads": len(ratios)
        if len(ratios) == means["of"]
        else f"{len(ratios)} of {means['of']}",
        "Geometric mean": f"{means['geometric_mean']:.2f}",
        "Lowest": f"{ratios[lowest]:.2f} (`{lowest}`)",
        "Highest": f"{ratios[highest]:.2f} (`{highest}`)",
    }


def table_as_markdown(table: Table) -> str:
    """Columns are padded to read well on a terminal too, and the empty ones are left out."""
    columns = [
        [heading, *(str(row[heading]) for row in table.rows)]
        for heading in table.rows[0]
        if any(row[heading] != "" for row in table.rows)
    ]
    widths = [max(map(len, column)) for column in columns]
    heading, *body = zip(*columns, strict=True)
    lines = [
        "| " + " | ".join(map(str.ljust, cells, widths)) + " |"
        for cells in (heading, ["-" * width for width in widths], *body)
    ]
    return "\n\n".join(filter(None, [f"## {table.title}", "\n".join(lines), table.note]))


def as_markdown(results: Results) -> str:
    machine, grouped = results.machine, results.grouped()
    title = f"{machine['cpu']}, {machine['cores']} cores; {'; '.join(machine['cnet'])}"
    if peaks := [each.peak_gflops for each in results.comparisons if each.peak_gflops]:
        title += f"; a peak of {min(peaks):.0f} to {max(peaks):.0f} GFLOP/s"
    fastest = [fastest_row(*found) for name in grouped if (found := results.of_workload(name))]
    others = [comparison_row(each) for each in results.comparisons if each.workload not in grouped]
    tables = [
        Table("Geometric means", [mean_row(*each) for each in results.means().items()]),
        Table("Against the fastest peer", fastest, LEGEND),
        Table("Other comparisons", others, "" if fastest else LEGEND),
        *results.tables,
    ]
    parts = [title, *(table_as_markdown(table) for table in tables if table.rows)]
    if results.failures:
        parts.append(f"Failed: {', '.join(results.failures)}")
    return "\n\n".join(parts)
