"""The program that each training peer is: it trains a spec, given as JSON, and times the epochs.

A peer knows the layers and options that the benchmark's specs use. It computes no metrics.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmark.peers import common

Layer = dict[str, Any]
# Trains so many epochs, calls the function after each, and returns a loss.
Fit = Callable[[int, Callable[[], None]], float]


@dataclass(frozen=True)
class Job:
    layers: list[Layer]
    loss: str
    optimizer: dict[str, Any]
    batch: int
    x: NDArray[Any]
    y: NDArray[Any]

    @property
    def classifies(self) -> bool:
        return {"sparse_categorical_crossentropy": True, "mse": False}[self.loss]


@dataclass(frozen=True)
class Trainer:
    fit: Fit
    parameters: int  # The trainable ones.


def repeated(epoch: Callable[[], float]) -> Fit:
    def fit(epochs: int, after_each: Callable[[], None]) -> float:
        for _ in range(epochs):
            loss = epoch()
            after_each()
        return loss

    return fit


def read_job(spec: dict[str, Any], rows: int | None) -> Job:
    """A Rescaling at the start is applied here, once and outside the timing."""
    x, y = (common.read_array(Path(spec["data"]["train"][key]))[:rows] for key in "xy")
    layers, optimizer = spec["model"]["layers"], spec["optimizer"]
    x = x.reshape(len(x), *spec["model"]["input_shape"])
    if layers[0]["type"] != "Embedding":
        x = x.astype(np.float32, copy=False)
    if layers[0]["type"] == "Rescaling":
        rescaling, *layers = layers
        x *= rescaling["scale"]
        x += rescaling.get("offset", 0)
    if y.dtype.kind == "f":
        y = y.astype(np.float32, copy=False).reshape(len(y), *(y.shape[1:] or [1]))
    else:
        y = y.astype(np.int32, copy=False)
    optimizer = {"type": optimizer} if isinstance(optimizer, str) else optimizer
    return Job(layers, spec["loss"], optimizer, spec["fit"]["batch_size"], x, y)


def l2_of(layer: Layer, role: str) -> float:
    return float(layer.get(f"{role}_regularizer", {}).get("l2", 0))


def main(version: str, prepare: Callable[[Job], Trainer]) -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("spec", type=Path)
    parser.add_argument("--one-step", action="store_true", help="stop after the first batch")
    parser.add_argument("--frugal", action="store_true", help="give freed memory back")
    given = parser.parse_args()
    if not given.frugal:
        common.keep_freed_memory()
    spec = json.loads(given.spec.read_text())
    trainer = prepare(read_job(spec, spec["fit"]["batch_size"] if given.one_step else None))

    epochs, moments = 1 if given.one_step else spec["fit"]["epochs"], [time.perf_counter()]
    loss = trainer.fit(epochs, lambda: moments.append(time.perf_counter()))
    seconds = [end - start for start, end in pairwise(moments)]
    common.report(version, seconds, loss, parameters=trainer.parameters, done=time.time())
