"""Fixtures for the tests in which real readers judge the files that cnet writes."""

import json
import os
import re
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

REPO = Path(__file__).resolve().parents[2]
IDX_TYPES = {"u1": 8, "i1": 9, "i2": 11, "i4": 12, "f4": 13, "f8": 14}
TINY_SPEC = """\
data:
  train: {x: x.idx, y: y.idx}
  test: {x: test-x.idx, y: test-y.idx}
  validation_split: 0.2
model:
  input_shape: [4, 4]
  layers:
    - {type: Rescaling, scale: 1/255}
    - Flatten
    - {type: Dense, units: 8, activation: relu}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.05}
fit: {epochs: 3, batch_size: 8}
"""


@dataclass
class Cnet:
    """The binary under test, run in `folder` unless a call gives `cwd`."""

    binary: Path
    folder: Path

    def __call__(self, *arguments, status=0, cwd=None, env=None):
        """Run it, require that exit status, and return the finished process."""
        inherited = {name: value for name, value in os.environ.items() if name != "CNET_DATA_DIR"}
        process = subprocess.run(
            [self.binary, *map(str, arguments)],
            cwd=cwd or self.folder,
            env=inherited | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert process.returncode == status, process.stderr
        return process

    def json(self, *arguments, **options):
        """Run it with --json, and return the object that it prints."""
        return json.loads(self(*arguments, "--json", **options).stdout)

    def train(self, *arguments, cwd=None, **options):
        """Run `cnet train`, and return its JSON with `run_dir` as an absolute Path."""
        result = self.json("train", *arguments, cwd=cwd, **options)
        return result | {"run_dir": Path(cwd or self.folder) / result["run_dir"]}


@pytest.fixture(scope="session")
def repo():
    """The top of the source tree."""
    return REPO


@pytest.fixture(scope="session")
def manual_blocks():
    """manual_blocks(page) lists the indented blocks of a page of the manual."""

    def read(page):
        blocks = re.findall(r"(?<=\n\n)(?: {4}.*\n+)+", (REPO / "man" / page).read_text())
        return [textwrap.dedent(block).rstrip() + "\n" for block in blocks]

    return read


@pytest.fixture(scope="session")
def cnet_in():
    """cnet_in(folder) is a Cnet that works there, for fixtures that outlive one test."""
    binary = Path(os.environ.get("CNET", REPO / "build/cnet")).resolve()
    return lambda folder: Cnet(binary, folder)


@pytest.fixture
def cnet(cnet_in, tmp_path):
    """A Cnet that works in the test's tmp_path."""
    return cnet_in(tmp_path)


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """install(cnet, prefix) installs the build under test. Nothing is built but the man pages."""

    def make(cnet, prefix, goal="install"):
        build = tmp_path_factory.mktemp("build")
        for name in "cnet", "lib":
            (build / name).symlink_to(cnet.binary.parent / name)
        settings = f"BUILD={build}", f"PREFIX={prefix}"
        subprocess.run(["make", "-s", "-C", REPO, "-o", "all", *settings, goal], check=True)

    return make


@pytest.fixture(scope="session")
def write_idx():
    """write_idx(path, array) saves an array of any type that IDX has."""

    def write(path, array):
        header = bytes([0, 0, IDX_TYPES[array.dtype.str[1:]], array.ndim])
        sizes = np.array(array.shape, ">u4").tobytes()
        path.write_bytes(header + sizes + array.astype(array.dtype.newbyteorder(">")).tobytes())

    return write


@pytest.fixture
def tiny_spec(tmp_path, write_idx):
    """The path of a spec that trains in milliseconds, on learnable 4x4 images of 3 classes."""
    random = np.random.default_rng(0)
    for prefix, rows in ("", 60), ("test-", 30):
        labels = np.arange(rows) % 3
        images = random.integers(0, 128, (rows, 16)) + 128 * (np.arange(16) % 3 == labels[:, None])
        write_idx(tmp_path / f"{prefix}x.idx", images.reshape(rows, 4, 4).astype("u1"))
        write_idx(tmp_path / f"{prefix}y.idx", labels.astype("u1"))
    path = tmp_path / "tiny.yaml"
    path.write_text(TINY_SPEC)
    return path
