"""The specs that cnet init writes: read by PyYAML, and trained as they stand."""

import csv
import datetime

import numpy as np
import pytest
import yaml
from PIL import Image

ROWS = 200


@pytest.fixture
def random():
    return np.random.default_rng(0)


def write_table(path, columns, header=True):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerows([list(columns)] if header else [])
        writer.writerows(zip(*columns.values(), strict=True))


def init(cnet, *arguments, output="spec.yaml"):
    """Returns the spec and its text, once cnet has found nothing in it to warn of."""
    cnet("init", *arguments, "-o", output, "--force")
    cnet("check", output, "--strict")
    text = (cnet.folder / output).read_text(encoding="utf-8")
    return yaml.safe_load(text), text


def features(spec):
    listed = spec["data"]["train"]["x"]["features"]
    return {name: kind if isinstance(kind, str) else kind["type"] for name, kind in listed.items()}


def comment_on(text, column):
    (line,) = (line for line in text.splitlines() if f"# {column}: " in line)
    return line.rpartition("# ")[2]


def days(pattern, step=1):
    first = datetime.date(2024, 1, 1)
    return [(first + datetime.timedelta(step * i)).strftime(pattern) for i in range(ROWS)]


def test_each_column_is_given_a_meaning_or_a_reason(cnet, random):
    size = random.normal(size=ROWS)
    sold = (size > 0).astype(int)
    columns = {
        "row": range(1, ROWS + 1),
        "size": size.round(3),
        "weight": ["12a", "", *random.normal(size=ROWS - 2).round(3)],
        "rooms": random.choice(["1", "2", "3+"], ROWS),
        "shop_id": random.integers(100, 105, ROWS),
        "listed": days("%d/%m/%Y"),
        "packed": days("%Y%m%d", 3),
        "unclear": [f"0{i % 9 + 1}/0{i % 7 + 1}/2024" for i in range(ROWS)],
        "country": ["NL"] * ROWS,
        "note": [f"it was seen {i} times" for i in range(ROWS)],
        "status": np.where(sold, "gone", "here"),
        "sold": sold,
    }
    write_table(cnet.folder / "t.csv", columns)
    spec, text = init(cnet, "t.csv", "--target", "sold")
    assert features(spec) == {
        "size": "Number",
        "weight": "Number",
        "rooms": "Category",
        "shop_id": "Category",
        "listed": "Date",
        "packed": "Date",
        "note": "TextVectorization",
    }
    assert {"12a", "NA"} <= set(spec["data"]["train"]["x"]["missing"])
    assert comment_on(text, "row") == "left out: an id"
    assert comment_on(text, "country") == "left out: a constant"
    assert comment_on(text, "status") == "left out: a near copy of the target"
    assert "day_first or month_first" in comment_on(text, "unclear")
    scores = cnet.train("spec.yaml")["scores"]
    assert scores["val_accuracy"] > 0.8
    assert scores["val_auc"] > 0.9


def test_amounts_are_learnt_in_their_units_without_their_logarithm(cnet, random):
    area, age = random.uniform(1, 2, (2, ROWS))
    price = 1e5 * (area + age)
    columns = {"area": area, "age": age, "log_price": np.log(price), "price": price}
    write_table(cnet.folder / "t.csv", columns)
    spec, _ = init(cnet, "t.csv", "--target", "-1")
    assert list(features(spec)) == ["area", "age"]
    assert 10 < cnet.train("spec.yaml")["scores"]["val_rmse"] < price.std() / 3


@pytest.mark.parametrize(
    ("arguments", "loss", "units"),
    [
        ("--target grade", "sparse_categorical_crossentropy", 3),
        ("--target grade --task regress", "mse", 1),
        ("--target tags", "binary_crossentropy", 3),
        ("--target a --target b", "mse", 2),
        ("--target hot --target wet", "binary_crossentropy", 2),
        ("--target grade --target a", {"grade": "sparse_categorical_crossentropy", "a": "mse"}, 1),
    ],
)
def test_the_output_suits_the_targets(cnet, random, arguments, loss, units):
    columns = {
        "a": random.normal(size=ROWS),
        "b": random.normal(size=ROWS),
        "hot": random.integers(0, 2, ROWS),
        "wet": random.integers(0, 2, ROWS),
        "grade": random.choice([3, 5, 9], ROWS),
        "tags": random.choice(["x", "y", "z", "x|y", "y|z"], ROWS),
    }
    write_table(cnet.folder / "t.csv", columns)
    spec, _ = init(cnet, "t.csv", *arguments.split())
    assert spec["loss"] == loss
    assert spec["model"]["layers"][-1]["units"] == units


