"""What cnet predict writes, read by NumPy, safetensors and csv, and held against NumPy's sums."""

import csv
import io
import json
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file

ROWS = 700  # More than one chunk.
ODD_NAME = '=a,"b"'


def train(cnet, **spec):
    (cnet.folder / "spec.yaml").write_text(json.dumps({"optimizer": "Adam"} | spec))
    return load_file(cnet.train("spec.yaml", "--epochs", 1)["run_dir"] / "last.safetensors")


def table(process):
    heading, *rows = csv.reader(io.StringIO(process.stdout))
    return heading, np.array(rows)


@pytest.fixture
def branches(cnet):
    """Trains a model with two inputs and two outputs, and returns its layers' outputs by NumPy."""
    random = np.random.default_rng(0)
    a = random.normal(size=(ROWS, 5)).astype("f4")
    b = random.integers(0, 3, (ROWS, 2, 3), "u1")
    for name, array in {"a": a, "b": b, "kind": b[:, 0, 0], "size": a[:, :2]}.items():
        np.save(cnet.folder / f"{name}.npy", array)
    weights = train(
        cnet,
        data={
            "train": {
                "x": {"a": "a.npy", "b": "b.npy"},
                "y": {"kind": "kind.npy", "size": "size.npy"},
            }
        },
        model={
            "inputs": {"a": [5], "b": [2, 3]},
            "layers": [
                {"type": "Dense", "name": ODD_NAME, "from": "a", "units": 4, "activation": "tanh"},
                {"type": "Flatten", "from": "b"},
                {"type": "Concatenate", "name": "both", "from": [ODD_NAME, "flatten"]},
                {"type": "Dense", "name": "kind", "units": 3},
                {"type": "Dense", "name": "size", "from": "both", "units": 2},
            ],
            "outputs": ["kind", "size"],
        },
        loss={
            "kind": {"type": "SparseCategoricalCrossentropy", "from_logits": True},
            "size": "mse",
        },
    )

    def dense(name, x):
        return x @ weights[f"{name}/kernel"] + weights[f"{name}/bias"]

    left = np.tanh(dense(ODD_NAME, a))
    both = np.hstack([left, b.reshape(ROWS, 6)])
    return {ODD_NAME: left, "b": b, "kind": dense("kind", both), "size": dense("size", both)}


BOTH = ("predict", "--x", "b=b.npy", "--x", "a=a.npy")


def test_tensors_are_the_layers_outputs(cnet, branches):
    cnet(*BOTH, "--fetch", ODD_NAME, "--fetch", "size,b,kind", "-o", "all.safetensors")
    tensors = load_file(cnet.folder / "all.safetensors")
    assert tensors.keys() == branches.keys()
    for name, expected in branches.items():
        np.testing.assert_allclose(tensors[name], expected, atol=1e-5)
    cnet(*BOTH, "--fetch", "b", "-o", "out.npy")
    np.testing.assert_array_equal(np.load(cnet.folder / "out.npy"), tensors["b"], strict=True)


def test_csv_turns_logits_into_probabilities_and_keeps_names_as_text(cnet, branches):
    heading, rows = table(cnet(*BOTH))
    kinds = [f"kind_{column}" for column in ("class", "class_name", "p_0", "p_1", "p_2")]
    assert heading == [*kinds, "size_0", "size_1"]
    odds, rows = np.exp(branches["kind"]), rows.astype(float)
    np.testing.assert_array_equal(rows[:, 0], odds.argmax(1))
    np.testing.assert_allclose(rows[:, 2:5], odds / odds.sum(1, keepdims=True), atol=1e-5)
    np.testing.assert_allclose(rows[:, 5:], branches["size"], atol=1e-5)
    assert table(cnet(*BOTH, "--fetch", ODD_NAME))[0] == [f"'{ODD_NAME}_{i}" for i in range(4)]


