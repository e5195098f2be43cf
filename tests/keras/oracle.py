#!/usr/bin/env python3
"""Train a cnet spec in tf.keras, and record what a correct trainer must produce.

usage: oracle.py CASE_DIR...   write each case's data and results, and try whether it is sound
       oracle.py --fit SPEC    train from Keras's own initial weights; print history and test scores

Needs the packages of scripts/requirements/tf.txt. Reads IDX data only.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from recorded import Gap, Tensor, read_recipe, widest_gap
from synthetic import write_data
from transcribe import Spec, build, fit, read_spec, read_split, variables

Weights = dict[str, NDArray[Any]]

# As multiples of the tolerance: the most that rounding may move a result, and the least that an
# option must.
MOST_NOISE = 0.1
LEAST_EFFECT = 3


def snapshot(model: Any) -> Weights:
    return {name: np.array(weight.numpy(), "f4") for name, weight in variables(model).items()}


def replay(
    spec: Spec, case: Path, initial: Weights, eager: bool = False
) -> tuple[dict[str, list[float]], Weights]:
    """Train from given weights; return the history and the final weights."""
    model = build(spec, eager)
    for name, weight in variables(model).items():
        weight.assign(initial[name].astype(weight.dtype.as_numpy_dtype))
    return fit(model, spec, case), snapshot(model)


def record(case: Path) -> None:
    spec = read_spec(case / "spec.yaml")
    if spec["fit"].get("shuffle", True):
        sys.exit(f"{case}: a case must set fit.shuffle to false")
    write_data(case)
    if not (case / "init.safetensors").exists():
        save_file(snapshot(build(spec)), case / "init.safetensors")
    eager = read_recipe(case).get("eager", False)
    history, weights = replay(spec, case, load_file(case / "init.safetensors"), eager)
    if read_recipe(case).get("validation_only"):
        history = {name: values for name, values in history.items() if name.startswith("val_")}
    save_file(weights, case / "expected.safetensors")
    (case / "expected.json").write_text(json.dumps(history, allow_nan=False) + "\n")


def gap_of_variant(case: Path, initial: Weights, overrides: list[str]) -> Gap:
    spec = read_spec(case / "spec.yaml", overrides)
    # A few eager steps take less time than tracing a graph, but they make another Nadam.
    eager = "nadam" not in str(spec.get("optimizer")).lower()
    history, weights = replay(spec, case, initial, eager)
    tensors = {name: Tensor(list(w.shape), w.ravel().tolist()) for name, w in weights.items()}
    return widest_gap(case, history, tensors)


def flaws(case: Path) -> Iterator[str]:
    """Why a correct trainer could fail this case, or a wrong one pass it."""
    initial = load_file(case / "init.safetensors")
    random = np.random.default_rng(0)
    nudged = {name: w * random.normal(1, 2e-7, w.shape).astype("f4") for name, w in initial.items()}
    noise = gap_of_variant(case, nudged, [])
    if noise.size > MOST_NOISE and not read_recipe(case).get("exact"):
        yield f"rounding alone uses {noise.size:.2g} of the tolerance ({noise.what})"
    for variant in read_recipe(case).get("differs_from", []):
        effect = gap_of_variant(case, initial, variant.split("; "))
        if effect.size < LEAST_EFFECT:
            yield f"{variant} moves the result by only {effect.size:.2g} of the tolerance"


def record_all(cases: list[Path]) -> bool:
    sound = True
    for case in cases:
        record(case)
        found = list(flaws(case))
        print("FAIL" if found else "ok  ", case.name, *(f"\n    {f}" for f in found), flush=True)
        sound &= not found
    return sound


def fit_and_test(path: Path) -> None:
    spec = read_spec(path)
    model = build(spec)
    history = fit(model, spec, path.parent)
    scores = model.evaluate(*read_split(spec, path.parent, "test"), verbose=0, return_dict=True)
    print(json.dumps({"history": history, "test": scores}))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--fit", path]:
            fit_and_test(Path(path))
        case [first, *_] as cases if not first.startswith("-"):
            sys.exit(0 if record_all([Path(case) for case in cases]) else 1)
        case _:
            sys.exit(__doc__)
