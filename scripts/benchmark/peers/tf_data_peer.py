"""Writes shards of JPEG frames with TensorFlow, and times tf.data's passes over them."""

import argparse
import os
import time
from pathlib import Path
from typing import Any

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"

import numpy as np
import tensorflow as tf

from benchmark.peers import common

SHARDS, DISTINCT = 4, 256


def example(noise: np.random.Generator) -> bytes:
    """Smooth patches under a little grain, which compress about as a photograph does."""
    patches = tf.image.resize(noise.uniform(0, 255, (6, 16, 3)), (66, 200), "bicubic").numpy()
    frame = np.clip(patches + noise.normal(0, 6, patches.shape), 0, 255).astype(np.uint8)
    message = tf.train.Example()
    features = message.features.feature
    features["image"].bytes_list.value.append(tf.io.encode_jpeg(frame, quality=90).numpy())
    features["label"].int64_list.value.append(int(noise.integers(2)))
    return bytes(message.SerializeToString())


def write(folder: Path, frames: int) -> None:
    noise = np.random.default_rng(0)
    examples = [example(noise) for _ in range(DISTINCT)]
    for shard in range(SHARDS):
        with tf.io.TFRecordWriter(str(folder / f"frames-{shard}.tfrecord")) as writer:
            for row in range(shard, frames, SHARDS):
                writer.write(examples[row % DISTINCT])


def decode(record: Any) -> tuple[Any, Any]:
    kinds = {"image": tf.string, "label": tf.int64}
    features = {name: tf.io.FixedLenFeature([], kind) for name, kind in kinds.items()}
    parsed = tf.io.parse_single_example(record, features)
    return tf.io.decode_jpeg(parsed["image"], 3), parsed["label"]


def read(folder: Path, epochs: int, batch: int, shuffle_buffer: int) -> None:
    records = tf.data.TFRecordDataset(sorted(map(str, folder.glob("frames-*"))))
    samples = records.shuffle(shuffle_buffer).map(decode, num_parallel_calls=tf.data.AUTOTUNE)
    batches = samples.batch(batch).prefetch(tf.data.AUTOTUNE)
    seconds, total = [], 0.0
    for _ in range(epochs):
        start = time.perf_counter()
        total = float(batches.reduce(np.int64(0), lambda sum_, pair: sum_ + tf.reduce_sum(pair[1])))
        seconds.append(time.perf_counter() - start)
    common.report(f"TensorFlow {tf.__version__}", seconds, total)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=["write", "read"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("numbers", type=int, nargs="+", help="frames; or epochs, batch and buffer")
    arguments = parser.parse_args()
    common.keep_freed_memory()
    if arguments.action == "write":
        write(arguments.folder, *arguments.numbers)
    else:
        read(arguments.folder, *arguments.numbers)
