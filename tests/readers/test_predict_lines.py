"""cnet predict --x -, as a filter and as a co-process."""

import contextlib
import csv
import gzip
import io
import json
import os
import re
import select
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

HEADER = "id,size,town,paid,note,kind\n"
ROWS = [
    f"{i:03},{'' if i % 5 == 0 else i % 3 * 10 + i / 8},{'Oslo' if i % 4 else 'Köln'},"
    f'{i % 2 == 0},"w{i % 3}, and\nw{i % 7}",k{i % 3}\n'
    for i in range(40)
]
TABLE = HEADER + "".join(ROWS)
FEATURES = {
    "size": "Number",
    "town": "Category",
    "paid": "Category",
    "note": {"type": "TextVectorization", "output_mode": "count"},
}
SOFTMAX = [{"type": "Dense", "name": "out", "units": 3, "activation": "softmax"}]
SPARSE = "sparse_categorical_crossentropy"


def train(cnet, x, y, *options, layers=SOFTMAX, loss=SPARSE, **model):
    spec = {"data": {"train": {"x": x, "y": y}}, "model": {"layers": layers} | model, "loss": loss}
    (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    return cnet.train("spec.yaml", "--threads", 1, *options)["run_dir"]


def train_on_table(cnet, features, *options):
    (cnet.folder / "table.csv").write_text(TABLE)
    x, y = {"path": "table.csv", "features": features}, {"path": "table.csv", "columns": "kind"}
    return train(cnet, x, y, *options)


@pytest.fixture(scope="module")
def table(cnet_in, tmp_path_factory):
    """A Cnet in a folder whose newest run was trained on table.csv."""
    cnet = cnet_in(tmp_path_factory.mktemp("table"))
    train_on_table(cnet, FEATURES)
    return cnet


def pipe(cnet, content, *options, status=0, source=("--x", "-")):
    """The standard output and the standard error."""
    process = subprocess.run(
        [cnet.binary, "predict", *source, "--threads", "1", *map(str, options)],
        input=content if isinstance(content, bytes) else content.encode(),
        cwd=cnet.folder,
        capture_output=True,
        timeout=120,
        check=False,
    )
    assert process.returncode == status, process.stderr
    return process.stdout.decode(), process.stderr.decode()


def filed(cnet, path, *options):
    return cnet("predict", "--x", path, "--threads", 1, *options).stdout


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def objects_of(text):
    return [json.loads(line) for line in text.splitlines()]


def as_lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def expect_same(objects, text):
    """The objects hold what the CSV does."""
    rows = rows_of(text)
    assert [list(item) for item in objects] == [list(row) for row in rows]
    for item, row in zip(objects, rows, strict=True):
        assert item == {
            key: type(item[key])(json.loads(cell)) if not isinstance(item[key], str) else cell
            for key, cell in row.items()
        }


def records():
    """The table as pandas would give it."""
    return [
        row | {"size": float(row["size"]) if row["size"] else None, "paid": row["paid"] == "True"}
        for row in rows_of(TABLE)
    ]


def rewritten(columns, header=True, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", **dialect)
    if header:
        writer.writeheader()
    writer.writerows(rows_of(TABLE))
    return text.getvalue()


@contextlib.contextmanager
def coprocess(cnet, *options):
    command = [cnet.binary, "predict", "--x", "-", "--threads", "1", *options]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=cnet.folder, bufsize=0, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(process, text):
    process.stdin.write(text.encode())
    assert select.select([process.stdout], [], [], 60)[0], "no answer came"
    return process.stdout.readline().decode()


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--keep", "id,note", "--columns", "row,id,note,Kind=class_name,p_k1"],
        ["--keep", "0..2", "--fetch", "input,out"],
    ],
)
def test_a_piped_table_gives_what_its_file_does(table, options):
    assert pipe(table, TABLE, *options)[0] == filed(table, "table.csv", *options)


