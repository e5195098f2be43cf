"""scripts/from-keras, on models that the real Keras saved (tests/from_keras/save_models.py)."""

import json
import os
import re
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file

REPO = Path(__file__).resolve().parents[2]
MODELS = REPO / "tests/from_keras"
SCRIPT = REPO / "scripts/from-keras"
# An environment with nothing but scripts/requirements/from-keras.txt.
PYTHON = os.environ.get("FROM_KERAS_PYTHON", sys.executable)
SAVED = [f"keras{version}-{{}}.{suffix}" for version in (2, 3) for suffix in ("keras", "h5")]


@pytest.fixture
def convert(tmp_path):
    """convert(*arguments, status=0) runs the script in tmp_path, and returns its stderr."""

    def run(*arguments, status=0, command=(PYTHON, SCRIPT)):
        process = subprocess.run(
            [*command, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=60
        )
        assert process.returncode == status, process.stderr
        assert "Traceback" not in process.stderr
        return process.stderr

    return run


def recorded(cnet, stem, side):
    """Saves the recorded inputs (x) or targets (y), and returns their files by name."""
    files = {}
    for key, array in np.load(MODELS / f"{stem}.npz").items():
        if key.startswith(f"{side}/"):
            files[key[2:]] = f"{side}-{key[2:]}.npy"
            np.save(cnet.folder / files[key[2:]], array)
    return files


def as_options(side, files):
    named = len(files) > 1
    return [f"--{side}={f'{name}=' * named}{file}" for name, file in files.items()]


def assert_predicts_as_keras(cnet, weights, stem):
    cnet("predict", weights, *as_options("x", recorded(cnet, stem, "x")), "-o", "got.safetensors")
    got = {f"predicted/{k}": v for k, v in load_file(cnet.folder / "got.safetensors").items()}
    wanted = np.load(MODELS / f"{stem}.npz")
    assert got.keys() == {key for key in wanted if key.startswith("predicted/")}
    for key, array in got.items():
        np.testing.assert_allclose(array, wanted[key], rtol=0, atol=1e-5, strict=True)


def edited(folder, change, name="keras3-classifier.keras"):
    """A copy of a model, after change(its config)."""
    path = folder / "edited.keras"
    with zipfile.ZipFile(MODELS / name) as source, zipfile.ZipFile(path, "w") as copy:
        for member in source.namelist():
            content = source.read(member)
            if member == "config.json":
                change(config := json.loads(content))
                content = json.dumps(config)
            copy.writestr(member, content)
    return path


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    "model", ["classifier", "decoder", "branches", "series", "transformer", "memory"]
)
def test_it_predicts_and_scores_as_keras_did(cnet, convert, saved, model):
    path = MODELS / saved.format(model)
    convert(path)
    weights = f"{path.stem}.safetensors"
    assert_predicts_as_keras(cnet, weights, path.stem)
    if model not in ("decoder", "series", "transformer", "memory"):  # which were never compiled
        x, y = (as_options(side, recorded(cnet, path.stem, side)) for side in "xy")
        loss = np.load(path.with_suffix(".npz"))["loss"]
        assert cnet.json("eval", weights, *x, *y)["loss"] == pytest.approx(loss, rel=1e-5)


@pytest.mark.parametrize("saved", SAVED)
def test_layers_and_models_that_are_called_twice_keep_one_set_of_weights(cnet, convert, saved):
    path = MODELS / saved.format("siamese")
    convert(path)
    assert_predicts_as_keras(cnet, f"{path.stem}.safetensors", path.stem)
    assert cnet.json("graph", f"{path.stem}.yaml")["parameters"] == 12 + 12 + 12 + 12 + 4


@pytest.mark.parametrize("version", [2, 3])
def test_so_does_what_is_part_of_several_models(cnet, convert, version):
    path = MODELS / f"keras{version}-overlapping.keras"
    convert(path)
    assert_predicts_as_keras(cnet, f"{path.stem}.safetensors", path.stem)
    assert cnet.json("graph", f"{path.stem}.yaml")["parameters"] == 6 * 12 + 4


