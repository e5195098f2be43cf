"""The metadata of an ONNX file is enough: the manual's caller gives what cnet predict does."""

import csv
import io
import json
import sys

import numpy as np
import onnx
import pytest
import yaml

WORDS = ["Card", "lost,", "fee", "café", "É", "pin!", "top-up", "NA", "a\nb", "don't"]


def write_table(path, rows, seed, **changes):
    random = np.random.default_rng(seed)
    table = [
        {
            "age": "?" if i % 7 == 0 else f"{random.normal(40, 9):.1f}",
            "fare": f"{random.exponential(20):.2f}",
            "flat": "1",
            "town": random.choice(["Oslo", "Köln", "3", "", "Rome"]),
            "seen": "" if i % 9 == 0 else f"2024-{i % 12 + 1:02}-{i % 27 + 1:02} {i % 24:02}:30",
            "note": " ".join(random.choice(WORDS, random.integers(0, 6))),
            "kind": ["cat", "dog", "émeu"][i % 3],
            "left": ["no", "yes"][i % 2],
            "price": f"{random.normal(5000, 100):.0f}",
        }
        for i in range(rows)
    ]
    for i, (column, cell) in enumerate(changes.items()):
        table[i + 1][column] = cell
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, random.permutation(list(table[0])))
        writer.writeheader()
        writer.writerows(table)


@pytest.fixture
def both(cnet, manual_blocks, monkeypatch, capsys):
    """both(x, y, layers, loss) trains, and returns the rows of cnet predict and of the caller."""
    (program,) = [block for block in manual_blocks("cnet-onnx.7.md") if "import csv" in block]
    write_table(cnet.folder / "train.csv", 60, 0)
    write_table(cnet.folder / "new.csv", 20, 1, town="Bern", note="unheard of " * 9, fare="")

    def run(x, y, layers, loss):
        sources = {"x": {"path": "train.csv"} | x, "y": {"path": "train.csv"} | y}
        spec = {"data": {"train": sources}, "model": {"layers": layers}, "loss": loss}
        (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
        cnet.train("spec.yaml", "--threads", 1)
        cnet("export", "--onnx", "model.onnx")
        onnx.checker.check_model(cnet.folder / "model.onnx", full_check=True)
        monkeypatch.chdir(cnet.folder)
        monkeypatch.setattr(sys, "argv", ["caller", "model.onnx", "new.csv"])
        exec(program, {})
        called = [json.loads(line)["out"] for line in capsys.readouterr().out.splitlines()]
        predicted = list(csv.DictReader(io.StringIO(cnet("predict", "--x", "new.csv").stdout)))
        assert len(predicted) == 20
        return predicted, called

    return run


def dense(units, **options):
    return {"type": "Dense", "name": "out", "units": units} | options


def text(**options):
    return {"type": "TextVectorization"} | options


def expect_same_classes(predicted, called):
    assert [row["class_name"] for row in called] == [row["class_name"] for row in predicted]
    expected = [[float(row[key]) for key in row if key.startswith("p_")] for row in predicted]
    np.testing.assert_allclose([row["probabilities"] for row in called], expected, atol=1e-6)


TABLE = {
    "age": {"type": "Number", "bins": 4},
    "fare": "Number",
    "flat": "Number",
    "town": "Category",
    "seen": "Date",
    "note": text(output_mode="tf_idf", ngrams=2),
}
EMBEDDED = [{"type": "Embedding", "output_dim": 4}, "Flatten"]
SPARSE = "sparse_categorical_crossentropy"


@pytest.mark.parametrize(
    ("features", "layers"),
    [
        (TABLE, []),
        ({"note": text(output_mode="multi_hot", split="character", ngrams=[2, 3])}, []),
        ({"note": text(output_mode="count", standardize="none", max_tokens=5)}, []),
        ({"town": {"type": "Category", "output_mode": "int"}, "note": text()}, EMBEDDED),
    ],
    ids=["table", "characters", "counts", "indices"],
)
def test_classes(both, features, layers):
    last = dense(3, activation="softmax")
    expect_same_classes(*both({"features": features}, {"columns": "kind"}, [*layers, last], SPARSE))


@pytest.mark.parametrize(
    ("column", "units", "loss"),
    [("left", 1, "BinaryCrossentropy"), ("kind", 3, "SparseCategoricalCrossentropy")],
)
def test_logits(both, column, units, loss):
    loss = {"type": loss, "from_logits": True}
    expect_same_classes(*both({"features": TABLE}, {"columns": column}, [dense(units)], loss))


def test_a_mark_for_gaps_is_listed_as_the_caller_spells_cells(both, cnet):
    write_table(cnet.folder / "new.csv", 20, 1, price="-999.0")
    x = {"features": {"price": "Number"}, "missing": ["-999.0"]}
    expect_same_classes(*both(x, {"columns": "kind"}, [dense(3, activation="softmax")], SPARSE))


def test_the_offset_of_a_window(cnet):
    (cnet.folder / "t.csv").write_text("a,b\n" + "".join(f"{i},{i % 3}\n" for i in range(9)))

    def window(column, **options):
        return {"path": "t.csv", "columns": column, "window": options}

    x = {"past": window("a", length=2), "plan": window("b", length=2, offset=2)}
    layers = [{"type": "Concatenate", "from": list(x)}, "Flatten", dense(1)]
    data = {"train": {"x": x, "y": window("a", offset=3)}}
    spec = {"data": data, "model": {"layers": layers}, "loss": "mse"}
    (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    cnet.train("spec.yaml", "--threads", 1)
    result = cnet.json("export", "--onnx", "model.onnx")
    assert [port["window"]["offset"] for port in result["metadata"]["inputs"].values()] == [0, 2]
    past, plan = result["instructions"].splitlines()[:2]
    assert "offset" not in past
    assert "after an offset of 2" in plan


def test_plain_columns_and_scaled_targets(both, cnet):
    x = {"columns": ["price", "flat"], "scale": 0.001, "offset": -5}
    predicted, called = both(x, {"columns": "price", "scale": 0.01}, [dense(1)], "mse")
    expected = [[100 * float(row["out"])] for row in predicted]
    np.testing.assert_allclose([row["values"] for row in called], expected, atol=1e-3)
    said = cnet("export", "--onnx", "model.onnx").stderr
    assert "the columns 'price', 'flat', in that order; then multiply by 0.001 and add -5" in said
    assert "subtract 0 and divide by 0.01" in said
    assert onnx.load(cnet.folder / "model.onnx").doc_string in said


def test_images_and_numbered_classes(cnet, repo):
    for name in "7", "9":
        (cnet.folder / "photos" / name).mkdir(parents=True)
        (cnet.folder / "photos" / name / "a.png").symlink_to(repo / "tests/data/images/rgb.png")
    spec = {
        "data": {"train": {"x": {"path": "photos", "resize": [3, 5]}}},
        "model": {"input_shape": [3, 5, 3], "layers": ["Flatten", dense(2, activation="softmax")]},
        "loss": SPARSE,
    }
    (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    cnet.train("spec.yaml", "--threads", 1)
    result = cnet.json("export", "--onnx", "model.onnx")
    image = {"resize": [3, 5], "bits": 8, "apply_exif_orientation": False}
    assert result["metadata"]["inputs"] == {"input": {"shape": [3, 5, 3], "image": image}}
    assert result["metadata"]["outputs"]["out"]["classes"] == ["7", "9"]
    assert "resize it to 3 high and 5 wide" in result["instructions"]
