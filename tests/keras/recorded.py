"""A recorded case, and how far a result lies from it. Standard library only.

History must agree to 0.1%. Each weight tensor must land within 1% of the distance that training
moved it.
"""

import array
import json
import math
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

History = Mapping[str, Sequence[float | None]]


class Tensor(NamedTuple):
    shape: list[int]
    values: Sequence[float]


class Gap(NamedTuple):
    """A difference as a multiple of its tolerance, and where it is."""

    size: float
    what: str


def read_recipe(case: Path) -> dict[str, Any]:
    path = case / "case.toml"
    return tomllib.loads(path.read_text()) if path.exists() else {}


def read_weights(path: Path) -> dict[str, Tensor]:
    raw = path.read_bytes()
    start = 8 + int.from_bytes(raw[:8], "little")
    weights = {}
    for name, entry in json.loads(raw[8:start]).items():
        if name != "__metadata__" and entry["dtype"] == "F32":
            first, last = entry["data_offsets"]
            values = array.array("f", raw[start + first : start + last])
            weights[name] = Tensor(entry["shape"], values)
    return weights


def history_gaps(case: Path, history: History) -> Iterator[Gap]:
    for name, expected in json.loads((case / "expected.json").read_text()).items():
        actual = history.get(name, [])
        if len(actual) != len(expected):
            yield Gap(math.inf, f"history {name}: {len(actual)} epochs, expected {len(expected)}")
            continue
        for epoch, (got, want) in enumerate(zip(actual, expected, strict=True), 1):
            got = math.nan if got is None else got
            size = abs(got - want) / (1e-3 * abs(want) + 1e-9)
            yield Gap(size, f"{name} in epoch {epoch}: {got:.6g}, expected {want:.6g}")


def weight_gaps(case: Path, weights: Mapping[str, Tensor]) -> Iterator[Gap]:
    initial = read_weights(case / "init.safetensors")
    expected = read_weights(case / "expected.safetensors")
    for name, (shape, want) in expected.items():
        if name not in weights or weights[name].shape != shape:
            yield Gap(math.inf, f"{name}: missing, or not of shape {shape}")
            continue
        moved = math.dist(want, initial[name].values)
        off = math.dist(want, weights[name].values)
        size = off / (0.01 * moved + 3e-6 * math.sqrt(len(want)))
        yield Gap(size, f"{name}: off by {off:.3g} after moving {moved:.3g}")
    for name in weights.keys() - expected.keys():
        if not name.startswith("state/"):
            yield Gap(math.inf, f"{name}: Keras has no such weight")


def widest_gap(case: Path, history: History, weights: Mapping[str, Tensor]) -> Gap:
    gaps = [*history_gaps(case, history), *weight_gaps(case, weights)]
    return max(Gap(math.inf, gap.what) if math.isnan(gap.size) else gap for gap in gaps)
