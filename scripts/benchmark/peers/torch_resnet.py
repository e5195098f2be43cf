"""ResNet-18 and ResNet-50 in PyTorch, under the names that timm's files use.

usage: torch_resnet WEIGHTS PIXELS.npy LOGITS.npy

Run alone, it writes the logits of a batch of RGB bytes.
"""

import json
import sys
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
DEVIATION = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


def read_safetensors(path: str) -> dict[str, Any]:
    content = bytearray(Path(path).read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    types = {"F32": torch.float32, "I64": torch.int64}
    tensors = {}
    for name, entry in json.loads(content[8:start]).items():
        if name != "__metadata__":
            begin, end = (start + offset for offset in entry["data_offsets"])
            flat = torch.frombuffer(memoryview(content)[begin:end], dtype=types[entry["dtype"]])
            tensors[name] = flat.view(entry["shape"]).clone()
    return tensors


def convolution(channels: int, filters: int, size: int, stride: int = 1) -> Any:
    return nn.Conv2d(channels, filters, size, stride, padding=size // 2, bias=False)


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, channels: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        steps = [(channels, width, 3, stride), (width, width, 3, 1)]
        if bottleneck:
            steps = [(channels, width, 1, 1), (width, width, 3, stride), (width, 4 * width, 1, 1)]
        self.depth, self.filters = len(steps), steps[-1][1]
        for number, step in enumerate(steps, 1):
            self.add_module(f"conv{number}", convolution(*step))
            self.add_module(f"bn{number}", nn.BatchNorm2d(step[1]))
        self.downsample = nn.Sequential()
        if stride > 1 or channels != self.filters:
            self.downsample.append(convolution(channels, self.filters, 1, stride))
            self.downsample.append(nn.BatchNorm2d(self.filters))

    def forward(self, x: Any) -> Any:
        y = x
        for number in range(1, self.depth + 1):
            y = getattr(self, f"bn{number}")(getattr(self, f"conv{number}")(y))
            if number == self.depth:
                y += self.downsample(x)
            y = y.relu_()
        return y


def load(path: str) -> Any:
    """The model of that file, as a Sequential."""
    weights = read_safetensors(path)
    bottleneck = "layer1.0.conv3.weight" in weights
    with torch.device("meta"):  # which skips the initializers
        parts = OrderedDict(conv1=convolution(3, 64, 7, 2), bn1=nn.BatchNorm2d(64))
        parts |= {"act1": nn.ReLU(inplace=True), "maxpool": nn.MaxPool2d(3, 2, padding=1)}
        channels = 64
        for stage, count in enumerate((3, 4, 6, 3) if bottleneck else (2, 2, 2, 2)):
            blocks = parts[f"layer{stage + 1}"] = nn.Sequential()
            for index in range(count):
                stride = 2 if stage and not index else 1
                blocks.append(Residual(channels, 64 << stage, stride, bottleneck))
                channels = blocks[-1].filters
        parts |= {"pool": nn.AdaptiveAvgPool2d(1), "flatten": nn.Flatten()}
        parts["fc"] = nn.Linear(channels, 1000)
    model = nn.Sequential(parts)
    model.load_state_dict(weights, assign=True)
    return model.eval().to(memory_format=torch.channels_last)


def normalize(pixels: Any) -> Any:
    """Bytes in NHWC as the weights expect them: NCHW by name, and still NHWC in memory."""
    return (pixels.permute(0, 3, 1, 2) / 255 - MEAN) / DEVIATION


if __name__ == "__main__":
    with torch.inference_mode():
        logits = load(sys.argv[1])(normalize(torch.from_numpy(np.load(sys.argv[2]))))
    np.save(sys.argv[3], logits.numpy())