@pytest.mark.parametrize("saved", SAVED)
def test_masks_are_carried_over(cnet, convert, saved):
    path = MODELS / saved.format("padded")
    convert(path)
    assert_predicts_as_keras(cnet, f"{path.stem}.safetensors", path.stem)


@pytest.mark.parametrize(
    ("kind", "change", "reason"),
    [
        ("Embedding", lambda layer: layer["config"].update(mask_zero=False), "with mask="),
        ("Add", lambda layer: layer.update(class_name="Multiply"), "values that are masked"),
        (
            "SpatialDropout1D",
            lambda layer: layer.update(class_name="Rescaling", config={"scale": 2}),
            "Keras 3 passes a mask through",
        ),
    ],
)
def test_masks_that_keras_3_treats_otherwise_are_refused(convert, tmp_path, kind, change, reason):
    def edit(model):
        change(next(layer for layer in model["config"]["layers"] if layer["class_name"] == kind))

    assert reason in convert(edited(tmp_path, edit, "keras3-padded.keras"), status=2)


def test_the_spec_trains_once_its_data_is_uncommented(cnet, convert):
    stem = "keras3-branches"
    convert(MODELS / f"{stem}.keras")
    for name, file in (recorded(cnet, stem, "x") | recorded(cnet, stem, "y")).items():
        for split in "train", "test":
            (cnet.folder / f"{split}-{name}.npy").symlink_to(file)
    spec = cnet.folder / f"{stem}.yaml"
    spec.write_text(re.sub(r"(?m)^# (data:|fit:|  )", r"\1", spec.read_text()))
    run = cnet.train(spec, "--init-weights", f"{stem}.safetensors", "--epochs", 2)["run_dir"]
    before = load_file(cnet.folder / f"{stem}.safetensors")
    after = load_file(run / "last.safetensors")
    assert (after["first/kernel"] == before["first/kernel"]).all()  # frozen, by the model around it
    assert (after["mixer_first/kernel"] != before["mixer_first/kernel"]).any()


@pytest.mark.parametrize("saved", SAVED)
def test_the_arguments_of_compile_are_carried(convert, tmp_path, saved):
    path = MODELS / saved.format("classifier")
    convert(path)
    spec = yaml.safe_load((tmp_path / f"{path.stem}.yaml").read_text())
    rate = {"initial_learning_rate": 0.01, "decay_steps": 100, "decay_rate": 0.5, "staircase": True}
    rate["type"] = "ExponentialDecay"
    assert spec["optimizer"].pop("learning_rate") == rate
    assert spec["optimizer"] == {"type": "Adam", "amsgrad": True, "clipnorm": 1}
    assert (spec["loss"], spec["metrics"]) == ("sparse_categorical_crossentropy", ["accuracy"])


@pytest.mark.parametrize("saved", SAVED)
def test_all_that_cnet_lacks_is_named_at_once(convert, tmp_path, saved):
    said = convert(MODELS / saved.format("refused"), status=2)
    for pattern in [
        "'sequence'.*--input-shape",
        "'code'.*Lambda",
        "'odd'.*activity_regularizer",
        "'planar'.*channels_first",
        "'always'.*training=True",
        "'half'.*mixed_float16",
        "loss poisson",
    ]:
        assert re.search(pattern, said)
    assert ("RandomCrop" in said) == saved.startswith("keras3")
    assert list(tmp_path.iterdir()) == []


def test_an_activation_and_an_optimizer_that_cnet_lacks_are_named(cnet, convert):
    def change(config):
        config["config"]["layers"][-1]["config"]["activation"] = "softsign"
        config["compile_config"]["optimizer"] = "adamax"

    said = convert(edited(cnet.folder, change), status=2)
    assert "activation=softsign" in said
    assert "optimizer adamax" in said


