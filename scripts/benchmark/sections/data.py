"""Reading data. cnet has to train on what it reads, so it gets the smallest model that can.

CNET_BENCH_SHRINK=N divides every size by N, to try the workloads out.
"""

import gzip
import json
import os
import random
import struct
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmark.context import Context
from benchmark.pairs import Comparison, Finished, Sample, compare
from benchmark.sections import Workload
from benchmark.sections.training import EPOCHS, mnist, steady_epoch

SHRINK = int(os.environ.get("CNET_BENCH_SHRINK") or 1)
BATCH, SHUFFLE_BUFFER = 64, 1024
PIXELS = 784


def train(
    context: Context, data: dict[str, Any], shape: list[int], classes: int, epochs: int
) -> Finished:
    scaling = {"type": "Rescaling", "scale": 1 / 255}
    # A Dense layer on every pixel of an image would take as long as decoding it does.
    corner = [{"type": "MaxPooling2D", "pool_size": 1, "strides": shape[:2]}] if shape[1:] else []
    output = {"type": "Dense", "units": classes, "activation": "softmax"}
    spec = {
        "data": data,
        "model": {"input_shape": shape, "layers": [*corner, scaling, "Flatten", output]},
        "loss": "sparse_categorical_crossentropy",
        "optimizer": "Adam",
        "fit": {"epochs": epochs, "batch_size": BATCH},
    }
    path = context.scratch / "data.yaml"
    path.write_text(json.dumps(spec))
    return context.cnet("train", path, "--json", "--log-dir", context.scratch / "logs")


def write_mnist_csv(context: Context, path: Path) -> None:
    x, y = mnist(context)
    spelt = [str(value) for value in range(256)]
    with gzip.open(x) as images, gzip.open(y) as labels, path.open("w") as table:
        images.seek(16)
        print("label", *(f"pixel{i}" for i in range(PIXELS)), sep=",", file=table)
        for label in labels.read()[8:][: 60000 // SHRINK]:
            print(label, ",".join(map(spelt.__getitem__, images.read(PIXELS))), sep=",", file=table)


def csv_load(context: Context) -> list[Comparison]:
    """MNIST as a 110 MB table. cnet's time is its whole process but the epoch."""
    path = context.scratch / "mnist.csv"
    write_mnist_csv(context, path)

    def ours() -> Sample:
        process = train(context, {"train": str(path)}, [PIXELS], 10, 1)
        epoch = process.json()["history"]["seconds"][0]
        return Sample(process.sample.seconds - epoch, process.sample.peak_mb)

    def pandas() -> Sample:
        process = context.peer("pandas", "pandas_peer", path)
        result = process.json()
        return Sample(result["seconds"][0], process.sample.peak_mb, result["version"])

    return compare(
        "csv-load", ours, dict.fromkeys(context.chosen(["pandas"]), pandas), context.rounds
    )


def jpeg_stream(context: Context) -> list[Comparison]:
    """An epoch of 66x200 JPEG frames from shards. tf.data only reads them; cnet also turns them
    into floats, and trains on one pixel of each."""
    folder = context.scratch / "shards"
    folder.mkdir(exist_ok=True)
    context.peer("tf", "tf_data_peer", "write", folder, str(20000 // SHRINK))
    pipeline = {"stream": True, "shuffle_buffer": SHUFFLE_BUFFER}
    data = {"train": str(folder / "frames-*"), "pipeline": pipeline}

    def ours() -> Sample:
        process = train(context, data, [66, 200, 3], 2, EPOCHS)
        return steady_epoch(process.json()["history"]["seconds"], process)

    def tf_data() -> Sample:
        numbers = map(str, (EPOCHS, BATCH, SHUFFLE_BUFFER))
        process = context.peer("tf", "tf_data_peer", "read", folder, *numbers)
        result = process.json()
        return steady_epoch(result["seconds"], process, result["version"])

    peers = dict.fromkeys(context.chosen(["tf.data"]), tf_data)
    return compare("jpeg-stream", ours, peers, context.rounds)


def write_noise(path: Path, rows: int, width: int, bound: int) -> None:
    noise, block, wrap = random.Random(0), 1024, bytes(i % bound for i in range(256))
    with path.open("wb") as file:
        file.write(struct.pack(">4B2I", 0, 0, 8, 2, rows, width))
        for row in range(0, rows, block):
            file.write(noise.randbytes(min(block, rows - row) * width).translate(wrap))


def stream(name: str, size: int, context: Context) -> list[Comparison]:
    """One epoch with the default pipeline, from launch to exit. Compare the two sizes' rows."""
    with tempfile.TemporaryDirectory(dir=context.scratch) as folder:
        rows = size // SHRINK // PIXELS
        write_noise(Path(folder, "x"), rows, PIXELS, 256)
        write_noise(Path(folder, "y"), rows, 1, 10)
        data = {"train": {"x": f"{folder}/x", "y": f"{folder}/y"}, "pipeline": {"stream": True}}
        return compare(
            name, lambda: train(context, data, [PIXELS], 10, 1).sample, {}, context.rounds
        )


WORKLOADS: dict[str, Workload] = {
    "csv-load": csv_load,
    "jpeg-stream": jpeg_stream,
    "stream-200mb": partial(stream, "stream-200mb", 200 * 10**6),
    "stream-2gb": partial(stream, "stream-2gb", 2 * 10**9),
}
