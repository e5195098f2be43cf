"""The recipe that `cnet init --init-weights` writes, in PyTorch: a new head on a frozen ResNet.

usage: torch_photos_peer WEIGHTS PHOTOS.npz EPOCHS SEED

As in cnet, the trunk runs once for each image, with its batch norms folded into its convolutions.
It has channels last, which is no slower than the layout of torch.jit.optimize_for_inference.
"""

import copy
import json
import math
import sys
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmark.peers import common, torch_resnet

BATCH_SIZE, LEARNING_RATE, DROPOUT = 32, 0.003, 0.2


def features_of(weights: str, images: dict[str, Any]) -> dict[str, Any]:
    with torch.no_grad():
        example = torch_resnet.normalize(images["train"][:BATCH_SIZE])
        trunk = torch.jit.freeze(
            torch.jit.trace(torch_resnet.load(weights)[:-1].eval(), example[:1], check_trace=False)
        )
        return {
            split: torch.cat(
                [trunk(torch_resnet.normalize(batch)) for batch in pixels.split(BATCH_SIZE)]
            )
            for split, pixels in images.items()
        }


def train_head(x: dict[str, Any], y: dict[str, Any], epochs: int) -> Any:
    """The head of the epoch with the least validation loss."""
    head = nn.Sequential(
        nn.Dropout(DROPOUT), nn.Linear(x["train"].shape[1], int(y["train"].max()) + 1)
    )
    nn.init.xavier_uniform_(head[1].weight)
    nn.init.zeros_(head[1].bias)
    optimizer = torch.optim.Adam(head.parameters(), LEARNING_RATE, eps=1e-7, fused=True)
    steps = epochs * math.ceil(len(y["train"]) / BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    kept = []
    for _ in range(epochs):
        head.train()
        for rows in torch.randperm(len(y["train"])).split(BATCH_SIZE):
            optimizer.zero_grad()
            nn.functional.cross_entropy(head(x["train"][rows]), y["train"][rows]).backward()
            optimizer.step()
            schedule.step()
        loss = nn.functional.cross_entropy(head.eval()(x["val"]), y["val"]).item()
        kept.append((loss, copy.deepcopy(head)))
    return min(kept, key=lambda pair: pair[0])[1]


def main(weights: str, photos: str, epochs: str, seed: str) -> None:
    common.keep_freed_memory()
    torch.set_flush_denormal(True)
    torch.manual_seed(int(seed))
    arrays = np.load(photos)
    splits = "train", "val", "test"
    x = features_of(weights, {split: torch.from_numpy(arrays[f"x_{split}"]) for split in splits})
    y = {split: torch.from_numpy(arrays[f"y_{split}"]) for split in splits}
    head = train_head(x, y, int(epochs))
    score = (head(x["test"]).argmax(1) == y["test"]).double().mean().item()
    print(json.dumps({"version": f"torch {torch.__version__}", "score": score}))


if __name__ == "__main__":
    main(*sys.argv[1:])
