"""libcnet as it is installed, used from C, C++ and Python, and held to cnet predict."""

import csv
import ctypes as c
import io
import locale
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.skipif(
    bool(os.environ.get("CNET_SANITIZED")), reason="only a sanitized host can load this library"
)

ROWS = 90
HEADER = ["area", "town", "sold", "note", "a", "b", "user", "kind", "tags", "price"]
TEXT = "{type: TextVectorization, output_mode: tf_idf, ngrams: 2}"
SPECS = {
    "table": f"""
data:
  train:
    x:
      path: table.csv
      features: {{area: {{type: Number, bins: 4}}, town: Category, sold: Date, note: {TEXT}}}
    y: {{path: table.csv, columns: price, standardize: true}}
model: {{layers: [{{type: Dense, units: 8, activation: relu}}, {{type: Dense, units: 1}}]}}
loss: mse
""",
    "text": """
data:
  train:
    x: {path: table.csv, features: {note: TextVectorization}}
    y: {path: table.csv, columns: kind}
model:
  layers:
    - {type: Embedding, output_dim: 4, mask_zero: true}
    - {type: LSTM, units: 4}
    - {type: Dense, units: 3}
loss: {type: sparse_categorical_crossentropy, from_logits: true}
""",
    "image": """
data: {train: {x: {path: images.npy, scale: 1/255, offset: -0.5}, y: labels.npy}}
model:
  input_shape: [6, 5, 3]
  layers:
    - {type: Conv2D, filters: 4, kernel_size: 3}
    - BatchNormalization
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
""",
    "several": """
data:
  train:
    x: {plain: {path: table.csv, columns: [b, a], scale: 2}, user: {path: table.csv, columns: user}}
    y:
      tags: {path: table.csv, columns: tags, separator: " "}
      price: {path: table.csv, columns: a}
model:
  inputs: {plain: [2], user: [1]}
  layers:
    - {type: Embedding, input_dim: 4, output_dim: 2, from: user}
    - {type: Flatten, name: flat}
    - {type: Concatenate, name: both, from: [plain, flat]}
    - {type: Dense, name: tags, units: 3, from: both}
    - {type: Dense, name: price, units: 1, from: both}
  outputs: [tags, price]
loss: {tags: {type: binary_crossentropy, from_logits: true}, price: mse}
""",
    "forecast": """
data:
  train:
    x: {path: table.csv, features: {a: Number, sold: Date}, window: {length: 3, sampling_rate: 2}}
    y: {path: table.csv, columns: a, standardize: true, window: {length: 2, offset: 5}}
model: {layers: [{type: GRU, units: 3}, {type: Dense, units: 2}]}
loss: mse
""",
    "headless": """
data:
  train: {x: {path: bare.csv, columns: 1..6, transpose: true}, y: {path: bare.csv, columns: 0}}
model: {input_shape: [2, 3], layers: [Flatten, {type: Dense, units: 1}]}
loss: mse
""",
    "twins": """
data:
  train:
    x: {left: {path: table.csv, columns: [a, b]}, right: {path: reversed.csv, columns: [a, b]}}
    y: {path: table.csv, columns: area}
model:
  inputs: {left: [2], right: [2]}
  layers: [{type: Concatenate, from: [left, right]}, {type: Dense, units: 1}]
loss: mse
""",
}


