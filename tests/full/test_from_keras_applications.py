"""Keras's applications, converted by from-keras, predict as in Keras, and so do their exports."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

REPO = Path(__file__).resolve().parents[2]
PYTHON = os.environ.get("FROM_KERAS_PYTHON", sys.executable)
APPLICATIONS = ["ResNet50", "DenseNet121", "Xception", "EfficientNetB0"]
APPLICATIONS += ["MobileNetV2", "MobileNetV3Small", "MobileNetV3Large"]


def assert_predicts(got, wanted):
    """To a thousandth of how much the predictions differ from one image to another."""
    spread = np.ptp(wanted, axis=0).max()
    assert spread > 0.01 * np.abs(wanted).max()
    np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-3 * spread, strict=True)


def check(cnet, model):
    converter = [PYTHON, REPO / "scripts/from-keras", model, "-o", "converted"]
    process = subprocess.run(converter, cwd=cnet.folder, capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    weights, recorded = f"converted/{model.stem}.safetensors", np.load(model.with_suffix(".npz"))

    images, predictions, export = (f"{model.stem}{end}" for end in ("-x.npy", "-y.npy", ".onnx"))
    np.save(cnet.folder / images, recorded["x"])
    cnet("predict", weights, "--x", images, "-o", predictions)
    assert_predicts(np.load(cnet.folder / predictions), recorded["y"])

    cnet("export", weights, "--onnx", export)
    session = onnxruntime.InferenceSession(cnet.folder / export)
    (got,) = session.run(None, {session.get_inputs()[0].name: recorded["x"]})
    assert_predicts(got, recorded["y"])
    for large in model, cnet.folder / weights, cnet.folder / export:
        large.unlink()


@pytest.mark.parametrize("version", ["2", "3"])
@pytest.mark.parametrize("name", APPLICATIONS)
def test_whole_without_its_top_and_nested(cnet, python_with, name, version):
    script = REPO / "tests/from_keras/save_applications.py"
    subprocess.run([python_with("tf"), script, version, cnet.folder, name], check=True)
    models = [*cnet.folder.glob("*.keras"), *cnet.folder.glob("*.h5")]
    assert len(models) == 3
    for model in models:
        check(cnet, model)
