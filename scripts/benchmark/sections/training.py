"""Seconds for an epoch of training. cnet and its peers read one spec and train on the same rows,
and cnet writes its usual logs."""

import random
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from benchmark import models
from benchmark.context import REPO, Context
from benchmark.flops import plan_of
from benchmark.inputs import Noise, Spec, read_spec, with_data, write_noise, write_spec
from benchmark.models import CLASSES, Layer, dense
from benchmark.pairs import BenchError, Comparison, Finished, Sample, compare
from benchmark.sections import Workload

EPOCHS = 3
MNIST_ROWS, FRAMES = 60_000, 2048

# Name: the requirements, the module in peers/, and its environment.
PEERS = {
    "torch": ("torch", "torch_peer", {}),
    "jax": ("jax", "jax_peer", {}),
    "keras": ("tf", "keras_peer", {}),
    "keras-xla": ("tf", "keras_peer", {"BENCH_XLA": "1"}),
}
TORCH, JAX, TORCH_KERAS, JAX_TORCH = ("torch",), ("jax",), ("torch", "keras"), ("jax", "torch")
DENSE_STACK = {"Rescaling", "Flatten", "Dense", "BatchNormalization", "ReLU"}


def mnist(context: Context) -> tuple[Path, Path]:
    folder = context.mnist()
    return folder / "train-images-idx3-ubyte.gz", folder / "train-labels-idx1-ubyte.gz"


def random_frames(context: Context) -> tuple[Path, Path]:
    """2,048 camera frames of noise, with an angle for each."""
    frames, angles = context.scratch / "frames.idx", context.scratch / "angles.idx"
    rows, noise = FRAMES, random.Random(0)
    with frames.open("wb") as file:
        file.write(struct.pack(">4B4I", 0, 0, 8, 4, rows, 66, 200, 3))
        file.writelines(noise.randbytes(66 * 200 * 3) for _ in range(rows))
    values = (noise.random() for _ in range(rows))
    angles.write_bytes(struct.pack(f">4BI{rows}f", 0, 0, 13, 1, rows, *values))
    return frames, angles


@dataclass(frozen=True)
class Training:
    recipe: Callable[[Context], Spec]
    data: Callable[[Context], tuple[Path, Path]]
    batch: int
    rows: int
    peers: Sequence[str]  # Those that may be the fastest. --peers can ask for others.
    epochs: int = EPOCHS

    def spec(self, context: Context) -> Spec:
        """Without its data."""
        return self.recipe(context) | {"fit": {"epochs": self.epochs, "batch_size": self.batch}}

    def spec_with_data(self, context: Context) -> Spec:
        return with_data(self.spec(context), *self.data(context))


def on_noise(
    shape: list[int],
    layers: list[Layer],
    target: list[int],
    batch: int,
    rows: int,
    peers: Sequence[str],
) -> Training:
    """`target` is the shape of a sample's target; a last softmax makes it class numbers."""
    classes = layers[-1]["units"] if layers[-1].get("activation") == "softmax" else None
    spec = {
        "model": {"input_shape": shape, "layers": layers},
        "loss": "sparse_categorical_crossentropy" if classes else "mse",
        "optimizer": "Adam",
    }
    x, y = Noise(shape, layers[0].get("input_dim")), Noise(target, classes)
    return Training(lambda _: spec, partial(write_noise, rows=rows, x=x, y=y), batch, rows, peers)


def shipped(name: str, **changes: str) -> Callable[[Context], Spec]:
    return lambda context: read_spec(context, REPO / f"specs/{name}.yaml") | changes


MOBILENET_STAGES = [(32, 1), (64, 2), (64, 1), (128, 2), (128, 1), (256, 2), (256, 1)]
AUTOENCODER_WIDTHS = [128] * 4 + [8] + [128] * 4