@pytest.mark.parametrize(
    "content",
    [
        rewritten(["note", "paid", "kind", "town", "size"]),
        rewritten(list(FEATURES), header=False),
        re.sub(
            r"\.\d+", r"\g<0>000", rewritten(list(FEATURES), delimiter=";", quoting=csv.QUOTE_ALL)
        ),
        rewritten(list(FEATURES), header=False, delimiter="\t"),
        "\ufeff\n# a comment\n" + HEADER.upper() + "\n  \n".join(ROWS).rstrip(),
        HEADER + "".join(ROWS[:9]) + HEADER + "".join(ROWS[9:]),
        TABLE.replace("\n", "\r"),
        TABLE.encode("utf-16"),
        TABLE.encode("cp1252"),
        gzip.compress(TABLE.encode()),
    ],
    ids=[
        "reordered",
        "bare",
        "semicolons",
        "tabs",
        "blanks",
        "joined",
        "returns",
        "utf-16",
        "cp1252",
        "gzip",
    ],
)
def test_tables_as_people_send_them(table, content):
    assert pipe(table, content)[0] == filed(table, "table.csv")


@pytest.mark.parametrize("kind", ["features", "columns", "array"])
def test_between_semicolons_either_mark_may_group_thousands(cnet, kind):
    (cnet.folder / "t.csv").write_text("a,b,kind\n1.5,2,x\n2,3,y\n4,1,z\n")
    np.save(cnet.folder / "x.npy", np.ones((3, 2)))
    x = {
        "features": {"path": "t.csv", "features": {"a": "Number", "b": "Number"}},
        "columns": {"path": "t.csv", "columns": ["a", "b"]},
        "array": "x.npy",
    }[kind]
    train(cnet, x, {"path": "t.csv", "columns": "kind"})
    content = "1.2;1\n1,2;1\n1.200;1\n1,200;1\n"
    point, comma, *unclear = rows_of(pipe(cnet, content, status=3)[0])
    assert point == comma
    assert [row["class"].count("of thousands; set decimal") for row in unclear] == [1, 1]
    stated = "--x", '{path: "-", decimal: "."}'
    assert rows_of(pipe(cnet, content, source=stated)[0])[2] == point


def test_the_name_of_a_row_does_not_shift_its_cells(cnet):
    (cnet.folder / "t.csv").write_text("a,b,kind\n1,2,x\n2,,y\n4,1,z\n")
    x = {"path": "t.csv", "features": {"a": "Number", "b": "Number"}}
    train(cnet, x, {"path": "t.csv", "columns": "kind"})
    named = '"1",4,\n"2",4,2\n'
    refused = rows_of(pipe(cnet, '"a","b"\n' + named, status=3)[0])
    assert [row["class"].count("row.names = FALSE") for row in refused] == [1, 1]
    expected = pipe(cnet, "a,b\n4,\n4,2\n")[0]
    assert pipe(cnet, '"","a","b"\n' + named)[0] == expected
    assert pipe(cnet, '"a","b"\n4,,\n4,2,\n')[0] == expected


def test_json_lines_give_the_same_numbers(table):
    expected = filed(table, "table.csv")
    objects = as_lines(records())
    arrays = as_lines([row[name] for name in FEATURES] for row in records())
    for content in objects, objects.replace("null", "NaN").replace("\n", "\r\n\n"), arrays:
        expect_same(objects_of(pipe(table, content)[0]), expected)
    expect_same(objects_of(pipe(table, TABLE, "--json")[0]), expected)
    pipe(table, objects, "-o", "answers.csv")
    assert (table.folder / "answers.csv").read_text() == expected
    filed(table, "table.csv", "-o", "answers.jsonl")
    expect_same(objects_of((table.folder / "answers.jsonl").read_text()), expected)


def test_a_file_of_json_lines_is_for_predictions_alone(table):
    (table.folder / "new.jsonl.gz").write_bytes(gzip.compress(as_lines(records()).encode()))
    expect_same(objects_of(filed(table, "new.jsonl.gz")), filed(table, "table.csv"))
    assert "is JSON; save it as CSV" in table("eval", "--x", "new.jsonl.gz", status=3).stderr


