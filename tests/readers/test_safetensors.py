"""The safetensors package reads our checkpoints, and we read its files."""

import json

import numpy as np
import pytest
import yaml
from board import forward, sets, write_digits
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

SHAPES = {
    "dense/kernel": (64, 40),
    "dense/bias": (40,),
    "dense_1/kernel": (40, 3),
    "dense_1/bias": (3,),
}
STANDING_STILL = sets("optimizer={type: SGD, learning_rate: 0}", "fit.epochs=1")


@pytest.fixture(autouse=True)
def data(tmp_path, write_idx):
    return write_digits(tmp_path, write_idx)


def weights_of(path):
    return {name: each for name, each in load_file(path).items() if not name.startswith("state/")}


def test_a_checkpoint_holds_the_model_in_keras_layouts(cnet, data):
    result = cnet.train("digits.yaml")
    path = result["run_dir"] / "last.safetensors"
    weights = weights_of(path)
    assert {name: (w.shape, w.dtype) for name, w in weights.items()} == {
        name: (shape, np.float32) for name, shape in SHAPES.items()
    }
    x, y = (each[80:] for each in data)
    kernel = weights["dense/kernel"]
    penalty = 0.001 * np.abs(kernel).sum() + 0.01 * np.square(kernel).sum()
    loss = -np.log(forward(weights, x)[1][np.arange(20), y]).mean() + penalty
    assert result["history"]["val_loss"][-1] == pytest.approx(loss, rel=1e-5)
    with safe_open(path, "np") as file:
        assert file.metadata()["format_version"] == "2"
        assert yaml.safe_load(file.metadata()["spec"])["name"] == "digits"
        assert len(file.keys()) == 4 * len(SHAPES)  # AMSGrad has three slots.


def test_restored_weights_are_the_tensors_and_the_live_ones_are_state(cnet):
    callbacks = """callbacks=[
      {type: EarlyStopping, monitor: loss, mode: max, patience: 9, restore_best_weights: true},
      {type: ModelCheckpoint, filepath: '{epoch}.safetensors'}]"""
    run = cnet.train("digits.yaml", *sets(callbacks))["run_dir"]
    last = load_file(run / "last.safetensors")
    np.testing.assert_equal({name: last[name] for name in SHAPES}, load_file(run / "1.safetensors"))
    live = {name: last[f"state/{name}/live"] for name in SHAPES}
    np.testing.assert_equal(live, load_file(run / "3.safetensors"))


def test_best_is_the_epoch_with_the_least_validation_loss(cnet):
    callbacks = """callbacks=[{type: ModelCheckpoint, filepath: '{epoch}.safetensors'},
                              {type: EarlyStopping, patience: 2}]"""
    options = sets(callbacks, "optimizer.learning_rate=0.1")
    result = cnet.train("digits.yaml", "--epochs", 200, *options)
    best = np.argmin(result["history"]["val_loss"]) + 1
    assert 1 < best < len(result["history"]["val_loss"])
    np.testing.assert_equal(
        *(load_file(result["run_dir"] / f"{name}.safetensors") for name in ("best", best))
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64])
def test_a_bare_file_gives_the_initial_weights(cnet, dtype):
    random = np.random.default_rng(1)
    given = {name: random.normal(0, 0.1, shape).astype(dtype) for name, shape in SHAPES.items()}
    save_file(given, cnet.folder / "w.safetensors")
    run = cnet.train("digits.yaml", "--init-weights", "w.safetensors", *STANDING_STILL)["run_dir"]
    expected = {name: np.float32(each) for name, each in given.items()}
    np.testing.assert_equal(weights_of(run / "last.safetensors"), expected)


def test_skip_mismatch_loads_the_layers_that_match_and_no_more(cnet):
    first = cnet.train("digits.yaml")["run_dir"]
    wider = ["digits.yaml", *STANDING_STILL, *sets("model.layers.3.units=4")]
    tuned = cnet.train(*wider, "--init-weights", first, "--skip-mismatch")["run_dir"]
    fresh = cnet.train(*wider)["run_dir"]
    for name, weight in weights_of(tuned / "last.safetensors").items():
        source = first if name.startswith("dense/") else fresh
        np.testing.assert_equal(weight, load_file(source / "last.safetensors")[name])


def test_a_checkpoint_saved_again_by_the_package_is_whole_unless_changed(cnet):
    path = cnet.train("digits.yaml")["run_dir"] / "last.safetensors"
    with safe_open(path, "np") as file:
        tensors, metadata = load_file(path), file.metadata()
    save_file(tensors, cnet.folder / "copy.safetensors", metadata)
    losses = [cnet.json("eval", p, "--split", "train")["loss"] for p in (path, "copy.safetensors")]
    assert losses[0] == losses[1]
    tensors["dense/bias"] = tensors["dense/bias"] + 1
    save_file(tensors, cnet.folder / "copy.safetensors", metadata)
    assert "checksum" in cnet("eval", "copy.safetensors", "--split", "train", status=3).stderr


def test_the_network_is_stored_again_as_the_spec_has_it(cnet):
    awkward = sets("model.layers.0={type: Rescaling, scale: 1/255, offset: 1e-9, name: '1e3'}")
    path = cnet.train("digits.yaml", *awkward)["run_dir"] / "last.safetensors"
    with safe_open(path, "np") as file:
        network = json.loads(file.metadata()["network"])
        spec = yaml.safe_load(file.metadata()["spec"])
    assert network.pop("fit") == {"batch_size": spec["fit"]["batch_size"]}
    assert network.pop("data") == {"train": {"x": spec["data"]["train"]["x"]}}
    assert network == {k: spec[k] for k in ("name", "model", "loss", "loss_weights", "metrics")}


def test_an_output_named_by_a_number_keeps_its_metrics(cnet):
    """{"0": [...]} is a list only where --set made it."""
    spec = yaml.safe_load((cnet.folder / "digits.yaml").read_text())
    spec["model"]["layers"][-1]["name"] = "0"
    spec["metrics"] = {"0": ["accuracy"]}
    (cnet.folder / "numbered.yaml").write_text(yaml.safe_dump(spec))
    run = cnet.train("numbered.yaml")["run_dir"]
    assert "accuracy" in cnet.json("eval", run, "--split", "train")


def test_without_a_checksum_the_spec_alone_says_what_the_model_is(cnet, data):
    path = cnet.train("digits.yaml")["run_dir"] / "last.safetensors"
    with safe_open(path, "np") as file:
        metadata = {key: file.metadata()[key] for key in ("spec", "network")}
    assert "activation: softmax" in metadata["spec"]
    metadata["spec"] = metadata["spec"].replace("activation: softmax", "activation: linear")
    save_file(weights_of(path), cnet.folder / "edited.safetensors", metadata)
    np.save(cnet.folder / "x.npy", data[0])
    cnet("predict", "edited.safetensors", "--x", "x.npy", "-o", "logits.npy")
    assert np.load(cnet.folder / "logits.npy").min() < 0
