"""The command line, the data and the report that the training peers share."""

import argparse
import ctypes
import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def argument_parser(models: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser()
    parser.add_argument("model", choices=models)
    parser.add_argument("batch", type=int)
    parser.add_argument("epochs", type=int)
    parser.add_argument("x", type=Path, help="images, as IDX bytes")
    parser.add_argument("y", type=Path, help="labels or real targets, as IDX")
    return parser


def keep_freed_memory() -> None:
    """Keep freed blocks in the heap, so that a peer does not pay for page faults at each step."""
    for option in M_TRIM_THRESHOLD, M_MMAP_THRESHOLD:
        ctypes.CDLL(None).mallopt(option, 1 << 30)


def read_idx(path: Path) -> NDArray[Any]:
    raw = path.read_bytes()
    raw = gzip.decompress(raw) if raw[:2] == b"\x1f\x8b" else raw
    shape = np.frombuffer(raw, ">u4", raw[3], 4)
    return np.frombuffer(raw, {8: "u1", 13: ">f4"}[raw[2]], offset=4 + 4 * raw[3]).reshape(shape)


def load(x: Path, y: Path) -> tuple[NDArray[np.float32], NDArray[Any]]:
    """NHWC images, scaled once and outside the timing, and their targets."""
    images, targets = read_idx(x).astype(np.float32), read_idx(y)
    images /= 255
    images = images.reshape(*images.shape[:3], -1)
    return images, targets.astype(np.int32 if targets.dtype == np.uint8 else np.float32)


def report(version: str, seconds: list[float], loss: float) -> None:
    """The loss shows that the peer did the work."""
    print(json.dumps({"version": version, "seconds": seconds, "loss": loss}))