@pytest.mark.parametrize(
    ("run", "data"),
    [("version-1", "test.csv"), ("version-2", "test.csv"), ("table-2/run", "table-2/table.csv")],
)
def test_runs_of_earlier_versions(cnet, repo, run, data):
    run, data = (repo / "tests/data/stored" / name for name in (run, data))
    assert pipe(cnet, data.read_bytes(), run)[0] == filed(cnet, data, run)


def test_labels_are_a_list_in_json(cnet):
    (cnet.folder / "table.csv").write_text("a,tags\n" + "1,x y\n2,y\n3,z x\n" * 3)
    x, y = {"path": "table.csv", "columns": "a"}, {"path": "table.csv", "columns": "tags"}
    layers = [{"type": "Dense", "units": 3, "activation": "sigmoid"}]
    train(cnet, x, y | {"separator": " "}, layers=layers, loss="binary_crossentropy")
    assert objects_of(pipe(cnet, "[1]", "--threshold", 0)[0])[0]["labels"] == ["x", "y", "z"]
    assert objects_of(pipe(cnet, "[1]", "--threshold", 1)[0])[0]["labels"] == []


def test_kept_json_values_keep_their_types(table):
    tags = [7, "007", None, {"a": [1.5]}, "é\n"]
    content = as_lines(records()[0] | {"error": tag} for tag in tags)
    answers = objects_of(pipe(table, content, "--keep", "error", "--columns", "error")[0])
    assert answers == [{"error.1": tag} for tag in tags]


def test_each_line_is_answered_before_the_next_comes(table):
    expected = filed(table, "table.csv").splitlines(keepends=True)
    with coprocess(table) as process:
        assert ask(process, HEADER) == expected[0]
        assert ask(process, ROWS[0] + ROWS[1][:-6]) == expected[1]
        assert ask(process, ROWS[1][-6:]) == expected[2]
        assert ask(process, "x\n").startswith('"error: line 6: it has 1 cell')
        assert ask(process, ",,,,,\n").count(",") == 4
        assert ask(process, ROWS[2]) == expected[3]
        process.stdin.close()
        assert process.wait(60) == 3
    with coprocess(table) as process:
        assert "error" in json.loads(ask(process, "[\n"))
        for record, row in zip(records(), expected[1:], strict=True):
            answer = json.loads(ask(process, json.dumps(record) + "\n"))
            expect_same([answer], expected[0] + row)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("9,12a,Oslo,True,w,k0", "column 'size': '12a' is not a finite number"),
        ("9,1,Oslo", "it has 3 cells, but the table has 6"),
        ('9,1,"Oslo,True,w,k0', "a quote is never closed"),
        ("9," + "1" * (33 << 20), "it is longer than the limit"),
    ],
    ids=["number", "width", "quote", "length"],
)
def test_a_bad_row_gets_an_error_in_its_place(table, line, message):
    out, said = pipe(table, HEADER + ROWS[0] + line + "\n" + "".join(ROWS[1:]), status=3)
    rows = rows_of(out)
    bad = rows.pop(1)
    assert rows == rows_of(filed(table, "table.csv"))
    assert bad.pop("class").startswith(f"error: line 4: {message}")
    assert set(bad.values()) == {""}
    assert f"1 of the 41 answers is an error; the first is for line 4: {message}" in said


def test_errors_may_have_a_column_of_their_own(table):
    options = "--keep", "id", "--columns", "id,class_name,error"
    good, bad = rows_of(pipe(table, HEADER + ROWS[0] + "7,x,,,,\n", *options, status=3)[0])
    assert (good["error"], bad["id"], bad["class_name"]) == ("", "7", "")
    assert "column 'size'" in bad["error"]