def test_any_name_stays_a_name(cnet, random):
    names = ["no", "a: b", "x, y]", "# z", 'say "hi"', "a\nb", "1e3", "\x1b[31m", "größe", "*"]
    columns = {name: random.normal(size=ROWS) for name in names}
    columns["id\nfit: 3"] = range(ROWS)
    columns["{y}"] = random.choice(["p", "q"], ROWS)
    write_table(cnet.folder / "a, b: #c.csv", columns)
    spec, text = init(cnet, "a, b: #c.csv", "--target", "{y}")
    assert list(features(spec)) == names
    assert "\x1b" not in text


def test_a_longer_table_gets_bins_and_a_cap_on_categories(cnet, random):
    a, y = random.normal(size=(2, 3000)).round(3)
    towns = [f"t{i % 700}" for i in range(3000)]
    write_table(cnet.folder / "t.csv", {"a": a, "flag": a > 0, "town": towns, "y": y})
    spec, _ = init(cnet, "t.csv", "--target", "y")
    assert spec["data"]["train"]["x"]["features"] == {
        "a": {"type": "Number", "bins": 12},
        "flag": "Number",
        "town": {"type": "Category", "min_count": 5, "max_tokens": 500},
    }


def test_many_numbers_are_a_range(cnet, random):
    columns = {"id": range(40), "label": [0, 1] * 20}
    columns |= {f"pixel{i}": random.integers(0, 256, 40) * (i > 0) for i in range(300)}
    write_table(cnet.folder / "t.csv", columns)
    spec, _ = init(cnet, "t.csv", "--target", "label")
    assert spec["data"]["train"]["x"]["columns"] == ["2..301"]


def test_the_test_labels_get_a_map_of_spellings(cnet, random):
    x = random.normal(size=ROWS)
    for name, end in (("train.csv", ""), ("test.csv", ".")):
        labels = np.where(x > 0, ">50K" + end, "<=50K" + end)
        write_table(cnet.folder / name, {"x": x, "y": labels}, header=False)
    arguments = ("train.csv", "--target", "1", "--test", "test.csv")
    assert "spells its labels differently" in cnet("init", *arguments).stderr
    spec, _ = init(cnet, *arguments)
    assert spec["data"]["train"]["y"]["classes"] == {">50K.": ">50K", "<=50K.": "<=50K"}
    cnet.train("spec.yaml")
    assert cnet.json("eval")["accuracy"] > 0.9


def test_a_test_table_may_lack_the_target_and_other_columns(cnet, random):
    a, later, y = random.normal(size=(3, ROWS))
    write_table(cnet.folder / "train.csv", {"a": a, "later": later, "y": y})
    write_table(cnet.folder / "test.csv", {"a": a})
    spec, text = init(cnet, "train.csv", "--target", "y", "--test", "test.csv")
    assert "test" not in spec["data"]
    assert comment_on(text, "later") == "left out: the test file lacks it"


def test_a_test_table_of_dates_may_have_its_targets_blank(cnet, random):
    write_table(cnet.folder / "t.csv", {"day": days("%F"), "y": random.normal(size=ROWS)})
    write_table(cnet.folder / "test.csv", {"day": days("%F"), "y": [""] * ROWS})
    assert "no targets" in cnet("init", "t.csv", "--target", "y", "--test", "test.csv").stderr


