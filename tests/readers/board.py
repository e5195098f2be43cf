"""Reading a run back with TensorBoard's own loader."""

import io

import numpy as np
from PIL import Image
from tensorboard.backend.event_processing import event_file_loader, plugin_event_accumulator
from tensorboard.util import tensor_util

EVERYTHING = """{
  per_batch: {every: 2 batches, log: [loss, accuracy, learning_rate, gradient_norm, clipped, queue,
                                      dead_relus]},
  per_epoch: {log: [weights, gradients, activations, kernels, inputs, confusion_matrix,
                    worst_mistakes, pr_curves, profile, clipped, gradient_norm]}}"""


def sets(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def load(folder):
    """The loader that `tensorboard --load_fast=false` uses, told to keep every point."""
    loader = plugin_event_accumulator.EventAccumulator(
        str(folder), size_guidance={plugin_event_accumulator.TENSORS: 0}
    )
    return loader.Reload()


def series(folder):
    """{tag: [(step, array), ...]}"""
    loader = load(folder)
    return {
        tag: [(at.step, tensor_util.make_ndarray(at.tensor_proto)) for at in loader.Tensors(tag)]
        for tag in loader.Tags()["tensors"]
    }


def raw_events(folder):
    for path in sorted(folder.glob("*tfevents*")):
        yield from event_file_loader.LegacyEventFileLoader(str(path)).Load()


def steps(points):
    return [step for step, _ in points]


def values(points):
    return np.array([value for _, value in points])


def picture(tensor):
    """The RGB pixels of an image summary."""
    image = Image.open(io.BytesIO(tensor[2]))
    assert (image.format, image.size) == ("PNG", (int(tensor[0]), int(tensor[1])))
    return np.array(image.convert("RGB"))


def write_digits(folder, write_idx, rows=100):
    """A spec and noisy 8x8 images of 3 classes, on which a model makes some mistakes."""
    random = np.random.default_rng(0)
    labels = np.arange(rows) % 3
    images = random.integers(0, 200, (rows, 64)) + 30 * (np.arange(64) % 3 == labels[:, None])
    write_idx(folder / "x.idx", images.reshape(rows, 8, 8).astype("u1"))
    write_idx(folder / "y.idx", labels.astype("u1"))
    (folder / "digits.yaml").write_text("""\
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [8, 8]
  layers:
    - {type: Rescaling, scale: 1/255}
    - Flatten
    - {type: Dense, units: 40, activation: relu, kernel_regularizer: {l1: 0.001, l2: 0.01}}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.003, amsgrad: true, clipnorm: 0.9}
fit: {epochs: 3, batch_size: 12}
""")
    return images / 255, labels


def forward(weights, x):
    """The hidden layer's output and the probabilities of that spec's model."""
    hidden = np.maximum(x @ weights["dense/kernel"] + weights["dense/bias"], 0)
    scores = np.exp(hidden @ weights["dense_1/kernel"] + weights["dense_1/bias"])
    return hidden, scores / scores.sum(1, keepdims=True)