def test_bad_json_gets_errors_in_its_place(table):
    good = json.dumps(records()[1])
    lines = {
        '{"id": 1, "size": 1': "not valid JSON",
        '{"id": 2, "size": 1, "size": 2}': "duplicate",
        '{"id": 3, "siz": 1}': "reads the column 'size', but",
        good.replace("10.125", "[1]"): "column 'size': expected a number",
        good.replace("10.125", "1e39"): "too large for float32",
        good.replace('"id"', '"di"'): "--keep: there is no column 'id'",
    }
    content = "".join(f"{line}\n{good}\n" for line in lines)
    answers = objects_of(pipe(table, content, "--keep", "id", status=3)[0])
    for i, (answer, message) in enumerate(zip(answers[::2], lines.values(), strict=True)):
        assert list(answer) == ["id", "error"]
        assert answer["error"].startswith(f"line {2 * i + 1}: ")
        assert message in answer["error"]
    assert answers[4]["id"] == 3
    assert answers[1::2] == objects_of(pipe(table, good, "--keep", "id")[0]) * len(lines)


@pytest.mark.parametrize(
    ("first", "message"),
    [
        ("size,town,note,kind", "reads the column 'paid', but"),
        ("a,b,c,d", "reads the column 'size', but"),
        ("1,2,3", "it is no header with the column 'size'"),
    ],
)
def test_a_first_line_that_gives_no_columns_ends_the_command(table, first, message):
    out, said = pipe(table, f"{first}\n1,Oslo,True,w\n", status=3)
    assert not out
    assert message in said


def test_what_needs_all_the_input_reads_it_as_a_file(table):
    out, said = pipe(table, TABLE, "--loss")
    assert out == filed(table, "table.csv", "--loss")
    assert "reading all of standard input" in said
    assert "does not go with --loss" in pipe(table, as_lines(records()), "--loss", status=2)[1]


def test_doubtful_input_draws_warnings(table):
    out, said = pipe(table, "\n")
    assert not out
    assert "had no samples" in said
    said = pipe(table, as_lines(row | {"town": "oslo", "paid": "?"} for row in records()))[1]
    assert "has 'oslo', which counts as unseen, though training had 'Oslo'" in said
    assert "column 'paid' has gaps in 40 of its first 40 rows" in said
    assert "warning" not in pipe(table, as_lines(records()))[1]


def test_a_closed_output_or_a_signal_ends_it(table):
    with coprocess(table) as process:
        ask(process, HEADER)
        process.stdout.close()
        process.stdin.write(ROWS[0].encode())
        assert process.wait(60) == -signal.SIGPIPE
    with coprocess(table, "-q", "-o", "unfinished.csv") as process:
        process.stdin.write(HEADER.encode())
        while not list(table.folder.glob("*unfinished*")):
            assert not select.select([process.stderr], [], [], 0.01)[0], process.stderr.read()
        process.terminate()
        assert process.wait(60) == 143
    assert not list(table.folder.glob("*unfinished*"))


@pytest.mark.skipif(bool(os.environ.get("CNET_SANITIZED")), reason="freed memory is held back")
@pytest.mark.parametrize("as_json", [False, True])
def test_memory_is_flat(table, as_json):
    block = as_lines([*records(), {}]) if as_json else "".join(ROWS) + "bad\n"

    def peak_after(blocks):
        for _ in range(blocks):
            process.stdin.write(block.encode())
            answered = 0
            while answered < len(ROWS) + 1:
                answered += process.stdout.read(1 << 16).count(b"\n")
        return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])

    with coprocess(table, "--keep", "id") as process:
        ask(process, "{}\n" if as_json else HEADER)
        early = peak_after(50)
        assert peak_after(600) - early < 200  # kB; the smallest allocation a line would be 780


def test_folds_are_averaged(cnet):
    train_on_table(cnet, FEATURES, "--folds", 2)
    assert pipe(cnet, TABLE)[0] == filed(cnet, "table.csv")


def test_texts(cnet):
    train_on_table(cnet, {"note": FEATURES["note"]})
    texts = ["w1, and w2", "", '[w0] "w5"']
    (cnet.folder / "new.csv").write_text('id,note\n1,"w1, and w2"\n2,\n3,"[w0] ""w5"""\n')
    expected = filed(cnet, "new.csv")
    assert pipe(cnet, "\n".join(texts), source=("--text", "-"))[0] == expected
    assert pipe(cnet, '"note"\n"w1, and w2"\n""\n"[w0] ""w5"""\n')[0] == expected
    for values in texts, [[text] for text in texts], [{"note": text} for text in texts]:
        expect_same(objects_of(pipe(cnet, as_lines(values))[0]), expected)
    assert "give --text -" in pipe(cnet, "w1, and w2\n", status=3)[1]