def test_what_pandas_and_spreadsheets_leave_in_a_table(cnet, random):
    amounts = random.uniform(0, 90, ROWS)
    columns = {
        "": np.cumsum(random.integers(1, 4, ROWS)),
        "margin": ["#DIV/0!", *(f"{x:.1f}%" for x in amounts[1:])],
        "profit": [f"{x:.2f}" if i % 9 else f"({x:.2f})" for i, x in enumerate(amounts)],
        "y": random.integers(0, 2, ROWS),
    }
    write_table(cnet.folder / "t.csv", columns)
    spec, text = init(cnet, "t.csv", "--target", "y")
    assert features(spec) == {"margin": "Number"}
    assert comment_on(text, "0") == "left out: an id"
    assert f"such as '({amounts[0]:.2f})'" in comment_on(text, "profit")


def test_marks_for_gaps_that_merge_categories_draw_a_warning(cnet, random):
    columns = {
        "glucose": ["Low", "High", *random.uniform(size=ROWS - 2)],
        "risk": random.choice(["Low", "Mid", "High"], ROWS),
        "y": random.integers(0, 2, ROWS),
    }
    write_table(cnet.folder / "t.csv", columns)
    assert "column risk cannot tell them apart" in cnet("init", "t.csv", "--target", "y").stderr


@pytest.mark.parametrize(
    "labels", [["1", "2", "3", "1;2", "2;3"], ["1234567890123456788", "1234567890123456789"]]
)
def test_labels_that_are_codes_are_names(cnet, random, labels):
    chosen = random.integers(0, len(labels), ROWS)
    columns = {"a": chosen + random.uniform(0, 0.5, ROWS), "y": np.take(labels, chosen)}
    write_table(cnet.folder / "t.csv", columns)
    init(cnet, "t.csv", "--target", "y")
    assert cnet.train("spec.yaml")["scores"]["val_auc"] > 0.9
    headings = cnet("predict", "--x", "t.csv").stdout.splitlines()[0]
    assert all(label in headings for label in labels[:2])


def test_paths_start_from_the_spec(cnet, random):
    a, y = random.normal(size=(2, ROWS))
    write_table(cnet.folder / "data/t.csv", {"a": a, "y": y})
    write_table(cnet.folder / "held/t.csv", {"a": a, "y": y})
    (cnet.folder / "specs").mkdir()
    arguments = ("data/t.csv", "--target", "y", "--test", "held/t.csv")
    spec, _ = init(cnet, *arguments, output="specs/s.yaml")
    assert (spec["data"]["dir"], spec["data"]["test"]) == ("../data", "../held/t.csv")
    (cnet.folder / "specs/piped.yaml").write_text(cnet("init", *arguments).stdout)
    cnet("check", "specs/piped.yaml", "--strict")


def test_only_force_replaces_a_file_and_never_the_data(cnet, random):
    a, y = random.normal(size=(2, ROWS))
    write_table(cnet.folder / "t.csv", {"a": a, "y": y})
    table = (cnet.folder / "t.csv").read_text()
    (cnet.folder / "s.yaml").write_text("mine")
    assert "--force" in cnet("init", "t.csv", "--target", "y", "-o", "s.yaml", status=2).stderr
    cnet("init", "t.csv", "--target", "y", "-o", "t.csv", "--force", status=2)
    assert (cnet.folder / "s.yaml").read_text() == "mine"
    assert (cnet.folder / "t.csv").read_text() == table


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("", 2, "height, same, name"),
        ("--target hieght", 2, "did you mean 'height'"),
        ("--target same", 3, "the same in every sample"),
        ("--target name", 3, "too many for classes"),
        ("--target name --task regress", 3, "--task classify"),
        ("--target height --task cluster", 2, "classify, regress or forecast"),
        ("--target height", 3, "no column to learn from"),
    ],
)
def test_errors_name_the_fix(cnet, random, arguments, status, words):
    names = [f"n{i}" for i in range(ROWS)]
    columns = {"height": random.normal(size=ROWS), "same": [1] * ROWS, "name": names}
    write_table(cnet.folder / "t.csv", columns)
    assert words in cnet("init", "t.csv", *arguments.split(), status=status).stderr


def shades(random, labels):
    """Images whose brightness gives their class."""
    return (random.integers(0, 60, (len(labels), 8, 8)) + 60 * labels[:, None, None]).astype("u1")


