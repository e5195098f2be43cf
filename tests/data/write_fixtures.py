"""Write the synthetic files beside this script, with NumPy, Pillow and TensorFlow themselves.

Run it with a Python that has scripts/requirements/tf.txt and Pillow.

rows/    the same twelve samples in every lossless format: element i of row r is (31r + 7i) % 128,
         in shape 4x5x3, and the label is r // 4
images/  one image of each kind, and in decoded.npz the pixels that TensorFlow makes of it
bad/     files that must be refused
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image

HERE = Path(__file__).resolve().parent
X = ((31 * np.arange(12)[:, None] + 7 * np.arange(60)) % 128).astype("u1").reshape(12, 4, 5, 3)
Y = np.arange(12) // 4
NAMES = ["10", "2", "cat"]  # In Keras's order.
TYPES = ["i1", "<u2", ">i2", ">u4", "<i4", "<u8", ">i8", "<f2", ">f2", "<f4", ">f4", "<f8", ">f8"]


def fresh(name: str) -> Path:
    shutil.rmtree(HERE / name, ignore_errors=True)
    (HERE / name).mkdir()
    return HERE / name


def feature(value: bytes | NDArray[Any]) -> Any:
    if isinstance(value, bytes):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=[value]))
    if value.dtype.kind == "f":
        return tf.train.Feature(float_list=tf.train.FloatList(value=value.ravel()))
    return tf.train.Feature(int64_list=tf.train.Int64List(value=value.ravel()))


def write_shard(path: Path, rows: range, compression: str) -> None:
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for row in rows:
            values = {
                "image": tf.io.encode_png(X[row]).numpy(),
                "bytes": X[row].tobytes(),
                "wide": X[row].astype("<u2").tobytes(),
                "floats": X[row].astype("f4"),
                "integers": X[row],
                "label": Y[row : row + 1],
                "name": NAMES[Y[row]].encode(),
            }
            features = tf.train.Features(feature={k: feature(v) for k, v in values.items()})
            writer.write(tf.train.Example(features=features).SerializeToString(deterministic=True))


def write_rows(folder: Path) -> None:
    np.save(folder / "x.npy", X)
    np.save(folder / "y.npy", Y)
    np.save(folder / "fortran.npy", np.asfortranarray(X))
    np.savez(folder / "keras.npz", x_train=X, y_train=Y, x_test=X[:5], y_test=Y[:5])
    typed: dict[str, Any] = {f"type{i}": X.astype(name) for i, name in enumerate(TYPES)}
    np.savez_compressed(
        folder / "types.npz",
        **typed,
        fortran=np.asfortranarray(X.astype(">f8")),
        transposed=X.swapaxes(1, 2).copy(),
        one_hot=np.eye(3, dtype=bool)[Y],
    )
    flat = X.reshape(12, -1)
    header = ",".join(["label", *(f"pixel{i}" for i in range(60))])
    np.savetxt(folder / "kaggle.csv", np.c_[Y, flat], "%d", ",", header=header, comments="")
    np.savetxt(folder / "plain.tsv", np.c_[flat, Y], "%.2e", "\t")
    paths = ["file,kind"]
    for row, pixels in enumerate(X):
        path = Path("classes", NAMES[Y[row]], f"{row:02}.png")
        (folder / path.parent).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / path)
        paths.append(f"{path},{NAMES[Y[row]]}")
    (folder / "paths.csv").write_text("\n".join(paths) + "\n")
    write_shard(folder / "shard-0.tfrecord", range(7), "")
    write_shard(folder / "shard-1.tfrecord", range(7, 12), "GZIP")


def write_images(folder: Path) -> None:
    noise = np.random.default_rng(0)
    rgba = Image.fromarray(noise.integers(0, 256, (10, 12, 4), dtype="u1"))
    rgb, depth = rgba.convert("RGB"), noise.integers(0, 65536, (10, 12), dtype="u2")
    rgb.save(folder / "rgb.png")
    rgba.save(folder / "alpha.png")
    rgba.convert("LA").save(folder / "grey-alpha.png")
    rgb.convert("L").save(folder / "grey.png")
    rgb.convert("1").save(folder / "bits.png")
    rgb.quantize(3).save(folder / "palette.png", transparency=1)
    Image.fromarray(depth).save(folder / "deep.png")
    rgb.save(folder / "png-inside.jpg", "PNG")
    rgb.save(folder / "rgb.jpg")
    rgb.save(folder / "progressive.jpg", progressive=True, subsampling=0)
    rgb.convert("L").save(folder / "grey.jpg")
    rgb.convert("CMYK").save(folder / "cmyk.jpg")
    decoded: dict[str, Any] = {}
    for path in sorted(folder.iterdir()):
        for channels in (3,) if path.stem == "cmyk" else (1, 3):
            pixels = tf.io.decode_image(path.read_bytes(), channels).numpy()
            decoded[f"{path.name}-{channels}"] = pixels[None]
    for size in (4, 5), (13, 17):
        decoded[f"resized-{size[0]}"] = tf.image.resize(decoded["rgb.png-3"], size).numpy()
    mask = np.asarray(rgb.quantize(3))[None, :, :, None]
    decoded["mask"] = tf.image.resize(mask, (4, 5), "nearest").numpy()
    np.savez_compressed(folder / "decoded.npz", **decoded, depth=depth[None])


def write_bad(folder: Path) -> None:
    np.save(folder / "objects.npy", np.array([[1], [2, 3]], dtype=object))
    np.save(folder / "complex.npy", np.ones(2, complex))
    np.save(folder / "nan.npy", np.where(np.arange(12) == 5, np.nan, 1).astype("f4"))
    Image.new("1", (8200, 8200)).save(folder / "huge.png", optimize=True)


if __name__ == "__main__":
    write_rows(fresh("rows"))
    write_images(fresh("images"))
    write_bad(fresh("bad"))