def test_a_table_without_names_and_with_decimal_commas(cnet):
    rows = [[f"{'ny'[i % 2]}", i / 8, i * 1.125] for i in range(20)]
    text = "".join(";".join(map(str, row)).replace(".", ",") + "\n" for row in rows)
    (cnet.folder / "table.csv").write_text(text)
    x, y = {"path": "table.csv", "columns": [2, 1]}, {"path": "table.csv", "columns": 0}
    layers = [{"type": "Dense", "units": 1, "activation": "sigmoid"}]
    train(cnet, x | {"scale": 0.1}, y, layers=layers, loss="binary_crossentropy")
    options = "--threshold", 0.3
    expected = filed(cnet, "table.csv", *options)
    assert pipe(cnet, text, *options)[0] == expected
    assert pipe(cnet, "".join(f"{b},{a}\n" for _, a, b in rows), *options)[0] == expected
    for values in rows, [[b, a] for _, a, b in rows], [{1: a, 2: b} for _, a, b in rows]:
        expect_same(objects_of(pipe(cnet, as_lines(values), *options)[0]), expected)
    lines = pipe(cnet, "7\n" + text + "1;2\n", *options, status=3)[0].splitlines()
    assert [i for i, line in enumerate(lines) if "error" in line] == [1, 22]


def test_true_is_spelled_as_each_column_had_it(cnet):
    rows = "True,TRUE,1,1,x\nFalse,FALSE,0,0,y\nTrue,FALSE,1,0,z\n"
    (cnet.folder / "flags.csv").write_text("a,b,c,d,kind\n" + rows)
    features = dict.fromkeys("abc", "Category") | {"d": "Number"}
    x, y = {"path": "flags.csv", "features": features}, {"path": "flags.csv", "columns": "kind"}
    train(cnet, x, y)
    flags = [[True] * 4, [False] * 4, [True, False] * 2]
    expect_same(objects_of(pipe(cnet, as_lines(flags))[0]), filed(cnet, "flags.csv"))


def test_a_number_finds_the_category_of_its_value(cnet):
    rows = "2.50,007,1.10,1,x\n3.00,010,1.1,2,y\n1e3,123,1.10,-9.90,z\n"
    (cnet.folder / "codes.csv").write_text("a,b,c,d,kind\n" + rows)
    x = {"path": "codes.csv", "features": dict.fromkeys("abc", "Category") | {"d": "Number"}}
    train(cnet, x | {"missing": ["-9.90"]}, {"path": "codes.csv", "columns": "kind"})
    values = [[2.5, 7, "1.10", 1], [3, 10.0, 1.1, 2], [1000, 123, "1.10", -9.9]]
    expect_same(objects_of(pipe(cnet, as_lines(values))[0]), filed(cnet, "codes.csv"))


@pytest.mark.parametrize("columns", [[2, 0, 1], [2, 0]])
def test_a_flat_array_is_a_row_of_the_training_array(cnet, columns):
    x = np.random.default_rng(0).normal(size=(6, 3)).astype("f4")
    np.save(cnet.folder / "x.npy", x)
    np.save(cnet.folder / "y.npy", np.arange(6) % 3)
    train(cnet, {"path": "x.npy", "columns": columns}, "y.npy")
    for rows in x, x[:, None]:
        expect_same(objects_of(pipe(cnet, as_lines(rows.tolist()))[0]), filed(cnet, "x.npy"))
    assert "earlier rows had 3" in pipe(cnet, "[1, 2, 3]\n[2, 3]\n", status=3)[0]


