"""Tables as people export them, from cnet init to predictions."""

import csv
import datetime

import numpy as np
import pytest
import yaml

ROWS = 120


@pytest.fixture
def random():
    return np.random.default_rng(0)


def write_table(cnet, columns, name="t.csv"):
    with (cnet.folder / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])


def init(cnet, columns):
    """Returns the spec's data section, and what cnet said."""
    write_table(cnet, columns)
    said = cnet("init", "t.csv", "--target", "y", "-o", "spec.yaml").stderr
    return yaml.safe_load((cnet.folder / "spec.yaml").read_text(encoding="utf-8"))["data"], said


def encoded(cnet):
    cnet("train", "spec.yaml", "--epochs", "1")
    cnet("predict", "--x", "t.csv", "--fetch", "input", "-o", "x.npy")
    return np.load(cnet.folder / "x.npy")


def assert_is_standardised(column, values):
    assert np.corrcoef(column, values)[0, 1] == pytest.approx(1, abs=1e-6)


def test_units_and_thousands_are_read_as_amounts(cnet, random):
    amounts = random.integers(-3000, 3000, ROWS)
    columns = {
        "price": [f"{'-' * int(n < 0)}${abs(n):,}" for n in amounts],
        "rate": [f"{n / 100}%" for n in amounts],
        "rent": [f"{n}\N{NO-BREAK SPACE}€" for n in amounts],
        "weight": [f"{n} kg" for n in amounts],
        "count": [f"{n:,}" for n in amounts],
        "y": [f"{n:,}" for n in random.integers(0, 5000, ROWS)],
    }
    data, _ = init(cnet, columns)
    assert data["train"]["x"]["features"]["weight"] == {"type": "Number", "unit": "kg"}
    assert data["train"]["y"]["standardize"]
    inputs = encoded(cnet)
    assert inputs.shape[1] == 5
    for column in inputs.T:
        assert_is_standardised(column, amounts)
    columns["weight"][1] = "5 g"
    write_table(cnet, columns, "later.csv")
    assert "row 3, column 'weight': '5 g'" in cnet("predict", "--x", "later.csv", status=3).stderr


def test_three_decimals_are_not_taken_for_thousands(cnet, random):
    x, y = random.normal(size=(2, ROWS))
    rates = [f"1,{i:03}" if i % 10 else "2" for i in range(ROWS)]
    data, said = init(cnet, {"x": x, "rate": rates, "y": y})
    assert "decimal" not in data["train"]["x"]
    assert "left out of the inputs: rate" in said


def test_short_years_and_times_get_a_format(cnet, random):
    hours = random.integers(0, 9000, ROWS)
    times = [datetime.datetime(2020, 1, 1) + datetime.timedelta(hours=int(n)) for n in hours]
    columns = {
        "sold": [f"{time:%m/%d/%y %H:%M}" for time in times],
        "opens": [f"{time:%H:%M}" for time in times],
        "unclear": [f"0{i % 9 + 1}/0{i % 7 + 1}/24" for i in range(ROWS)],
        "either_end": [f"{time:%y-%m}-{i % 28 + 1}" for i, time in enumerate(times)],
        "y": random.normal(size=ROWS),
    }
    data, said = init(cnet, columns)
    assert data["train"]["x"]["features"] == {
        "sold": {"type": "Date", "format": "%m/%d/%y %H:%M"},
        "opens": {"type": "Date", "format": "%H:%M"},
    }
    assert "left out of the inputs: unclear, either_end;" in said
    assert_is_standardised(encoded(cnet)[:, 0], hours)


def test_codes_are_categories_and_outliers_get_bins(cnet, random):
    columns = {
        "zip": random.choice(["01234", "10001", "94110"], ROWS),
        "account": 10**17 + random.integers(0, 5, ROWS),
        "term": random.choice(["1 year", "2 years", "10+ years"], ROWS),
        "level": [-999 if i % 20 == 0 else x for i, x in enumerate(random.normal(size=ROWS))],
        "y": random.normal(size=ROWS),
    }
    data, _ = init(cnet, columns)
    assert data["train"]["x"]["features"] == {
        "zip": "Category",
        "account": "Category",
        "term": "Category",
        "level": {"type": "Number", "bins": 8},
    }


def test_true_and_false_are_predicted_as_they_are_spelt(cnet, random):
    x = random.normal(size=ROWS)
    init(cnet, {"x": x, "y": x > 0})
    cnet("train", "spec.yaml", "--epochs", "20")
    write_table(cnet, {"x": [-2, 2]}, "later.csv")
    assert cnet("predict", "--x", "later.csv", "--columns", "y").stdout == "y\nFalse\nTrue\n"


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (["yes", "no", "Yes"], "'yes' and 'Yes', which are taken as two classes"),
        (["0", "1", "n/a"], "'n/a' among its numbers"),
    ],
)
def test_doubtful_classes_draw_a_warning(cnet, random, labels, words):
    _, said = init(cnet, {"x": random.normal(size=ROWS), "y": labels * (ROWS // 3)})
    assert words in said


def test_a_cell_with_no_labels_is_a_target(cnet, random):
    tags = ["a", "b", "a|b", ""] * (ROWS // 4)
    data, _ = init(cnet, {"x": random.normal(size=ROWS), "y": tags})
    assert "pipeline" not in data


def test_a_later_file_in_other_units_draws_a_warning(cnet, random):
    metres, y = random.normal(2, 0.3, (2, ROWS))
    init(cnet, {"height": metres, "y": y})
    cnet("train", "spec.yaml", "--epochs", "1")
    write_table(cnet, {"height": metres + 1}, "taller.csv")
    write_table(cnet, {"height": metres * 100}, "centimetres.csv")
    assert "warning" not in cnet("predict", "--x", "taller.csv").stderr
    assert "'height' has values that" in cnet("predict", "--x", "centimetres.csv").stderr


def test_targets_that_float32_blurs_draw_a_warning(cnet, random):
    x, y = random.normal(size=(2, ROWS))
    init(cnet, {"x": x, "y": 1.7e9 + 300 * y})
    assert "float32 has steps of 128" in cnet("train", "spec.yaml", "--epochs", "1").stderr


def test_a_fold_that_lacks_the_rare_class_draws_a_warning(cnet, random):
    init(cnet, {"x": random.normal(size=ROWS), "y": [1, 1] + [0] * (ROWS - 2)})
    arguments = ("train", "spec.yaml", "--epochs", "1", "--folds")
    assert "warning" not in cnet(*arguments, "2").stderr
    assert cnet(*arguments, "4").stderr.count("a fold has no sample of class 1") == 1


def test_a_gap_in_a_target_is_not_sent_to_features(cnet, random):
    x, y = random.normal(size=(2, ROWS))
    init(cnet, {"x": x, "y": ["", *y[1:]]})
    said = cnet("check", "spec.yaml").stderr
    assert "row 2, column 2 ('y'): '' is a missing value" in said
    assert "features" not in said
