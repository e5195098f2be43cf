"""scripts/from-keras on what pretrained models are made of: operators, and calls with training=."""

import numpy as np
import pytest
import test_from_keras
import yaml
from safetensors.numpy import load_file
from test_from_keras import MODELS, SAVED, assert_predicts_as_keras, edited

convert = test_from_keras.convert


def spec_layers(path):
    return yaml.safe_load(path.read_text())["model"]["layers"]


def find(config, kind):
    return next(layer for layer in config["config"]["layers"] if layer["class_name"] == kind)


@pytest.mark.parametrize(
    "name",
    [
        *(saved.format("arithmetic") for saved in SAVED),
        "keras2-transfer.h5",
        "keras3-transfer.keras",
    ],
)
def test_it_predicts_as_keras_did(cnet, convert, name):
    path = MODELS / name
    convert(path)
    assert_predicts_as_keras(cnet, f"{path.stem}.safetensors", path.stem)


@pytest.mark.parametrize(
    ("name", "obeyed"), [("keras2-transfer.h5", True), ("keras3-transfer.keras", False)]
)
def test_training_false_holds_where_it_does_in_keras(cnet, convert, name, obeyed):
    """In Keras 3, fit() overrides it."""
    stem = (MODELS / name).stem
    convert(MODELS / name)
    kinds = {
        layer.get("name"): layer["type"] for layer in spec_layers(cnet.folder / f"{stem}.yaml")
    }
    assert kinds["drop"] == ("Activation" if obeyed else "Dropout")
    recorded = np.load(MODELS / f"{stem}.npz")
    np.save(cnet.folder / "x.npy", recorded["x/photo"])
    np.save(cnet.folder / "y.npy", recorded["y/features"])
    data, weights = "data={train: {x: x.npy, y: y.npy}}", f"{stem}.safetensors"
    run = cnet.train(f"{stem}.yaml", "--set", data, "--init-weights", weights)["run_dir"]
    before, after = load_file(cnet.folder / weights), load_file(run / "last.safetensors")
    assert (after["norm/gamma"] != before["norm/gamma"]).all()
    assert (after["norm/moving_mean"] == before["norm/moving_mean"]).all() == obeyed


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda args: args.reverse(), "no layer TrueDivide"),
        (lambda args: args.__setitem__(1, 0), "no layer TrueDivide"),
        (lambda args: args.__setitem__(1, [[1], [2]]), "only along the last axis"),
        (lambda args: args.__setitem__(1, [[[[[2]]]]]), "only along the last axis"),
    ],
)
def test_a_division_that_is_no_rescaling_is_refused(convert, tmp_path, change, reason):
    def edit(config):
        change(find(config, "TrueDivide")["inbound_nodes"][0]["args"])

    assert reason in convert(edited(tmp_path, edit, "keras3-arithmetic.keras"), status=2)


def test_channels_in_another_order_are_refused(convert, tmp_path):
    def edit(config):
        find(config, "Stack")["inbound_nodes"][0]["args"][0].reverse()

    assert "no layer Stack" in convert(edited(tmp_path, edit, "keras3-transfer.keras"), status=2)


def test_the_hard_sigmoid_of_keras_3_is_refused_in_a_cell(convert, tmp_path):
    def edit(config):
        find(config, "GRU")["config"]["recurrent_activation"] = "hard_sigmoid"

    assert "hard_sigmoid" in convert(edited(tmp_path, edit, "keras3-memory.keras"), status=2)


def test_an_operator_drops_masks_where_its_layer_would_not(cnet, convert):
    def edit(config):
        add = find(config, "Add")
        add["config"].pop("trainable")
        add["inbound_nodes"] = [{"args": add["inbound_nodes"][0]["args"][0], "kwargs": {}}]
        find(config, "GlobalAveragePooling1D")["inbound_nodes"][0]["kwargs"] = {}
        layers = config["config"]["layers"]
        layers[:] = [layer for layer in layers if layer["class_name"] != "LogicalOr"]

    convert(edited(cnet.folder, edit, "keras3-padded.keras"))
    np.save(cnet.folder / "x.npy", np.array([[1, 1, 1, 1], [1, 0, 0, 0]], "f4"))
    cnet("predict", "edited.safetensors", "--x", "x.npy", "-o", "y.npy")
    whole, padded = np.load(cnet.folder / "y.npy")
    assert np.abs(whole - padded).max() > 0.01  # with a mask, both would be the mean of ones


def test_weights_that_have_no_place_are_named(convert, tmp_path):
    def edit(config):
        find(config, "Normalization")["config"].update(mean=0, variance=1)

    path = edited(tmp_path, edit, "keras3-branches.keras")
    assert "3 weights for layer 'normalization', which has 0" in convert(path, status=3)
