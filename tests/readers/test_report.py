"""report.html, cnet eval --report and Graphviz's pictures, as their readers see them."""

import csv
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from board import forward, sets, write_digits
from PIL import Image
from safetensors.numpy import load_file

NASTY = '<script>"a" & b</script>'


@pytest.fixture(autouse=True)
def data(tmp_path, write_idx):
    return write_digits(tmp_path, write_idx)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def samples_right(run):
    found = re.search(r"(\d+) of (\d+) (\w+) samples right", Page(run / "report.html").text)
    return int(found[1]) / int(found[2]), found[3]


def test_the_report_stands_alone_and_keeps_names_as_text(cnet):
    result = cnet.train("digits.yaml", *sets(f"name='{NASTY}'", f"model.layers.2.name='{NASTY}'"))
    page = Page(result["run_dir"] / "report.html")
    assert "script" not in page.tags and {"svg", "table", "img"} <= page.tags
    assert all(link.startswith("data:") for link in page.links)
    assert NASTY in page.text and "clipnorm: 0.9" in page.text
    accuracy = pytest.approx(result["history"]["val_accuracy"][-1])
    assert samples_right(result["run_dir"]) == (accuracy, "validation")


def test_the_report_is_of_the_weights_that_the_run_ends_with_and_never_of_the_test_split(cnet):
    stopping = """{type: EarlyStopping, monitor: loss, mode: max, patience: 9,
                   restore_best_weights: true}"""
    options = sets("data.validation_split=0", "data.test={x: absent, y: absent}")
    result = cnet.train("digits.yaml", "--epochs", 9, *options, *sets(f"callbacks=[{stopping}]"))
    accuracy = cnet.json("eval", result["run_dir"], "--split", "train")["accuracy"]
    assert accuracy < result["history"]["accuracy"][-1] - 0.1
    assert samples_right(result["run_dir"]) == (pytest.approx(accuracy), "training")


@pytest.mark.parametrize(
    "variant",
    [
        [],
        ["data.train.y=hot.idx", "loss=categorical_crossentropy"],
        [
            "model.layers.3.activation=linear",
            "loss={type: SparseCategoricalCrossentropy, from_logits: true}",
        ],
    ],
    ids=["sparse", "one-hot", "logits"],
)
def test_eval_report(cnet, data, write_idx, variant):
    x, y = data
    write_idx(cnet.folder / "hot.idx", np.eye(3, dtype="f4")[y])
    run = cnet.train("digits.yaml", *sets("data.validation_split=0.5", *variant))["run_dir"]
    cnet("eval", run, "--split", "validation", "--report", "out/deep")
    out = cnet.folder / "out/deep"
    probabilities = forward(load_file(run / "last.safetensors"), x)[1]
    matrix = np.zeros((3, 3), int)
    np.add.at(matrix, (y[50:], probabilities[50:].argmax(1)), 1)

    written = np.loadtxt(out / "confusion_matrix.csv", int, delimiter=",", skiprows=1)[:, 1:]
    np.testing.assert_equal(written, matrix)
    for label, row in enumerate(rows_of(out / "classes.csv")):
        assert float(row["recall"]) == pytest.approx(matrix[label, label] / matrix[label].sum())
        assert int(row["predicted"]) == matrix[:, label].sum()
    wrong = [i for i in range(50, 100) if probabilities[i].argmax() != y[i]]
    worst = sorted(wrong, key=lambda i: probabilities[i, y[i]])[:24]
    mistakes = rows_of(out / "worst_mistakes.csv")
    assert worst and [int(row["sample"]) for row in mistakes] == worst
    for i, row in zip(worst, mistakes, strict=True):
        assert float(row["true_probability"]) == pytest.approx(probabilities[i, y[i]], rel=1e-4)
    for name in "classes", "confusion_matrix", "worst_mistakes":
        Image.open(out / f"{name}.png").load()


def test_graph_pictures(cnet):
    options = ["graph", "digits.yaml", *sets(f"model.layers.2.name='{NASTY}'")]
    cnet(*options, "-o", "$(a) b.svg")
    cnet(*options, "--ops", "--png", "-o", "ops")
    svg = (cnet.folder / "$(a) b.svg").read_text()
    assert svg == cnet(*options, "--svg").stdout == cnet.json(*options, "--svg")["svg"]
    assert NASTY in "".join(ElementTree.fromstring(svg).itertext())
    assert Image.open(cnet.folder / "ops").format == "PNG"


def test_a_run_that_waited_for_data_says_so_and_counts_what_it_skipped(cnet):
    noise = np.random.default_rng(0).integers(0, 256, (400, 400), np.uint8)
    for name in "abc":
        (cnet.folder / "photos" / name).mkdir(parents=True)
        for number in range(20):
            Image.fromarray(noise).save(cnet.folder / f"photos/{name}/{number}.png")
    broken = cnet.folder / "photos/a/0.png"
    broken.write_bytes(broken.read_bytes()[:5000])
    options = sets(
        "data={train: {x: {path: photos, resize: [8, 8]}}}",
        "data.pipeline={stream: true, skip_corrupt: true}",
        "model.input_shape=[8, 8, 1]",
    )
    said = cnet("train", "digits.yaml", "--epochs", 10, *options).stderr
    assert re.search(r"waited for data \d+% of the time; .*data\.pipeline", said)
    [record] = cnet.folder.glob("logs/fit/*/run.json")
    assert json.loads(record.read_text())["skipped_samples"] == 1
    assert "waited" not in cnet("train", "digits.yaml").stderr