def test_inference_leaves_out_only_what_training_needs(cnet, convert):
    path = edited(cnet.folder, lambda config: config["compile_config"].update(loss="poisson"))
    assert "--inference" in convert(path, status=2)
    assert "left out: loss: cnet has no loss poisson" in convert(path, "--inference")
    assert_predicts_as_keras(cnet, "edited.safetensors", "keras3-classifier")
    assert "Lambda" in convert(MODELS / "keras3-refused.keras", "--inference", status=2)


def test_an_open_shape_is_given_on_the_command_line(cnet, convert):
    def open_it(config):
        config["config"]["layers"][0]["config"]["batch_shape"] = [None, None, None, 3]
        config["config"]["build_input_shape"] = config["build_config"] = None

    path = edited(cnet.folder, open_it)
    assert "--input-shape image=" in convert(path, status=2)
    assert "does not fit" in convert(path, "--input-shape", "10,12,4", status=2)
    convert(path, "--input-shape", "10,12,3")
    assert_predicts_as_keras(cnet, "edited.safetensors", "keras3-classifier")


def test_a_custom_class_is_refused_though_it_has_a_known_name(convert, tmp_path):
    path = edited(tmp_path, lambda config: config["config"]["layers"][-1].update(module="mine"))
    assert "'kind': Dense is a custom class" in convert(path, status=2)


@pytest.mark.parametrize(
    ("option", "text"),
    [({"ignore_class": 0}, "no ignore_class=0"), ({"reduction": None}, "no reduction=None")],
)
def test_zero_and_none_are_not_taken_for_defaults(convert, tmp_path, option, text):
    def change(config):
        loss = {"module": "keras.losses", "class_name": "SparseCategoricalCrossentropy"}
        config["compile_config"]["loss"] = loss | {"config": option}

    assert text in convert(edited(tmp_path, change), status=2)


def test_a_sparse_loss_converts_unless_it_smooths_its_labels(convert, tmp_path):
    """Keras 3.16 saves the option, which earlier versions and cnet lack."""

    def smoothed(share):
        loss = {"module": "keras.losses", "class_name": "SparseCategoricalCrossentropy"}
        loss["config"] = {"label_smoothing": share}
        return edited(tmp_path, lambda config: config["compile_config"].update(loss=loss))

    assert "no label_smoothing=0.1" in convert(smoothed(0.1), status=2)
    convert(smoothed(0.0))


def test_a_norm_over_no_particular_axis_is_over_all(convert, tmp_path):
    def change(config):
        limit = {"class_name": "MaxNorm", "config": {"max_value": 1, "axis": None}}
        config["config"]["layers"][-1]["config"]["kernel_constraint"] = limit

    convert(edited(tmp_path, change))
    last = yaml.safe_load((tmp_path / "edited.yaml").read_text())["model"]["layers"][-1]
    assert last["kernel_constraint"] == {"type": "MaxNorm", "max_value": 1, "axis": [0, 1]}


def test_an_op_that_broadcasts_over_the_batch_is_refused(convert, tmp_path):
    def call(kind, module, *sources):
        tensors = [
            {"class_name": "__keras_tensor__", "config": {"keras_history": [source, 0, 0]}}
            for source in sources
        ]
        calls = [{"args": tensors, "kwargs": {}}] if sources else []
        name = {"name": kind.lower()}
        return name | {"module": module, "class_name": kind, "config": name, "inbound_nodes": calls}

    def change(config):
        layers = [
            call("InputLayer", "keras.layers"),
            call("Flatten", "keras.layers", "inputlayer"),
            call("Add", "keras.src.ops.numpy", "inputlayer", "flatten"),
        ]
        layers[0]["config"]["batch_shape"] = [None, 1, 4]
        ends = {"input_layers": [["inputlayer", 0, 0]], "output_layers": [["add", 0, 0]]}
        config.update(class_name="Functional", config={"layers": layers} | ends, compile_config={})

    assert "unequal ranks" in convert(edited(tmp_path, change), status=2)


