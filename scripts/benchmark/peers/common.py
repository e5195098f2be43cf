"""The memory settings, the data and the report that the peers share."""

import ctypes
import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Keep freed blocks in the heap, so that a peer does not pay for page faults at each step."""
    for option in M_TRIM_THRESHOLD, M_MMAP_THRESHOLD:
        ctypes.CDLL(None).mallopt(option, 1 << 30)


def read_idx(path: Path) -> NDArray[Any]:
    raw = path.read_bytes()
    raw = gzip.decompress(raw) if raw[:2] == b"\x1f\x8b" else raw
    shape = np.frombuffer(raw, ">u4", raw[3], 4)
    return np.frombuffer(raw, {8: "u1", 13: ">f4"}[raw[2]], offset=4 + 4 * raw[3]).reshape(shape)


def read_array(path: Path) -> NDArray[Any]:
    return np.load(path) if path.suffix == ".npy" else read_idx(path)


def report(version: str, seconds: list[float], loss: float, **more: float) -> None:
    """The loss shows that the peer did the work."""
    print(json.dumps({"version": version, "seconds": seconds, "loss": loss, **more}))
