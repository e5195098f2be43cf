"""A bar chart, as SVG, of how many times as fast as its fastest peer cnet is on each workload."""

from xml.sax.saxutils import escape

from benchmark.results import Results

WIDTH, LABELS, BARS, ROW = 640, 130, 370, 20
FASTER, SLOWER = "#1f6fd0", "#d0661f"


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y + 14:.0f}" {style}>{escape(words)}</text>'


def draw_bar(top: int, unit: float, workload: str, ratio: float, peer: str | None) -> list[str]:
    """`unit` is the length that stands for the peer's speed, and a tick marks it."""
    length, color = unit * ratio, FASTER if ratio >= 1 else SLOWER
    return [
        text(LABELS - 8, top, workload, 'text-anchor="end"'),
        f'<rect x="{LABELS}" y="{top + 2}" width="{length:.0f}" height="15" fill="{color}"/>',
        f'<rect x="{LABELS + unit:.0f}" y="{top}" width="1" height="{ROW}"/>',
        text(LABELS + max(length, unit) + 6, top, f"{ratio:.2f} ({peer})"),
    ]


def as_svg(results: Results) -> str:
    """A workload stands under the first group that has it."""
    means, left = results.means(), results.ratios(results.grouped())
    unit = BARS / max([1, *left.values()])
    parts = [text(10, 6, "Times as fast as the fastest peer, whose speed the line marks")]
    top = ROW + 14
    for group, summary in means.items():
        if names := [name for name in summary["ratios"] if name in left]:
            heading = f"{group}: geometric mean {summary['geometric_mean']:.2f}"
            parts.append(text(10, top, heading, 'font-weight="bold"'))
            for name in names:
                top += ROW
                parts += draw_bar(
                    top, unit, name, left.pop(name), results.of_workload(name)[0].peer
                )
            top += ROW + 10
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top}" '
            'font-family="sans-serif" font-size="13" fill="#222">',
            f'<rect width="{WIDTH}" height="{top}" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
