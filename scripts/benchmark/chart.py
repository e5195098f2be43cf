"""A bar chart of the training workloads, as SVG: the seconds of an epoch for each contender."""

from statistics import median
from xml.sax.saxutils import escape

from benchmark.pairs import Comparison

WIDTH, LABELS, BARS, ROW = 640, 110, 400, 20


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 14:.0f}" {style}>{escape(words)}</text>'


def draw_workload(top: int, comparisons: list[Comparison]) -> list[str]:
    """Each workload has its own scale, on which its slowest contender fills the width."""
    ours = median(sample.seconds for each in comparisons for sample in each.ours)
    bars = [("cnet", ours, "")]
    for each in sorted(comparisons, key=lambda each: each.ratio() or 0):
        seconds = median(sample.seconds for sample in each.theirs)
        bars.append((each.peer or "", seconds, f"  ({each.ratio():.1f}x)"))
    longest = max(seconds for _, seconds, _ in bars)
    parts = [text(10, top, comparisons[0].workload, 'font-weight="bold"')]
    for number, (name, seconds, ratio) in enumerate(bars, 1):
        y, length = top + number * ROW, BARS * seconds / longest
        color = "#1f6fd0" if number == 1 else "#a8b0ba"
        parts += [
            text(LABELS - 8, y, name, 'text-anchor="end"'),
            f'<rect x="{LABELS}" y="{y + 2}" width="{length:.0f}" height="15" fill="{color}"/>',
            text(LABELS + length + 6, y, f"{seconds:.2f} s{ratio}"),
        ]
    return parts


def as_svg(comparisons: list[Comparison], workloads: list[str]) -> str:
    parts, top = [text(10, 6, "Seconds an epoch; shorter is better")], ROW + 14
    for workload in workloads:
        group = [each for each in comparisons if each.workload == workload and each.theirs]
        if group:
            parts += draw_workload(top, group)
            top += (len(group) + 2) * ROW + 10
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" '
            'font-family="sans-serif" font-size="13" fill="#222">',
            f'<rect width="{WIDTH}" height="{top}" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
