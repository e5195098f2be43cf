"""cnet init --task forecast, and the shipped forecasting spec."""

import csv
import io
import json

import numpy as np
import pytest

ROWS = 150
STEPS = np.arange(ROWS + 40)
SALES = 500 + 2 * STEPS + 40 * np.sin(2 * np.pi * STEPS / 12)


def write_series(path, columns):
    rows = len(next(iter(columns.values())))
    days = np.datetime64("2024-01-01") + np.arange(rows)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["day", *columns])
        writer.writerows(zip(days, *columns.values(), strict=True))


def forecast(cnet, *options):
    """Trains the spec as it stands, and returns its forecast past the last row."""
    cnet("init", "series.csv", "--task", "forecast", "-o", "spec.yaml", *options)
    cnet("check", "spec.yaml", "--strict")
    cnet("train", "spec.yaml", "--epochs", "100")
    *_, last = csv.DictReader(io.StringIO(cnet("predict", "--x", "series.csv").stdout))
    return {name: float(value) for name, value in last.items()}


def test_every_column_of_numbers_goes_on_with_its_trend_and_season(cnet):
    write_series(
        cnet.folder / "series.csv",
        {"id": range(ROWS), "sales": SALES[:ROWS], "debt": -SALES[:ROWS] / 100},
    )
    expected = {}
    for step in range(1, 8):
        expected[f"sales+{step}"] = SALES[ROWS - 1 + step]
        expected[f"debt+{step}"] = -SALES[ROWS - 1 + step] / 100
    assert forecast(cnet) == pytest.approx(expected, rel=0.01)


def test_a_target_follows_the_past_of_another_column(cnet):
    rain = np.random.default_rng(0).normal(size=700).round(3)
    write_series(cnet.folder / "series.csv", {"rain": rain[30:], "flow": 50 + 10 * rain[:-30]})
    found = forecast(cnet, "--target", "flow")
    assert list(found.values()) == pytest.approx(50 + 10 * rain[-30:-6], abs=3)


def test_units_and_thousands_reach_the_spec(cnet):
    sales = [f"{round(value * 1.5):,}" for value in SALES[:ROWS]]
    prices = [f"${i % 23 / 4:.2f}" for i in range(ROWS)]
    write_series(cnet.folder / "series.csv", {"sales": sales, "price": prices})
    assert forecast(cnet, "--target", "sales")["sales+1"] == pytest.approx(
        1.5 * SALES[ROWS], rel=0.05
    )


def test_gaps_in_the_last_rows_are_told_of(cnet):
    write_series(cnet.folder / "series.csv", {"sales": SALES[:ROWS]})
    forecast(cnet)
    write_series(cnet.folder / "later.csv", {"sales": [*SALES[:ROWS]] * 8 + ["", ""]})
    said = cnet("predict", "--x", "later.csv").stderr
    assert "column 'sales' has gaps in 2 of its first 1202 rows" in said


def test_the_shipped_spec_has_the_usual_test_windows(cnet, repo):
    values = np.random.default_rng(0).integers(0, 9, size=(7, 14500))
    names = ["HUFL", "HULL", "MUFL", "MULL", "LUFL", "LULL", "OT"]
    write_series(cnet.folder / "ETTh1.csv", dict(zip(names, values, strict=True)))
    spec = repo / "specs/forecast.yaml"
    checked = json.loads(cnet("check", spec, "--data-dir", ".", "--strict", "--json").stdout)
    assert checked["samples"] == {"train": 8449, "validation": 2785, "test": 2785}
