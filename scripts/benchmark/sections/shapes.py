"""Whether speed holds up away from the shipped sizes, each point against plain OpenBLAS."""

import json
import random
import struct
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmark.context import Context
from benchmark.flops import plan_of
from benchmark.pairs import Comparison, Sample, compare
from benchmark.sections import Workload

PLAIN = {"CNET_KERNELS": "blas", "CNET_FUSE": "0"}
FLOPS_AN_EPOCH, LEAST_STEPS, MOST_STEPS = 2e10, 20, 1000

BATCHES = (1, 4, 16, 32, 40, 48, 64, 256, 1024)
WIDTHS = (32, 64, 128, 272, 283, 288, 512, 1024, 2048)
KERNEL_SIZES = (3, 4, 5, 6)

Layers = list[dict[str, Any]]


def dense(width: int) -> Layers:
    return [{"type": "Flatten"}] + [{"type": "Dense", "units": width, "activation": "relu"}] * 2


def convolutions(size: int) -> Layers:
    layer = {"type": "Conv2D", "filters": 32, "kernel_size": size, "activation": "relu"}
    return [layer] * 3 + [{"type": "GlobalAveragePooling2D"}]


def write_spec(context: Context, layers: Layers, batch: int) -> Path:
    head = {"type": "Dense", "units": 10, "activation": "softmax"}
    spec = {
        "data": {"train": {"x": "x.idx", "y": "y.idx"}},
        "model": {
            "input_shape": [28, 28, 1],
            "layers": [{"type": "Rescaling", "scale": "1/255"}, *layers, head],
        },
        "loss": "sparse_categorical_crossentropy",
        "optimizer": "Adam",
        "fit": {"epochs": 4, "batch_size": batch},
    }
    path = context.scratch / "shapes.yaml"
    path.write_text(json.dumps(spec))
    return path


def write_noise(context: Context, rows: int) -> None:
    noise = random.Random(0)
    with (context.scratch / "x.idx").open("wb") as file:
        file.write(struct.pack(">4B3I", 0, 0, 8, 3, rows, 28, 28))
        file.writelines(noise.randbytes(784) for _ in range(rows))
    labels = bytes(noise.randrange(10) for _ in range(rows))
    (context.scratch / "y.idx").write_bytes(struct.pack(">4BI", 0, 0, 8, 1, rows) + labels)


def time_epoch(context: Context, spec: Path, env: dict[str, str]) -> Sample:
    process = context.cnet(
        *("train", spec, "--json", "--data-dir", context.scratch),
        *("--log-dir", context.scratch / "logs", "--clean-logs"),
        env=env,
    )
    return Sample(median(process.json()["history"]["seconds"][1:]), process.sample.peak_mb)


def point(context: Context, name: str, layers: Layers, batch: int) -> list[Comparison]:
    spec = write_spec(context, layers, batch)
    flops = plan_of(context, spec, fuse=False).flops() / batch
    steps = min(max(round(FLOPS_AN_EPOCH / flops / batch), LEAST_STEPS), MOST_STEPS)
    write_noise(context, steps * batch)
    peers = {"openblas": partial(time_epoch, context, spec, PLAIN)}
    ours = partial(time_epoch, context, spec, {})
    comparisons = compare(name, ours, peers if context.chosen(peers) else {}, context.rounds)
    for comparison in comparisons:
        comparison.flops = flops * steps * batch
    return comparisons


def shapes(context: Context) -> list[Comparison]:
    points = [(f"batch-{batch}", dense(288), batch) for batch in BATCHES]
    points += [(f"width-{width}", dense(width), 32) for width in WIDTHS]
    points += [(f"kernel-{size}x{size}", convolutions(size), 32) for size in KERNEL_SIZES]
    return [comparison for each in points for comparison in point(context, *each)]


def rows(context: Context) -> list[Comparison]:
    """The peer is cnet itself on ten times the rows, so the ratio should be 10."""
    spec = write_spec(context, dense(288), 32)

    def epoch_of(count: int) -> Sample:
        write_noise(context, count)
        return time_epoch(context, spec, {})

    return compare(
        "rows", partial(epoch_of, 20_000), {"10x-rows": partial(epoch_of, 200_000)}, context.rounds
    )


WORKLOADS: dict[str, Workload] = {"shapes": shapes, "rows": rows}