def test_a_cached_branch_joins_one_that_is_computed(cnet, branches):
    cnet(*BOTH, "--fetch", ODD_NAME, "--cache", "cache", "-o", "out.npy")
    np.save(cnet.folder / "b.npy", branches["b"][::-1])  # The cached branch does not read it.
    result = cnet.json(*BOTH, "--fetch", "size", "--cache", "cache", "-o", "out.npy")
    assert result["layers_run"] == ["flatten", "both", "size"]
    cnet(*BOTH, "--fetch", "size", "-o", "plain.npy")
    assert (cnet.folder / "out.npy").read_bytes() == (cnet.folder / "plain.npy").read_bytes()


def test_one_unit_is_two_classes_named_as_the_labels_were(cnet):
    x = np.linspace(-9, 9, 40, dtype="f4")[:, None]
    np.save(cnet.folder / "x.npy", x)
    np.save(cnet.folder / "y.npy", 1 + (x > 0))
    weights = train(
        cnet,
        data={"train": {"x": "x.npy", "y": {"path": "y.npy", "label_offset": 1}}},
        model={"input_shape": [1], "layers": [{"type": "Dense", "units": 1}]},
        loss={"type": "BinaryCrossentropy", "from_logits": True},
    )
    heading, rows = table(cnet("predict", "--x", "x.npy"))
    assert heading == ["class", "class_name", "p_1", "p_2"]
    p = 1 / (1 + np.exp(-x @ weights["dense/kernel"] - weights["dense/bias"]))
    np.testing.assert_allclose(
        rows.astype(float), np.hstack([p > 0.5, 1 + (p > 0.5), 1 - p, p]), atol=1e-6
    )


def test_every_kind_of_float_reads_back_from_csv(cnet, tiny_spec):
    cnet.train(tiny_spec)
    drawn = np.random.default_rng(0).integers(0, 1 << 32, 200_000, "u4").view("f4")
    powers = np.concatenate([10.0 ** np.arange(-37, 39), 2.0 ** np.arange(-125, 128)]).astype("f4")
    tidy = [0, 0.1, -0.25, 120, 0.0001, 1.5e-7, 1e8, 1e9, 3.4028235e38]
    near = [powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf)]
    x = np.concatenate([tidy, *near, drawn[np.isfinite(drawn)]], dtype="f4")[:192_000]
    np.save(cnet.folder / "floats.npy", x.reshape(-1, 16))
    cells = table(cnet("predict", "--x", "floats.npy", "--fetch", "input"))[1].ravel()
    np.testing.assert_array_equal(cells.astype("f8").astype("f4"), x)
    assert " ".join(cells[:9]) == "0 0.1 -0.25 120 0.0001 1.5e-07 100000000 1e+09 3.4028235e+38"


ENCODED = {
    "steering": ["data.train=train-*.tfrecord", "data.test=test-*.tfrecord"],
    "depth-normals": [
        "data.test=null",
        (
            "data.train={x: {path: train.csv, columns: photo}, y: {"
            "depth: {path: train.csv, columns: depth, scale: 1/10000}, "
            "normals: {path: train.csv, columns: normals, scale: 2/255, offset: -1}}}"
        ),
    ],
}


@pytest.mark.parametrize("name", ENCODED)
def test_the_synthetic_specs_take_both_formats_without_a_warning(cnet, repo, name):
    scores = []
    for form, overrides in ("npy", []), ("encoded", ENCODED[name]):
        render = [repo / "scripts/render-synthetic", name, "--rows", "16", "--format", form]
        subprocess.run([sys.executable, *render, "--dir", cnet.folder], check=True)
        arguments = [repo / f"specs/{name}.yaml", "--data-dir", f"synthetic-{name}"]
        arguments += [word for override in overrides for word in ("--set", override)]
        cnet("check", *arguments, "--strict")
        history = cnet.train(*arguments, "--epochs", 1)["history"]
        scores.append(history["loss"] + history["val_loss"])
    # JPEG changes the frames a little, and PNG rounds the targets.
    np.testing.assert_allclose(*scores, rtol=0.05)
