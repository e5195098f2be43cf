"""The specs with synthetic data, as shipped, against predicting the mean. About a minute each."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

REPO = Path(__file__).resolve().parents[2]
CNET = Path(os.environ.get("CNET", REPO / "build/cnet")).resolve()


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize(
    ("name", "source", "heads"),
    [("steering", "frames", ["angle"]), ("depth-normals", "photo", ["depth", "normals"])],
)
def test_every_head_has_a_tenth_of_the_squared_error_of_the_mean(tmp_path, name, source, heads):
    output_of(sys.executable, REPO / "scripts/render-synthetic", name, "--dir", tmp_path)
    data, predictions = tmp_path / f"synthetic-{name}", tmp_path / "predicted.safetensors"
    options = ["--data-dir", data, "--log-dir", tmp_path / "logs", "--json"]
    run = json.loads(output_of(CNET, "train", REPO / f"specs/{name}.yaml", *options))
    output_of(
        CNET, "predict", run["run_dir"], "--x", data / f"test-{source}.npy", "-o", predictions
    )
    for head in heads:
        truth = np.load(data / f"test-{head}.npy")
        predicted = load_file(predictions)[head].reshape(truth.shape)
        mean = np.load(data / f"train-{head}.npy").mean(axis=0)
        error, baseline = np.mean((predicted - truth) ** 2), np.mean((mean - truth) ** 2)
        print(
            f"{head}: {error:.3g} against {baseline:.3g}, in {sum(run['history']['seconds']):.0f}s"
        )
        assert error < baseline / 10