def run(*command, **options):
    process = subprocess.run(
        [*map(str, command)], capture_output=True, check=False, timeout=300, **options
    )
    assert process.returncode == 0, process.stderr.decode()
    return process.stdout.decode()


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """It has the data of SPECS."""
    folder, random = tmp_path_factory.mktemp("library"), np.random.default_rng(0)
    words = ["good", "bad", "naïve", "film", "Very", "dull,", "fun!"]
    rows = [
        [
            f"{random.uniform(30, 200):.2f}",
            random.choice(["Bern", "Zürich", "Zu\u0308rich", "Graz", "NA"]),
            f"{random.integers(1, 29)} Mar {2020 + row % 5}",
            " ".join(random.choice(words, random.integers(1, 7))),
            f"{random.normal():.4f}",
            f"{random.normal():.4f}",
            ["ann", "bob", "cy"][row % 3],
            ["ant", "bee", "cat"][row % 3],
            ["red", "red blue", "green"][row % 3],
            f"{random.normal(3e5, 5e4):.0f}",
        ]
        for row in range(ROWS)
    ]
    write_csv(folder / "table.csv", [HEADER, *rows])
    write_csv(folder / "reversed.csv", [HEADER, *rows[::-1]])
    write_csv(folder / "bare.csv", random.normal(size=(ROWS, 7)).round(3))
    np.save(folder / "images.npy", random.integers(0, 256, (ROWS, 6, 5, 3), np.uint8))
    np.save(folder / "labels.npy", np.arange(ROWS) % 3)
    return folder


@pytest.fixture(scope="module")
def cnet(cnet_in, folder):
    return cnet_in(folder)


@pytest.fixture(scope="module")
def checkpoints(cnet, folder):
    paths = {}
    for name, spec in SPECS.items():
        (folder / f"{name}.yaml").write_text(spec)
        trained = cnet.train(f"{name}.yaml", "--epochs", 2, "--threads", 1)
        paths[name] = trained["run_dir"] / "last.safetensors"
    return paths


@pytest.fixture(scope="module")
def prefix(cnet, install, folder):
    install(cnet, folder / "a prefix")
    return folder / "a prefix"


@pytest.fixture(scope="module")
def environment(prefix):
    return os.environ | {
        "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"),
        "LD_LIBRARY_PATH": str(prefix / "lib"),
    }


def pkg_config(environment, *options):
    return shlex.split(run("pkg-config", *options, "cnet", env=environment))


class Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 1020))


class Handle(c.c_void_p):
    pass


@pytest.fixture(scope="module")
def library(prefix):
    library = c.CDLL(prefix / "lib/libcnet.so.1")
    returning = {
        Handle: "model_load model_input model_output session_new",
        c.c_size_t: "model_column_count model_window port_size port_class_count port_classify",
        c.c_char_p: "version model_column_name port_class_name port_value_name",
    }
    for kind, names in returning.items():
        for name in names.split():
            getattr(library, f"cnet_{name}").restype = kind
    return library


def listed(function, handle):
    """What a function gives for the indices from 0, up to its first null."""
    items = []
    while item := function(handle, c.c_size_t(len(items))):
        items.append(item.decode() if isinstance(item, bytes) else item)
    return items


def strings(texts):
    return (c.c_char_p * len(texts))(*(text.encode() for text in texts))


def pointers(arrays):
    return (c.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


@dataclass
class Loaded:
    """A model and a session."""

    library: c.CDLL
    path: Path

    def __post_init__(self):
        self.error = Error()
        self.model = self.library.cnet_model_load(bytes(self.path), c.byref(self.error))
        assert self.model, self.error.message
        self.session = self.library.cnet_session_new(self.model, None, c.byref(self.error))
        self.columns = listed(self.library.cnet_model_column_name, self.model)
        self.outputs = listed(self.library.cnet_model_output, self.model)
        self.window = self.library.cnet_model_window(self.model)

    def call(self, function, samples, *arguments):
        sizes = map(self.library.cnet_port_size, self.outputs)
        outputs = [np.full((samples, size), np.nan, np.float32) for size in sizes]
        if function(self.session, *arguments, pointers(outputs), c.byref(self.error)):
            raise ValueError(self.error.message.decode())
        return outputs

    def tensors(self, *inputs):
        floats, count = [np.ascontiguousarray(x, np.float32) for x in inputs], len(inputs[0])
        return self.call(self.library.cnet_session_run, count, pointers(floats), c.c_size_t(count))

    def cells(self, names, rows):
        samples, cells = len(rows) // self.window, strings([cell for row in rows for cell in row])
        table = names and strings(names), c.c_size_t(len(rows[0])), cells, c.c_size_t(samples)
        return self.call(self.library.cnet_session_run_cells, samples, *table)

    def text(self, text):
        return self.call(self.library.cnet_session_run_text, 1, text.encode())


def predicted(cnet, checkpoint, *arguments):
    cnet("predict", checkpoint, *arguments, "--threads", 1, "-o", "predicted.npy")
    values = np.load(cnet.folder / "predicted.npy")
    return values.reshape(len(values), -1)


def assert_same(ours, theirs):
    """The samples are batched differently, which may change the last bits."""
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=2e-6 * np.abs(theirs).max())


