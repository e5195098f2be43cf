"""TextVectorization, judged by what tf.keras recorded, and its bags judged by dense products."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from safetensors import safe_open
from safetensors.numpy import load_file

CORPUS, *CASES = json.loads((Path(__file__).parents[1] / "keras/text/cases.json").read_text())


def write_table(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, *rows])


def write_spec(cnet, features, layers, data, **more):
    train = {"x": {"path": "t.csv", "features": features}, "y": {"path": "t.csv", "columns": "y"}}
    spec = {"data": {"train": train} | data, "model": {"layers": layers}, "loss": "mse"} | more
    (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))


@pytest.mark.parametrize("case", CASES, ids=lambda case: json.dumps(case["options"]))
def test_vocabulary_and_outputs_are_those_of_keras(cnet, case):
    texts = CORPUS["training"] + CORPUS["later"]
    write_table(cnet.folder / "t.csv", ["text", "y"], [[text, 1] for text in texts])
    write_spec(
        cnet,
        {"text": {"type": "TextVectorization"} | case["options"]},
        [{"type": "Dense", "units": 1}],
        {"validation_split": (len(CORPUS["later"]) - 0.5) / len(texts)},
        fit={"epochs": 1},
    )
    run = cnet.train("spec.yaml")["run_dir"]
    with safe_open(run / "last.safetensors", "np") as file:
        (fitted,) = json.loads(file.metadata()["decoding"])["inputs"]["input"]["fitted"]
    assert fitted["vocabulary"] == case["vocabulary"]

    given = cnet.json("predict", run, "--x", "t.csv", "--fetch", "input")["predictions"]["input"]
    got, expected = np.reshape(given, (len(texts), -1)), np.array(case["outputs"])
    if not {"output_mode", "output_sequence_length"} & set(case["options"]):
        # Keras pads to the longest text of a batch, and cnet to the longest of training.
        longest = np.count_nonzero(expected[: len(CORPUS["training"])], axis=1).max()
        expected = expected[:, :longest]
    np.testing.assert_allclose(got, expected, rtol=1e-5)


def write_bags(cnet, units):
    random = np.random.default_rng(0)
    words = [f"w{i}" for i in range(300)]
    rows = [
        [i % 5, " ".join(random.choice(words, i % 9)), "abc"[i % 3], random.normal()]
        for i in range(70)
    ]
    write_table(cnet.folder / "t.csv", ["n", "text", "kind", "y"], rows)
    text = {"type": "TextVectorization", "output_mode": "tf_idf"}
    write_spec(
        cnet,
        {"n": "Number", "text": text, "kind": "Category"},
        [{"type": "Dense", "units": units, "activation": "relu"}, {"type": "Dense", "units": 1}],
        {"validation_split": 0.2},
        optimizer={"type": "SGD", "learning_rate": 0.05, "momentum": 0.5, "clipnorm": 1},
        fit={"epochs": 3, "batch_size": 16},
    )


def trained_weights(cnet, *arguments, **env):
    return load_file(cnet.train(*arguments, env=env)["run_dir"] / "last.safetensors")


@pytest.mark.parametrize(("units", "kernels"), [(5, None), (53, None), (53, "reference")])
def test_a_sparse_product_trains_as_the_dense_one_does(cnet, units, kernels):
    write_bags(cnet, units)
    env = {"CNET_KERNELS": kernels} if kernels else {}
    profile = cnet("train", "spec.yaml", "--profile", "--json", env={"CNET_FUSE": "1"} | env).stdout
    assert "sparse_matmul_kernel_gradient" in profile
    sparse = trained_weights(cnet, "spec.yaml", "--threads", 3, CNET_FUSE="1", **env)
    dense = trained_weights(cnet, "spec.yaml", "--threads", 1, CNET_FUSE="0", **env)
    for name, expected in dense.items():
        np.testing.assert_allclose(sparse[name], expected, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("pipeline", ["{}", "{stream: true}", "{cache: samples}"])
def test_texts_give_the_same_weights_streamed_cached_and_resumed(cnet, pipeline):
    write_bags(cnet, 8)
    whole = trained_weights(cnet, "spec.yaml")
    run = cnet.train("spec.yaml", "--epochs", 1, "--set", f"data.pipeline={pipeline}")["run_dir"]
    resumed = trained_weights(cnet, "--resume", run, "--epochs", 3)
    for name, expected in whole.items():
        np.testing.assert_array_equal(resumed[name], expected, err_msg=name)


def write_pairs(cnet, left, right, tower):
    """The last row has the same cell in both columns, whose other cells differ."""
    rows = [["b b c", "a d", 1], ["b", "a a c", 0], ["a b", "a b", 1]]
    write_table(cnet.folder / "t.csv", ["p", "q", "y"], rows)
    x = {"left": {"p": left}, "right": {"q": right}}
    x = {name: {"path": "t.csv", "features": features} for name, features in x.items()}
    layers = [
        {"type": "Tower", "name": "tower", "from": "left"},
        {"type": "Shared", "name": "twin", "layer": "tower", "from": "right"},
        {"type": "Dot", "axes": 1, "from": ["tower", "twin"]},
    ]
    spec = {
        "data": {"train": {"x": x, "y": {"path": "t.csv", "columns": "y"}}},
        "model": {"blocks": {"Tower": {"layers": tower}}, "layers": layers},
        "loss": "mse",
    }
    (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))


EMBEDS = [{"type": "Embedding", "output_dim": 3, "mask_zero": True}, "GlobalAveragePooling1D"]
DROPS = [{"type": "Dropout", "rate": 0.1}, {"type": "Dense", "units": 3}]
BAG = {"type": "TextVectorization", "output_mode": "tf_idf"}


@pytest.mark.parametrize(
    ("left", "right", "tower"),
    [
        ("TextVectorization", {"type": "TextVectorization", "output_sequence_length": 7}, EMBEDS),
        (BAG, BAG, DROPS),
        ("Category", "Category", DROPS),
    ],
)
def test_inputs_of_a_shared_layer_have_one_vocabulary(cnet, left, right, tower):
    write_pairs(cnet, left, right, tower)
    run = cnet.train("spec.yaml")["run_dir"]
    made = cnet.json("predict", run, "--split", "train", "--fetch", "left,right")["predictions"]
    ours, theirs = (np.trim_zeros(made[name][-1], "b") for name in ("left", "right"))
    assert ours == theirs
    assert len({tuple(np.trim_zeros(row, "b")) for row in made["left"] + made["right"]}) == 5


def test_inputs_of_a_shared_layer_with_other_kinds_of_features_draw_a_warning(cnet):
    write_pairs(cnet, "TextVectorization", {"type": "Category", "output_mode": "int"}, EMBEDS)
    assert cnet("check", "spec.yaml").stderr.count("are encoded differently") == 1
