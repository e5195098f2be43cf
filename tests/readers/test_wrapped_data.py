"""The same numbers, in the wrappers that TensorFlow and NumPy users put around them."""

import gzip
import io
import struct
import zlib

import numpy as np
import pytest

ROWS = np.array([[255, 216, 255, 1, 2, 3], [4, 5, 6, 7, 8, 9]])  # the first begins as a JPEG does
SPEC = """\
data: {train: {x: x.npy, y: y.npy}}
model:
  input_shape: [3, 2]
  layers: [{type: Rescaling, scale: 1, name: seen}, Flatten, {type: Dense, units: 1}]
loss: mse
"""


def masked_crc(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def records(messages):
    framed = b""
    for message in messages:
        length = struct.pack("<Q", len(message))
        framed += length + masked_crc(length) + message + masked_crc(message)
    return framed


def field(number, content):
    assert len(content) < 128
    return bytes([number << 3 | 2, len(content)]) + content


def floats(values):
    return field(2, field(1, values.astype("<f4").tobytes()))


def string(content):
    return field(1, field(1, content))


def named(value):
    return field(1, field(1, b"x") + field(2, value))


def examples(feature):
    return records(field(1, named(feature(row))) for row in ROWS)


def tensor(row, code, dtype):
    shape = b"".join(field(2, bytes([8, size])) for size in (3, 2))
    return string(bytes([8, code]) + field(2, shape) + field(4, row.astype(dtype).tobytes()))


def sequence(steps):
    return field(2, named(b"".join(field(1, floats(step)) for step in steps)))


def npz(write):
    archive = io.BytesIO()
    write(archive, other=np.arange(9999), x=ROWS)
    return archive.getvalue()


FILES = {
    "zlib": zlib.compress(examples(floats)),
    "float tensor": examples(lambda row: tensor(row, 1, "<f4")),
    "int64 tensor": examples(lambda row: tensor(row, 9, "<i8")),
    "byte tensor": examples(lambda row: tensor(row, 4, "u1")),
    "sequence": records(sequence(row.reshape(3, 2)) for row in ROWS),
    "raw bytes": examples(lambda row: string(row.astype("u1").tobytes())),
    "npz.gz": gzip.compress(npz(np.savez)),
    "compressed npz.gz": gzip.compress(npz(np.savez_compressed)),
}


@pytest.fixture(scope="module")
def trained(cnet_in, tmp_path_factory):
    cnet = cnet_in(tmp_path_factory.mktemp("wrapped"))
    np.save(cnet.folder / "x.npy", ROWS)
    np.save(cnet.folder / "y.npy", np.zeros(2))
    (cnet.folder / "spec.yaml").write_text(SPEC)
    cnet("train", "spec.yaml")
    return cnet


def seen(cnet, source):
    lines = cnet("predict", "--x", source, "--fetch", "seen").stdout.splitlines()
    return [[float(cell) for cell in line.split(",")] for line in lines[1:]]


@pytest.mark.parametrize("kind", FILES)
def test_the_numbers_arrive(trained, kind):
    (trained.folder / "data").write_bytes(FILES[kind])
    assert seen(trained, "data") == ROWS.tolist()


def test_raw_bytes_of_a_stated_type_are_no_jpeg(trained):
    (trained.folder / "data").write_bytes(FILES["raw bytes"])
    assert seen(trained, "{path: data, dtype: uint8}") == ROWS.tolist()


def test_wildcards_match_folders(trained):
    for name, content in ("part-1", FILES["zlib"]), ("part-2", zlib.compress(b"")):
        (trained.folder / name).mkdir()
        (trained.folder / name / "shard").write_bytes(content)
    (trained.folder / "part-notes.txt").touch()
    assert seen(trained, "part-*/shard") == ROWS.tolist()


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (FILES["zlib"][:-6], "zlib data is truncated"),
        (FILES["npz.gz"][:-99], "truncated or corrupt"),
        (records([sequence(np.split(ROWS[0], [1]))]), "as many in each step"),
    ],
    ids=["zlib", "npz.gz", "ragged"],
)
def test_damage_is_named(trained, content, says):
    (trained.folder / "data").write_bytes(content)
    assert says in trained("predict", "--x", "data", status=3).stderr
