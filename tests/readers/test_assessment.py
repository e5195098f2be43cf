"""What the reports say of regressions, two classes, labels and tables, against NumPy."""

import csv
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from board import sets
from safetensors.numpy import load_file
from test_report import NASTY, Page, rows_of

ROWS = 300
HELD_OUT = slice(150, None)
COLUMNS = ["weak", NASTY, "constant"]


@pytest.fixture
def x():
    """Halves, so that many rows are equal and their probabilities tie."""
    numbers = np.random.default_rng(0).integers(-4, 5, (ROWS, 3)) / 2
    numbers[:, 2] = 1
    return numbers


def noisy(x, seed=1):
    return x @ [1, 3, 0] + np.random.default_rng(seed).normal(0, 2, ROWS)


def train(cnet, x, targets, loss, activation="linear", units=None, **y_options):
    """Trains one Dense layer. Returns the run, and the layer's sums on the validation rows."""
    with (cnet.folder / "table.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [[*COLUMNS, *targets], *zip(*x.T, *targets.values(), strict=True)]
        )
    layer = {"type": "Dense", "name": "out", "units": units or len(targets)}
    spec = {
        "data": {
            "train": {
                "x": {"path": "table.csv", "columns": COLUMNS},
                "y": {"path": "table.csv", "columns": list(targets), **y_options},
            },
            "validation_split": 0.5,
        },
        "model": {"input_shape": [3], "layers": [layer | {"activation": activation}]},
        "loss": loss,
        "optimizer": {"type": "Adam", "learning_rate": 0.1},
        "fit": {"epochs": 10, "batch_size": 16},
    }
    (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    run = cnet.train("spec.yaml")["run_dir"]
    weights = load_file(run / "last.safetensors")
    return run, x[HELD_OUT] @ weights["out/kernel"] + weights["out/bias"]


def assess(cnet):
    return cnet.json("eval", "--split", "validation", "--report", "out")["assessment"]["out"]


def near(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-6)


def sigmoid(sums):
    return 1 / (1 + np.exp(-sums))


def f1(truth, said):
    return 2 * (truth & said).sum() / (truth.sum() + said.sum())


def roc_auc(truth, scores):
    return (np.sign(scores[truth, None] - scores[~truth]).mean() + 1) / 2


def log_loss(truth, probabilities):
    return -np.log(np.where(truth, probabilities, 1 - probabilities)).mean()


def pictures_of(path):
    parts = path.read_text().split("<svg")[1:]
    return [ElementTree.fromstring(f"<svg{part.split('</svg>')[0]}</svg>") for part in parts]


@pytest.mark.parametrize("units", [{"scale": 0.01, "offset": -10}, {"standardize": True}])
def test_a_regression_is_reported_in_the_units_of_its_file(cnet, x, units):
    price = 1000 + 100 * noisy(x)
    run, sums = train(cnet, x, {"price": price}, "mse", **units)
    mean, std = (1000, 100) if "scale" in units else (price[:150].mean(), price[:150].std())
    actual, predicted = price[HELD_OUT], mean + sums[:, 0] * std
    residuals = actual - predicted
    rmse = np.sqrt((residuals**2).mean())
    found = assess(cnet)
    r2 = 1 - rmse**2 / actual.var()
    assert found["model"] == near({"rmse": rmse, "mae": abs(residuals).mean(), "r2": r2})
    spread = abs(actual - actual.mean()).mean()
    assert found["trivial"] == near({"rmse": actual.std(), "mae": spread, "r2": 0})

    worst = np.argsort(-abs(residuals))[:24]
    rows = rows_of(cnet.folder / "out/worst_rows.csv")
    assert [int(row["sample"]) for row in rows] == list(150 + worst)
    assert [float(row["residual"]) for row in rows] == near(residuals[worst])
    for path in run / "report.html", cnet.folder / "out/evaluation.html":
        assert f"trivial guess: {actual.std():.4g}" in Page(path).text
        dots = [len(picture.findall("g/circle")) for picture in pictures_of(path)]
        assert dots.count(150) == 2


def test_each_of_several_numbers_has_its_scores(cnet, x):
    targets = {"near": noisy(x), "fixed": np.ones(ROWS)}
    _, sums = train(cnet, x, targets, "mse")
    found, actual = assess(cnet), targets["near"][HELD_OUT]
    r2 = 1 - ((actual - sums[:, 0]) ** 2).mean() / actual.var()
    assert {row["name"]: row["r2"] for row in found["targets"]} == {"near": near(r2), "fixed": None}
    assert found["model"]["r2"] == near(r2)


@pytest.mark.parametrize("units", [1, 2])
def test_two_classes_have_curves_and_a_best_threshold(cnet, x, units):
    kind = np.where(noisy(x) > 2, "yes", "no")
    if units == 1:
        run, sums = train(cnet, x, {"kind": kind}, "binary_crossentropy", "sigmoid")
    else:
        run, sums = train(cnet, x, {"kind": kind}, "sparse_categorical_crossentropy", "softmax", 2)
    truth = kind[HELD_OUT] == "yes"
    p = sigmoid(sums[:, 0] if units == 1 else sums[:, 1] - sums[:, 0]).round(12)
    found, share = assess(cnet), truth.mean()
    assert found["model"] == near(
        {
            "accuracy": ((p > 0.5) == truth).mean(),
            "f1": f1(truth, p > 0.5),
            "roc_auc": roc_auc(truth, p),
            "average_precision": np.mean([truth[p >= each].mean() for each in p[truth]]),
            "log_loss": log_loss(truth, p),
        }
    )
    trivial = {"accuracy": 1 - share, "f1": 0, "roc_auc": 0.5, "average_precision": share}
    assert found["trivial"] == near(trivial | {"log_loss": log_loss(truth, share)})
    best = found["best_f1"]
    assert best["f1"] == near(max(f1(truth, p >= each) for each in p))
    assert best["f1"] == near(f1(truth, p > best["threshold"]))
    curve = rows_of(cnet.folder / "out/threshold_curve.csv")
    assert len(curve) == len(set(p))
    for row in curve:
        assert float(row["precision"]) == near(truth[p > float(row["threshold"])].mean())
    assert f"at {best['threshold']}" in Page(run / "report.html").text
    text = cnet("eval", "--split", "validation", "--report", "out").stdout
    assert "the most frequent class, no" in text and f"threshold {best['threshold']} " in text


def test_samples_of_one_class_have_no_curve(cnet, x):
    kind = (noisy(x) > 0) & (np.arange(ROWS) < 150)
    train(cnet, x, {"kind": kind.astype(int)}, "binary_crossentropy", "sigmoid")
    cnet("eval", "--split", "train", "--report", "out")
    assert (cnet.folder / "out/threshold_curve.csv").exists()
    found = assess(cnet)
    assert found["model"]["roc_auc"] is None and "best_f1" not in found
    assert not (cnet.folder / "out/threshold_curve.csv").exists()


def test_each_label_has_its_scores(cnet, x):
    labels = {"common": noisy(x) > -3, "rare": noisy(x, 2) > 4}
    loss = {"type": "BinaryCrossentropy", "from_logits": True}
    run, sums = train(cnet, x, {name: has.astype(int) for name, has in labels.items()}, loss)
    truth, found = np.stack(list(labels.values()), 1)[HELD_OUT], assess(cnet)
    assert [row["name"] for row in found["targets"]] == list(labels)
    for row, has, scores in zip(found["targets"], truth.T, sums.T.round(12), strict=True):
        assert (row["samples"], row["f1"]) == (has.sum(), near(f1(has, scores > 0)))
        assert row["roc_auc"] == near(roc_auc(has, scores))
    assert found["model"]["micro_f1"] == near(f1(truth, sums > 0))
    assert found["model"]["log_loss"] == near(log_loss(truth, sigmoid(sums)))
    assert found["trivial"]["binary_accuracy"] == near((truth == [True, False]).mean())
    for row in rows_of(cnet.folder / "out/worst_rows.csv"):
        at = int(row["sample"]) - 150
        assert row["missed"] == ", ".join(np.array(list(labels))[truth[at] & (sums[at] <= 0)])
    assert "Each label" in Page(run / "report.html").text


def test_a_column_is_as_important_as_shuffling_it_hurts(cnet, x):
    y = noisy(x)
    run, sums = train(cnet, x, {"y": y}, "mse")
    found = {row["column"]: row["importance"] for row in assess(cnet)["importance"]}
    assert list(found) == [NASTY, "weak", "constant"] and found["constant"] == 0

    # Over all permutations, each row meets the column's value in every row equally often.
    residuals = y[HELD_OUT] - sums[:, 0]
    part = x[HELD_OUT, 1] * load_file(run / "last.safetensors")["out/kernel"][1]
    shuffled = np.sqrt((((residuals + part)[:, None] - part) ** 2).mean())
    assert found[NASTY] == pytest.approx(shuffled - np.sqrt((residuals**2).mean()), rel=0.1)
    page = Page(run / "report.html")
    assert "script" not in page.tags and f"{NASTY}{found[NASTY]:.4g}" in page.text


@pytest.mark.parametrize("stream", [False, True])
def test_mistakes_are_shown_with_their_rows(cnet, x, stream):
    kind = (noisy(x) > 0).astype(int)
    train(cnet, x, {"kind": kind}, "binary_crossentropy", "sigmoid")
    lines = (cnet.folder / "table.csv").read_text().splitlines()
    notes = ["note", *(f"<i>row {i}" for i in range(ROWS))]
    text = "".join(f"{line},{note}\n" for line, note in zip(lines, notes, strict=True))
    (cnet.folder / "table.csv").write_text(text)
    options = sets(
        "data.train.x.rows=40..299",
        "data.train.y.rows=40..299",
        "data.random_split=true",
        f"data.pipeline.stream={str(stream).lower()}",
    )
    page = Page(cnet.train("spec.yaml", *options)["run_dir"] / "report.html")
    assess(cnet)
    rows = rows_of(cnet.folder / "out/worst_rows.csv")
    mistakes = rows_of(cnet.folder / "out/worst_mistakes.csv")
    assert rows and [row["sample"] for row in rows] == [row["sample"] for row in mistakes]
    for row in rows:
        at = int(row["sample"])
        assert row["note"] == f"<i>row {at}" and row["note"] in page.text
        assert float(row["weak"]) == x[at, 0]
        assert row["actual"] == row["kind"] == str(kind[at]) != row["predicted"]


def test_each_output_is_reported_and_a_run_draws_from_many_samples(cnet):
    x = np.random.default_rng(0).normal(size=(10_500, 2)).astype("f4")
    for name, array in ("x", x), ("size", 3 * x[:, :1]), ("kind", (x[:, 1] > 0).astype("u1")):
        np.save(cnet.folder / f"{name}.npy", array)
    (cnet.folder / "two.yaml").write_text("""
        data: {train: {x: x.npy, y: {size: size.npy, kind: kind.npy}}}
        model:
          input_shape: [2]
          layers:
            - {type: Dense, name: both, units: 4}
            - {type: Dense, name: size, units: 1, from: both}
            - {type: Dense, name: kind, units: 2, from: both, activation: softmax}
          outputs: [size, kind]
        loss: {size: mse, kind: sparse_categorical_crossentropy}
        optimizer: {type: Adam, learning_rate: 0.1}
        fit: {epochs: 1, batch_size: 256}
    """)
    page = Page(cnet.train("two.yaml")["run_dir"] / "report.html")
    assert page.text.count("on 10,000 randomly drawn training samples") == 2
    found = cnet.json("eval", "--split", "train", "--report", "out")["assessment"]
    assert {name: (of["samples"], of["importance"][0]["column"]) for name, of in found.items()} == {
        "size": (10_500, "0"),
        "kind": (10_500, "1"),
    }
    assert rows_of(cnet.folder / "out/classes.csv")
    assert "residual" in rows_of(cnet.folder / "out/size/worst_rows.csv")[0]


def test_only_a_learning_rate_that_changes_has_a_chart(cnet, tiny_spec):
    decay = "{type: ExponentialDecay, initial_learning_rate: 0.1, decay_steps: 1, decay_rate: 0.9}"
    for options, has_chart in ([], False), (["--set", f"optimizer.learning_rate={decay}"], True):
        page = cnet.train(tiny_spec, *options)["run_dir"] / "report.html"
        assert ("<h3>learning rate" in page.read_text()) == has_chart


def test_all_that_a_feature_gives_is_shuffled_together(cnet, x):
    """Were its one-hot elements shuffled apart, a row could have no category or two."""
    x[:, 1] = np.where(x[:, 1] > 0, 1, -1)
    y = 10 * x[:, 1]
    train(cnet, x, {"y": y}, "mse")
    spec = yaml.safe_load((cnet.folder / "spec.yaml").read_text())
    features = {"weak": {"type": "Number", "bins": 4}, NASTY: "Category"}
    spec["data"]["train"]["x"] = {"path": "table.csv", "features": features}
    del spec["model"]["input_shape"]
    (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    cnet.train("spec.yaml", "--epochs", 60)
    found = {row["column"]: row["importance"] for row in assess(cnet)["importance"]}
    assert list(found) == [NASTY, "weak"]
    assert found[NASTY] == pytest.approx(np.sqrt(2) * y[HELD_OUT].std(), rel=0.1)