def test_tensors_and_several_inputs(cnet):
    random = np.random.default_rng(0)
    arrays = {"a": random.normal(size=(6, 2, 3)).astype("f4"), "b": random.integers(0, 5, (6, 2))}
    for name, array in (arrays | {"y": np.arange(6) % 3}).items():
        np.save(cnet.folder / f"{name}.npy", array)
    a = {"path": "a.npy", "transpose": True, "scale": 2}
    train(cnet, a, "y.npy", layers=["Flatten", *SOFTMAX], input_shape=[3, 2])
    expected = filed(cnet, "a.npy")
    nested, flat = arrays["a"].tolist(), arrays["a"].reshape(6, 6).tolist()
    for values in nested, flat, [{"input": sample} for sample in nested]:
        expect_same(objects_of(pipe(cnet, as_lines(values))[0]), expected)
    assert pipe(cnet, "".join(",".join(map(str, row)) + "\n" for row in flat))[0] == expected
    assert pipe(cnet, (cnet.folder / "a.npy").read_bytes())[0] == expected
    bad = [[[1, 2]] * 3, [[1, 2, 3], [4]], [None] * 6]
    errors = [item["error"] for item in objects_of(pipe(cnet, as_lines(bad), status=3)[0])]
    for error, words in zip(errors, ["takes [2, 3]", "ragged", "a gap"], strict=True):
        assert words in error

    layers = [
        {"type": "Embedding", "input_dim": 5, "output_dim": 3, "from": "b", "name": "e"},
        {"type": "Add", "from": ["a", "e"]},
        "Flatten",
        *SOFTMAX,
    ]
    train(
        cnet, {"a": "a.npy", "b": "b.npy"}, "y.npy", layers=layers, inputs={"a": [2, 3], "b": [2]}
    )
    values = [{"a": a, "b": b} for a, b in zip(nested, arrays["b"].tolist(), strict=True)]
    *good, bad = objects_of(pipe(cnet, as_lines([*values, values[0] | {"b": [0, 5]}]), status=3)[0])
    expect_same(good, filed(cnet, "a=a.npy", "--x", "b=b.npy"))
    assert "the index 5" in bad["error"]


def test_paths_of_images(cnet, repo):
    paths = [f"photos/{i}/a b.png" for i in range(3)]
    for path, name in zip(paths, ["rgb", "grey", "palette"], strict=True):
        (cnet.folder / path).parent.mkdir(parents=True)
        (cnet.folder / path).symlink_to(repo / f"tests/data/images/{name}.png")
    x = {"path": "photos", "resize": [2, 3], "scale": 0.001}
    train(cnet, x, None, layers=["Flatten", *SOFTMAX], input_shape=[2, 3, 3])
    options = "--columns", "class_name,p_0,p_1"
    expected = filed(cnet, "photos", *options)
    assert pipe(cnet, "\n".join(paths), *options)[0] == expected
    *good, bad = objects_of(pipe(cnet, as_lines([*paths, "gone.png"]), *options, status=3)[0])
    expect_same(good, expected)
    assert "gone.png: cannot open" in bad["error"]


def test_a_window_is_an_array_of_rows(cnet):
    rows = [{"t": i % 5 / 2, "u": i % 3} for i in range(12)]
    text = "t,u\n" + "".join(f"{row['t']},{row['u']}\n" for row in rows)
    (cnet.folder / "series.csv").write_text(text)
    x = {"path": "series.csv", "columns": ["t", "u"], "window": {"length": 3}}
    y = {"path": "series.csv", "columns": "t", "window": {"length": 1, "offset": 3}}
    train(cnet, x, y, layers=["Flatten", {"type": "Dense", "units": 1}], loss="mse")
    expected = filed(cnet, "series.csv")
    assert pipe(cnet, text)[0] == expected
    windows = [rows[i : i + 3] for i in range(10)]
    arrays = [[list(row.values()) for row in window] for window in windows]
    for values in windows, arrays:
        expect_same(objects_of(pipe(cnet, as_lines(values))[0]), expected)
    assert (
        'write {"t": ..., "input": [...]}'
        in pipe(cnet, as_lines(windows), "--keep", "t", status=3)[1]
    )
    named = as_lines({"id": i, "input": window} for i, window in enumerate(windows))
    assert [item["id"] for item in objects_of(pipe(cnet, named, "--keep", "id")[0])] == [*range(10)]
