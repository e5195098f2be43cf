"""An exported model in ONNX Runtime, over the images of an IDX or .npy file.

tune     finds the fastest batch size, and whether to divide the batches or each op among threads
whole    reads, predicts once and saves, as a user's script would
warm     times a second pass alone, over images that are floats already
single   the same, one image at a time, with the batch size fixed at 1
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from benchmark.peers import common

CORES = len(os.sched_getaffinity(0))
BATCHES = 16, 64, 256, 1024, 10000
WARM_UP = 20


def predictor(model: Path, batch: int, workers: int) -> Callable[[NDArray[Any]], NDArray[Any]]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = CORES // workers
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    if batch == 1:
        options.add_free_dimension_override_by_name("batch", 1)
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    (port,) = session.get_inputs()

    def one(rows: NDArray[Any]) -> Any:
        floats = rows.astype(np.float32, copy=False).reshape(-1, *port.shape[1:])
        return session.run(None, {port.name: floats})[0]

    def predict(images: NDArray[Any]) -> NDArray[Any]:
        batches = [images[first : first + batch] for first in range(0, len(images), batch)]
        with ThreadPoolExecutor(workers) as pool:
            return np.concatenate(list((pool.map if workers > 1 else map)(one, batches)))

    return predict


def warm_seconds(model: Path, images: NDArray[Any], batch: int, workers: int) -> float:
    predict, floats = predictor(model, batch, workers), images.astype(np.float32)
    predict(floats[: batch * workers])
    start = time.perf_counter()
    predict(floats)
    return time.perf_counter() - start


def single_seconds(model: Path, images: NDArray[Any], expected: NDArray[Any]) -> float:
    predict = predictor(model, 1, 1)
    np.testing.assert_allclose(predict(images[:WARM_UP]), expected[:WARM_UP], atol=1e-3)
    start = time.perf_counter()
    predict(images)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("task", choices=["tune", "whole", "warm", "single"])
    parser.add_argument("model", type=Path)
    parser.add_argument("x", type=Path)
    parser.add_argument("--batch", type=int, default=256)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--output", type=Path, help="for whole")
    parser.add_argument(
        "--expect", type=Path, help="for tune and single: what the results must agree with"
    )
    given = parser.parse_args()
    common.keep_freed_memory()
    images = common.read_array(given.x)
    result: dict[str, Any] = {"version": f"onnxruntime {onnxruntime.__version__}"}
    if given.task == "tune":
        choices = [(batch, workers) for batch in BATCHES for workers in {1, CORES}]
        best = min(choices, key=lambda choice: warm_seconds(given.model, images, *choice))
        ours = np.load(given.expect)
        np.testing.assert_allclose(predictor(given.model, *best)(images), ours, atol=1e-4)
        result["batch"], result["workers"] = best
    elif given.task == "whole":
        np.save(given.output, predictor(given.model, given.batch, given.workers)(images))
    elif given.task == "single":
        result["seconds"] = single_seconds(given.model, images, np.load(given.expect))
    else:
        result["seconds"] = warm_seconds(given.model, images, given.batch, given.workers)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
