"""Decodes and resizes class folders of photos for PyTorch, on every core.

usage: pillow_peer PHOTOS HEIGHT WIDTH OUTPUT.npz

PHOTOS has `train`, `val` and `test`.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image


def decode(size: tuple[int, int], path: Path) -> Any:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB").resize(size, Image.Resampling.BILINEAR))


def main(photos: Path, size: tuple[int, int], output: str) -> None:
    classes = sorted(path.name for path in (photos / "train").iterdir() if path.is_dir())
    arrays: dict[str, Any] = {}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for split in "train", "val", "test":
            paths = sorted((photos / split).glob("*/[!.]*"))
            arrays[f"x_{split}"] = np.stack(list(pool.map(partial(decode, size), paths)))
            arrays[f"y_{split}"] = np.array([classes.index(path.parent.name) for path in paths])
    np.savez(output, **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]), (int(sys.argv[3]), int(sys.argv[2])), sys.argv[4])