# A workload lists only the peers that can be the fastest on it. JAX runs stacks of Dense layers
# alone. On those tf.keras is far behind it, and so is PyTorch where a step is small.
FEEDFORWARD = {
    "resnet8": on_noise([32, 32, 3], models.resnet([16, 32, 64], 1), [], 32, 2048, TORCH_KERAS),
    "vgg-bn": on_noise([32, 32, 3], models.vgg([32, 64, 128]), [], 128, 1024, TORCH_KERAS),
    "unet": on_noise([64, 64, 3], models.unet([16, 32, 64]), [64, 64, 1], 16, 256, TORCH),
    "table": on_noise([100], models.mlp([256, 128], "relu", dense(1)), [1], 256, 204800, JAX),
    "wide": on_noise([784], models.mlp([1024, 1024], "gelu", CLASSES), [], 512, 15360, JAX_TORCH),
    "autoencoder": on_noise(
        [640], models.autoencoder(AUTOENCODER_WIDTHS, 640), [640], 512, 51200, JAX_TORCH
    ),
    "word-bag": on_noise([200], models.word_bag(20000, 200, 128), [], 32, 6400, TORCH),
    "tiny": on_noise([8], models.mlp([32, 16], "tanh", dense(1)), [1], 32, 819200, JAX),
    "token-mlp": on_noise([64, 64], models.token_mlp(64, 3), [], 32, 3200, TORCH),
}
NEW_LAYERS = {
    "mobilenet": on_noise(
        [96, 96, 3], models.mobilenet(MOBILENET_STAGES), [], 32, 512, TORCH_KERAS
    ),
    "conv1d": on_noise([500, 4], models.conv1d(64, 3), [], 32, 1600, TORCH_KERAS),
    "lstm": on_noise([100, 32], models.lstm(128), [], 32, 3200, TORCH),
    "bi-gru": on_noise([50, 64], models.bi_gru(64), [], 64, 6400, TORCH_KERAS),
    "transformer": on_noise([64], models.transformer(65, 128, 4, 4), [64], 12, 360, TORCH_KERAS),
}
SHIPPED = {
    "mlp-b32": Training(shipped("mnist-mlp"), mnist, 32, MNIST_ROWS, JAX),
    "mlp-b256": Training(shipped("mnist-mlp"), mnist, 256, MNIST_ROWS, JAX_TORCH),
    # Its epoch is long enough for one to do.
    "cnn-b128": Training(shipped("mnist-cnn"), mnist, 128, MNIST_ROWS, TORCH_KERAS, epochs=2),
    "pilot-b64": Training(
        shipped("steering", optimizer="Adam"), random_frames, 64, FRAMES, TORCH_KERAS
    ),
}
TRAININGS = FEEDFORWARD | NEW_LAYERS | SHIPPED

# In these, much of the multiplying meets the zeros of a ReLU, of max pooling or of MNIST. cnet
# skips those as it runs, so no plan says how much it executes, and they get no share of the peak.
SKIP_ZEROS = {"unet", "table", "autoencoder", "word-bag", *SHIPPED}


def steady_epoch(epochs: list[float], process: Finished, version: str = "") -> Sample:
    """The first epoch holds the peers' compilation, so nobody's counts."""
    return Sample(median(epochs[1:]), process.sample.peak_mb, version)


def is_dense_stack(spec: Spec) -> bool:
    return all(layer["type"] in DENSE_STACK for layer in spec["model"]["layers"])


def run_peer(context: Context, peer: str, spec: Spec, *options: str) -> Finished:
    requirements, module, env = PEERS[peer]
    # TensorFlow's oneDNN speeds up convolutions, and slows down an MLP.
    env = env | {"TF_ENABLE_ONEDNN_OPTS": "0" if is_dense_stack(spec) else "1"}
    return context.peer(requirements, module, write_spec(context, spec), *options, env=env)


def time_cnet(context: Context, spec: Spec) -> Sample:
    logs = context.scratch / "logs"
    process = context.cnet("train", write_spec(context, spec), "--json", "--log-dir", logs)
    return steady_epoch(process.json()["history"]["seconds"], process)


def time_peer(context: Context, peer: str, spec: Spec) -> Sample:
    ours = context.cnet("graph", write_spec(context, spec), "--json").json()["trainable_parameters"]
    process = run_peer(context, peer, spec)
    result = process.json()
    if abs(result["parameters"] - ours) > ours / 100:  # PyTorch's LSTM has a second bias.
        raise BenchError(f"{peer} trains {result['parameters']} parameters, and cnet {ours}")
    return steady_epoch(result["seconds"], process, result["version"])


def measure(name: str, context: Context) -> list[Comparison]:
    training = TRAININGS[name]
    spec = training.spec_with_data(context)
    able = [peer for peer in PEERS if peer != "jax" or is_dense_stack(spec)]
    chosen = training.peers if context.peers is None else context.chosen(able)
    peers = {peer: partial(time_peer, context, peer, spec) for peer in chosen}
    comparisons = compare(name, partial(time_cnet, context, spec), peers, context.rounds)

    path, steps = write_spec(context, spec), training.rows / training.batch
    plain, executed = (steps * plan_of(context, path, fuse=fuse).flops() for fuse in (False, True))
    for comparison in comparisons:
        comparison.flops = plain
        comparison.executed_flops = None if name in SKIP_ZEROS else executed
    return comparisons


WORKLOADS: dict[str, Workload] = {name: partial(measure, name) for name in TRAININGS}
GROUPS = {
    "feedforward": list(FEEDFORWARD),
    "new-layers": list(NEW_LAYERS),
    "shipped": list(SHIPPED),
    "training": list(TRAININGS),
}
