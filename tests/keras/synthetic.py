#!/usr/bin/env python3
"""Write the synthetic IDX files that the [data] table of each case's case.toml asks for.

usage: synthetic.py CASE_DIR...
"""

import math
import sys
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recorded import read_recipe

Array = NDArray[Any]
IDX_TYPES = {"u1": 8, "f4": 13}


def write_idx(path: Path, values: Array) -> None:
    header = bytes([0, 0, IDX_TYPES[values.dtype.str[1:]], values.ndim])
    sizes = np.array(values.shape, ">u4").tobytes()
    path.write_bytes(header + sizes + values.astype(values.dtype.newbyteorder(">")).tobytes())


def make_input(entry: Mapping[str, Any], random: np.random.Generator) -> Array:
    shape = [entry["rows"], *entry["shape"]]
    match entry["values"]:
        case "normal":
            return random.normal(size=shape).astype("f4")
        case "integers":
            return random.integers(0, entry.get("below", 256), shape).astype("u1")
    raise ValueError(f"an input is normal or integers, not {entry['values']}")


def pad(values: Array, padding: float, random: np.random.Generator) -> Array:
    """Gives each sample a random length. The second has none, and so is all padding."""
    lengths = random.integers(1, values.shape[1] + 1, len(values))
    lengths[1] = 0
    values[np.arange(values.shape[1]) >= lengths[:, None]] = padding
    return values


def make_target(entry: Mapping[str, Any], source: Array, seed: int) -> Array:
    """A random linear function of the input, the same for every split, so that it can be learnt."""
    shape = entry.get("shape", []) + ([entry["classes"]] if "classes" in entry else [])
    rows = source.reshape(len(source), -1).astype("f8")
    rows = (rows - rows.mean()) / rows.std() / math.sqrt(rows.shape[1])
    mixing = np.random.default_rng([seed, *shape]).normal(size=(rows.shape[1], math.prod(shape)))
    scores: Array = (rows @ mixing).reshape(len(rows), *shape)
    match entry["values"]:
        case "real":
            return scores.astype("f4")
        case "binary":
            return (scores > 0).astype("u1")
        case "labels":
            return np.asarray(scores.argmax(-1), "u1")
        case "one_hot":
            return np.asarray(scores == scores.max(-1, keepdims=True), "u1")
    raise ValueError(f"a target is real, binary, labels or one_hot, not {entry['values']}")


def write_data(case: Path) -> None:
    recipe = read_recipe(case)
    seed = recipe.get("seed", 1)
    made: dict[str, Array] = {}
    for name, entry in recipe.get("data", {}).items():
        if "of" in entry:
            made[name] = make_target(entry, made[entry["of"]], seed)
        else:
            random = np.random.default_rng([seed, zlib.crc32(name.encode())])
            made[name] = make_input(entry, random)
            if "padding" in entry:
                made[name] = pad(made[name], entry["padding"], random)
        write_idx(case / f"{name}.idx", made[name])


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for argument in sys.argv[1:]:
        write_data(Path(argument))
