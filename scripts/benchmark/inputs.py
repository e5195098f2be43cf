"""Specs and data, in the forms that cnet and all its peers read."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from benchmark.context import Context

Spec = dict[str, Any]


@dataclass(frozen=True)
class Noise:
    """Samples of standard normal floats or, with `below`, of whole numbers from 0."""

    shape: Sequence[int]
    below: int | None = None


def write_noise(context: Context, rows: int, x: Noise, y: Noise) -> tuple[Path, Path]:
    """The same files each time. They last until the next call."""
    paths = context.scratch / "x.npy", context.scratch / "y.npy"
    files = {str(path): asdict(noise) for path, noise in zip(paths, (x, y), strict=True)}
    context.peer("test", "noise_peer", str(rows), json.dumps(files))
    return paths


def read_spec(context: Context, path: Path) -> Spec:
    spec: Spec = context.peer("test", "yaml_peer", path).json()
    return spec


def write_spec(context: Context, spec: Spec) -> Path:
    """As JSON, which is also YAML. The file lasts until the next call."""
    path = context.scratch / "spec.json"
    path.write_text(json.dumps(spec))
    return path


def with_data(spec: Spec, x: Path, y: Path) -> Spec:
    """Nothing is validated, so the callbacks that watch validation scores go too."""
    return spec | {"data": {"train": {"x": str(x), "y": str(y)}}, "callbacks": []}