def test_a_name_stays_text(cnet, convert):
    name = 'é: {"a", #b}'
    path = edited(cnet.folder, lambda c: c["config"]["layers"][-1]["config"].update(name=name))
    convert(path)
    assert cnet.json("graph", "edited.yaml")["layers"][-1]["name"] == name


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"", "is empty"),
        (b"<!DOCTYPE html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        ((MODELS / "keras3-decoder.keras").read_bytes()[:-100], "cut short"),
        ((MODELS / "keras2-decoder.h5").read_bytes()[:-100], "cut short"),
    ],
    ids=["empty", "html", "lfs", "keras", "h5"],
)
def test_what_is_no_model(convert, tmp_path, content, text):
    (tmp_path / "model").write_bytes(content)
    assert text in convert("model", status=3)


def test_a_file_is_replaced_only_by_force(convert, tmp_path):
    model, spec = MODELS / "keras3-decoder.keras", tmp_path / "keras3-decoder.yaml"
    spec.write_text("mine")
    assert "--force" in convert(model, status=5)
    assert (list(tmp_path.iterdir()), spec.read_text()) == ([spec], "mine")
    convert(model, "--force")
    assert "Conv2DTranspose" in spec.read_text()


def test_a_python_without_the_packages_says_how_to_get_them(convert):
    assert "pip install -r" in convert("model", status=2, command=(PYTHON, "-S", SCRIPT))


def test_it_works_when_installed_and_leaves_nothing_behind(cnet, convert, install):
    prefix = cnet.folder / "prefix"
    install(cnet, prefix)
    convert(MODELS / "keras2-decoder.h5", command=(PYTHON, prefix / "bin/cnet-from-keras"))
    assert_predicts_as_keras(cnet, "keras2-decoder.safetensors", "keras2-decoder")
    install(cnet, prefix, "uninstall")
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == []


def default_of(option):
    """What the description of an option in `cnet schema` ends in."""
    text = option["description"]
    ending = re.search(r"; (?:default )?([^;]*)\)$", text)[1]
    words = {"required": ..., "optional": "linear" if "one of linear" in text else None}
    return words[ending] if ending in words else yaml.safe_load(ending.replace("1e-", "1.0e-"))


def test_the_catalog_is_what_cnet_has(cnet):
    """A default that differed would be left out of a spec, and silently change the model."""
    catalog = runpy.run_path(str(REPO / "scripts/keras_import/catalog.py"))
    schema = json.loads(cnet("schema").stdout)["definitions"]
    for family, classes in catalog["FAMILIES"].items():
        real = {
            branch["if"]["properties"]["type"]["enum"][0]: branch["then"]["properties"]
            for branch in schema[family]["then"]["allOf"]
        }
        never_saved = {"Constant"} if "schedule" in family else {"l1_l2", "l2_loss", "Shared"}
        assert classes.keys() == real.keys() - never_saved
        for kind, options in classes.items():
            assert options == {key: default_of(real[kind][key]) for key in options}, kind
            for key in options.keys() & catalog["CHOICES"].keys():
                if kind.startswith("ZeroPadding"):  # whose padding is numbers
                    continue
                choices = re.search(r"one of ([^;]*);", real[kind][key]["description"])[1]
                assert set(catalog["CHOICES"][key]) <= set(choices.split(", ")), kind


def test_the_spec_in_the_guide_is_one_that_cnet_accepts(cnet):
    text = re.search(r"```yaml\n(.*?)```", (REPO / "man/cnet-keras.7.md").read_text(), re.S)[1]
    (cnet.folder / "guide.yaml").write_text(text)
    assert cnet.json("graph", "guide.yaml")["parameters"] == 27_210