@pytest.mark.parametrize("how", ["C", "C++", "static"])
def test_the_manuals_program(how, cnet, folder, checkpoints, environment, manual_blocks):
    (source,) = (block for block in manual_blocks("libcnet.3.md") if "int main" in block)
    assert len(source.splitlines()) < 40
    (folder / "program.c").write_text(source)
    flags = pkg_config(environment, "--cflags", "--libs", *["--static"] * (how == "static"))
    compiler = {
        "C": ["cc", "-std=c99"],
        "C++": ["c++", "-std=c++11", "-x", "c++"],
        "static": ["cc", "-static"],
    }[how]
    strict = "-Wall", "-Wextra", "-pedantic", "-Werror"
    run(*compiler, *strict, folder / "program.c", *flags, "-o", folder / "program")

    def program(model, *cells, pixels=b""):
        command = "prlimit", "--stack=100000", folder / "program", checkpoints[model], *cells
        return run(*command, input=pixels, env=environment).split()

    def first_row(model, *arguments):
        output = cnet("predict", checkpoints[model], *arguments, "--threads", 1).stdout
        return next(csv.DictReader(io.StringIO(output)))

    def assert_same_class(words, row):
        assert words[0] == row.get("class_name", row["class"])
        assert np.float32(words[1]) == np.float32(row[f"p_{words[0]}"])

    cells = "82.5", "Zürich", "3 Apr 2024", "Very good fun"
    write_csv(folder / "one.csv", [HEADER[:4], cells])
    (price,) = program("table", *cells)
    assert np.float32(price) == np.float32(first_row("table", "--x", "one.csv")["price"])
    text = "A naïve, dull film"
    assert_same_class(program("text", text), first_row("text", "--text", text))
    image = np.load(folder / "images.npy")[7]
    Image.fromarray(image).save(folder / "one.png")
    assert_same_class(
        program("image", pixels=image.tobytes()), first_row("image", "--x", "one.png")
    )


def test_the_manuals_python(cnet, folder, checkpoints, environment, manual_blocks):
    (source,) = (block for block in manual_blocks("libcnet.3.md") if "ctypes" in block)
    printed = run(sys.executable, "-c", source, checkpoints["text"], "good fun", env=environment)
    theirs = predicted(cnet, checkpoints["text"], "--text", "good fun")
    assert np.array_equal(np.array([printed.split()], np.float32), theirs)


@pytest.mark.parametrize("name", ["table", "text"])
def test_cells_by_name_and_in_order(name, cnet, folder, checkpoints, library):
    model = Loaded(library, checkpoints[name])
    header, *rows = read_csv(folder / "table.csv")
    rows[0][:4] = "", "Linz", "?", "unheard of"
    write_csv(folder / "odd.csv", [header, *rows])
    (by_name,) = model.cells(header, rows)
    assert_same(by_name, predicted(cnet, checkpoints[name], "--x", "odd.csv"))
    own = [[row[header.index(column)] for column in model.columns] for row in rows]
    assert np.array_equal(model.cells(None, own)[0], by_name)


def test_a_text(cnet, checkpoints, library):
    (ours,) = Loaded(library, checkpoints["text"]).text(" Very bad\nfilm")
    assert np.array_equal(ours, predicted(cnet, checkpoints["text"], "--text", " Very bad\nfilm"))