def test_a_folder_of_idx_files(cnet, random, write_idx):
    labels = np.arange(60, dtype="u1") % 3 + 1
    for split in ("train", "t10k"):
        write_idx(cnet.folder / f"{split}-images-idx3-ubyte", shades(random, labels))
        write_idx(cnet.folder / f"{split}-labels-idx1-ubyte", labels)
    spec, _ = init(cnet, ".")
    assert spec["model"]["input_shape"] == [8, 8, 1]
    cnet.train("spec.yaml")
    assert cnet.json("eval")["accuracy"] > 0.9


def test_an_npz_file_with_its_own_splits(cnet, random):
    labels = np.arange(60) % 3
    arrays = {f"x_{split}": shades(random, labels) for split in ("train", "val", "test")}
    arrays |= {f"y_{split}": np.eye(3)[labels] for split in ("train", "val", "test")}
    np.savez(cnet.folder / "d.npz", **arrays)
    spec, _ = init(cnet, "d.npz")
    assert spec["data"]["test"] == spec["data"]["validation"] == "d.npz"
    assert spec["loss"] == "categorical_crossentropy"


def test_an_npz_file_with_unnamed_arrays(cnet, random):
    np.savez(cnet.folder / "d.npz", random.normal(size=(ROWS, 5)), random.normal(size=ROWS))
    assert "arr_0, arr_1" in cnet("init", "d.npz", status=2).stderr
    spec, _ = init(cnet, "d.npz", "--target", "arr_1")
    assert "test" not in spec["data"]
    assert (spec["model"]["input_shape"], spec["loss"]) == ([5], "mse")


@pytest.mark.parametrize(("folder", "has_test"), [("photos", True), ("photos/train", False)])
def test_class_folders_of_unlike_images(cnet, random, folder, has_test):
    for split in ("train", "test"):
        for name in ("bus", "car", "train"):
            place = cnet.folder / "photos" / split / name
            place.mkdir(parents=True)
            for i, channels in enumerate((3, 4, 3, 4)):
                pixels = random.integers(0, 256, (8 + 4 * (i % 2), 12, channels), "u1")
                Image.fromarray(pixels).save(place / f"{i}.png")
    spec, _ = init(cnet, folder)
    assert spec["model"]["input_shape"] == [10, 12, 3]
    assert spec["model"]["layers"][-1]["units"] == 3
    assert ("test" in spec["data"]) == has_test


def remarks(random):
    """Sentences, and for each the word that decides its class."""
    moods = random.choice(["splendid", "dreadful"], ROWS)
    return [f"visit {i} was {mood}, I think" for i, mood in enumerate(moods)], moods


def test_a_column_of_sentences_is_learnt_as_text(cnet, random):
    texts, moods = remarks(random)
    write_table(cnet.folder / "t.csv", {"remark": texts, "mood": moods})
    spec, _ = init(cnet, "t.csv", "--target", "mood")
    assert spec["data"]["train"]["x"]["features"]["remark"]["split"] == "character"
    assert cnet.train("spec.yaml", "--epochs", 10)["scores"]["val_accuracy"] > 0.9


def test_a_few_words_are_a_text_only_if_there_is_nothing_else(cnet, random):
    columns = {"name": [f"Ann Lee{i}" for i in range(ROWS)], "y": random.integers(0, 2, ROWS)}
    write_table(cnet.folder / "t.csv", columns)
    assert features(init(cnet, "t.csv", "--target", "y")[0]) == {"name": "TextVectorization"}
    write_table(cnet.folder / "t.csv", columns | {"age": random.normal(size=ROWS)})
    assert features(init(cnet, "t.csv", "--target", "y")[0]) == {"age": "Number"}


def test_class_folders_of_long_texts_are_learnt_by_their_words(cnet, random):
    for i, (text, mood) in enumerate(zip(*remarks(random), strict=True)):
        path = cnet.folder / "all" / ("train" if i % 4 else "test") / mood / f"{i}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}. " * 10)
    spec, _ = init(cnet, "all")
    assert spec["data"]["train"]["x"]["features"]["text"]["ngrams"] == 2
    run = cnet.train("spec.yaml", "--epochs", 20)["run_dir"]
    assert cnet.json("eval", run)["accuracy"] > 0.9
