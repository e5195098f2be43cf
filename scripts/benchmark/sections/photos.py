"""From class folders of photos to a fine-tuned ResNet-18's test accuracy, beside PyTorch.

The time is that of all processes: init, train and eval for cnet, and for the peer one Python that
decodes and one that trains. Both validate on every tenth photo, and each round has its own seed.
data/README.md says what CNET_PHOTOS must hold.
"""

import itertools
import os
import re
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmark.context import REPO, Context
from benchmark.pairs import BenchError, Comparison, Finished, Sample, compare
from benchmark.sections import Workload

WEIGHTS = REPO / "data/resnet18/model.safetensors"
OWN_DATA = {"CNET_DATA_DIR": ""}  # which would override the spec's


@dataclass(frozen=True)
class Recipe:
    """What `cnet init` chose for the photos, which the peer follows."""

    height: str
    width: str
    epochs: str


def total(steps: list[Finished], score: float, version: str = "") -> Sample:
    seconds = sum(step.sample.seconds for step in steps)
    return Sample(seconds, max(step.sample.peak_mb for step in steps), version, score)


def init(context: Context, photos: Path, *options: str | Path) -> Finished:
    return context.cnet("init", photos, "--init-weights", WEIGHTS, *options, env=OWN_DATA)


def by_cnet(context: Context, photos: Path, seeds: Iterator[int]) -> Sample:
    spec = context.scratch / "photos.yaml"
    options: list[str | Path] = ["--seed", str(next(seeds)), "--log-dir", context.scratch / "logs"]
    written = init(context, photos, "-o", spec, "--force")
    train = context.cnet("train", spec, *options, "--json", env=OWN_DATA)
    evaluation = context.cnet("eval", train.json()["run_dir"], "--json", env=OWN_DATA)
    return total([written, train, evaluation], evaluation.json()["accuracy"])


def by_torch(context: Context, photos: Path, recipe: Recipe, seeds: Iterator[int]) -> Sample:
    arrays = context.scratch / "photos.npz"
    decoding = context.peer("test", "pillow_peer", photos, recipe.height, recipe.width, arrays)
    seed = str(next(seeds))
    training = context.peer("torch", "torch_photos_peer", WEIGHTS, arrays, recipe.epochs, seed)
    return total([decoding, training], training.json()["score"], training.json()["version"])


def read_recipe(spec: str) -> Recipe:
    found = re.search(r"resize: \[(\d+), (\d+)\].*epochs: (\d+)", spec, re.DOTALL)
    if not found:
        raise BenchError(f"cnet init wrote no size or no epochs:\n{spec}")
    return Recipe(*found.groups())


def lay_out(given: Path, scratch: Path) -> Path:
    """A copy of `train` and `test`, with every tenth training photo in `val` instead."""
    source, photos = given, scratch / "photos"
    if given.is_file():
        source = scratch / "unpacked"
        shutil.unpack_archive(given, source)
    for split in "train", "test":
        paths = sorted((source / split).glob("*/[!.]*"))
        if not paths:
            raise BenchError(f"CNET_PHOTOS has no class folders in {split}: {given}")
        for number, path in enumerate(paths):
            validates = split == "train" and number % 10 == 0
            folder = photos / ("val" if validates else split) / path.parent.name
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / path.name)
    return photos


def fine_tune(context: Context) -> list[Comparison]:
    given = os.environ.get("CNET_PHOTOS")
    if not given:
        print("bench: photos is left out, as CNET_PHOTOS is not set", file=sys.stderr)
        return []
    if not WEIGHTS.exists():
        raise BenchError(f"there is no {WEIGHTS}: run scripts/fetch-data resnet18")
    photos = lay_out(Path(given), context.scratch)
    recipe = read_recipe(init(context, photos).stdout)
    theirs = partial(by_torch, context, photos, recipe, itertools.count(1))
    ours = partial(by_cnet, context, photos, itertools.count(1))
    return compare("photos", ours, dict.fromkeys(context.chosen(["torch"]), theirs), context.rounds)


WORKLOADS: dict[str, Workload] = {"photos": fine_tune}