def test_tensors_get_the_datas_scale(cnet, folder, checkpoints, library):
    model = Loaded(library, checkpoints["image"])
    (ours,) = model.tensors(np.load(folder / "images.npy"))
    assert_same(ours, predicted(cnet, checkpoints["image"], "--x", "images.npy"))
    assert model.columns == []
    with pytest.raises(ValueError, match="not trained on the cells of a table"):
        model.cells(None, [["1"]])


def test_several_inputs_and_outputs(cnet, folder, checkpoints, library):
    model = Loaded(library, checkpoints["several"])
    header, *rows = read_csv(folder / "table.csv")
    tags, price = model.cells(header, rows)
    for name, ours in ("tags", tags), ("price", price):
        theirs = predicted(cnet, checkpoints["several"], "--x", "table.csv", "--fetch", name)
        assert_same(ours, theirs)

    plain, users = np.array([[row[5], row[4]] for row in rows], float), np.arange(ROWS) % 3
    assert np.array_equal(model.tensors(plain, users)[0], tags)
    for index in 4, -1, 0.5:
        with pytest.raises(ValueError, match="the whole numbers 0 to 3"):
            model.tensors(plain[:1], [index])
    with pytest.raises(ValueError, match="'dee' is no name that training saw"):
        model.cells(None, [["1", "2", "dee"]])

    port, chances = model.outputs[0], np.zeros(3, np.float32)
    assert listed(library.cnet_port_class_name, port) == ["blue", "green", "red"]
    assert library.cnet_port_classify(port, tags.ctypes, chances.ctypes) == tags[0].argmax()
    assert_same(chances, 1 / (1 + np.exp(-tags[0])))


def test_a_window_of_rows(cnet, folder, checkpoints, library):
    model = Loaded(library, checkpoints["forecast"])
    header, *rows = read_csv(folder / "table.csv")
    assert model.window == 5
    assert listed(library.cnet_port_value_name, model.outputs[0]) == ["a+1", "a+2"]
    windows = [row for first in range(ROWS - 4) for row in rows[first : first + 5]]
    (ours,) = model.cells(header, windows)
    assert_same(ours, predicted(cnet, checkpoints["forecast"], "--x", "table.csv"))


def test_a_table_without_a_header(cnet, folder, checkpoints, library):
    model = Loaded(library, checkpoints["headless"])
    assert model.columns == ["1", "2", "3", "4", "5", "6"]
    (ours,) = model.cells(None, [row[1:] for row in read_csv(folder / "bare.csv")])
    assert_same(ours, predicted(cnet, checkpoints["headless"], "--x", "bare.csv"))


def test_two_tables_with_the_same_names(cnet, folder, checkpoints, library):
    model = Loaded(library, checkpoints["twins"])
    assert model.columns == ["left.a", "left.b", "right.a", "right.b"]
    pairs = [row[4:6] for row in read_csv(folder / "table.csv")[1:]]
    (ours,) = model.cells(None, [a + b for a, b in zip(pairs, pairs[::-1], strict=True)])
    assert_same(ours, predicted(cnet, checkpoints["twins"], "--split", "train"))


def test_null_and_nothing(checkpoints, library):
    model = Loaded(library, checkpoints["several"])
    assert library.cnet_model_input_count(model.model) == len(model.outputs) == 2
    assert library.cnet_model_output_count(model.model) == 2
    zero, rank = c.c_size_t(0), c.c_size_t(7)
    for name in "input_count", "output_count", "column_count", "window":
        assert getattr(library, f"cnet_model_{name}")(None) == 0
    for name in "input", "output", "column_name":
        assert not getattr(library, f"cnet_model_{name}")(None, zero)
    for name in "name", "size", "class_count":
        assert not getattr(library, f"cnet_port_{name}")(None)
    for name in "value_name", "class_name":
        assert not getattr(library, f"cnet_port_{name}")(None, zero)
    assert not library.cnet_port_shape(None, c.byref(rank))
    assert rank.value == 0
    assert library.cnet_port_classify(model.outputs[0], None, None) == c.c_size_t(-1).value

    assert library.cnet_session_run(model.session, None, zero, None, None) == 0
    assert library.cnet_session_run(model.session, None, c.c_size_t(1), None, None) == 2
    assert library.cnet_session_run(None, None, zero, None, None) == 2
    reader = Loaded(library, checkpoints["text"])
    with pytest.raises(ValueError, match="the text is null"):
        reader.call(library.cnet_session_run_text, 1, None)


def test_a_host_with_a_decimal_comma(folder, checkpoints, library, monkeypatch):
    header, *rows = read_csv(folder / "table.csv")
    (usual,) = Loaded(library, checkpoints["table"]).cells(header, rows)
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE")
    monkeypatch.setenv("LOCPATH", str(folder))
    monkeypatch.setenv("CNET_KERNELS", "none at all")
    before = locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "de_DE")
        (abroad,) = Loaded(library, checkpoints["table"]).cells(header, rows)
        assert locale.localeconv()["decimal_point"] == ","
    finally:
        locale.setlocale(locale.LC_ALL, before)
    assert np.array_equal(abroad, usual)


@pytest.fixture(scope="module")
def starve(repo, folder, environment):
    source, flags = repo / "tests/readers/starve.c", pkg_config(environment, "--libs")
    run("cc", "-O1", "-D_GNU_SOURCE", f"-I{repo}/src", source, *flags, "-o", folder / "starve")
    return folder / "starve"


@pytest.mark.parametrize(
    ("name", "cells"),
    [("table", ["82", "Zu\u0308rich" * 125, "3 Apr 2024", "good fun " * 9999]), ("image", [])],
    ids=["table", "image"],
)
def test_each_allocation_fails_in_turn(name, cells, starve, checkpoints, environment):
    calls, in_runs = map(int, run(starve, checkpoints[name], *cells, env=environment).split())
    assert calls > 70
    assert in_runs == 0


def test_each_allocation_fails_in_turn_while_yaml_is_read(repo, starve, environment):
    """The first release's checkpoints have their model only in the spec."""
    released = repo / "tests/data/stored/version-1/best.safetensors"
    calls, in_runs = map(int, run(starve, released, env=environment).split())
    assert calls > 500
    assert in_runs == 0


def test_it_shows_only_the_names_of_its_header(prefix):
    declared = set(re.findall(r"\b(cnet_\w+)\(", (prefix / "include/cnet.h").read_text()))
    for name, table in ("libcnet.so.1", "--dynamic"), ("libcnet.a", "--extern-only"):
        symbols = run("nm", table, "--defined-only", "--portability", prefix / "lib" / name)
        assert {line.split()[0] for line in symbols.splitlines() if line[-1] != ":"} == declared


def test_it_needs_few_libraries(prefix):
    dynamic = run("readelf", "--dynamic", prefix / "lib/libcnet.so.1")
    needed = re.findall(r"NEEDED.*\[lib([a-z0-9]+)", dynamic)
    assert set(needed) <= {"c", "m", "pthread", "yaml", "xxhash", "utf8proc"}
    used = set(re.findall(r" U (\w+)", run("nm", prefix / "lib/libcnet.a")))
    assert "memcpy" in used
    assert not used & {"exit", "_exit", "setenv", "setlocale", "signal", "sigaction", "dlopen"}


@pytest.mark.skipif(
    bool({"CFLAGS", "LDFLAGS"} & set(os.environ)), reason="the size is that of the default flags"
)
def test_it_is_under_a_megabyte(folder, prefix):
    run("strip", "-o", folder / "stripped.so", prefix / "lib/libcnet.so.1")
    assert (folder / "stripped.so").stat().st_size < 1_000_000


def test_its_version_is_the_programs(cnet, library, environment):
    version = cnet("--version").stdout.split()[1]
    assert [library.cnet_version().decode()] == pkg_config(environment, "--modversion") == [version]
