"""A spec's layers in PyTorch, as one would write them for speed.

Between layers an image is NCHW by name, and NHWC in memory. Anything else has Keras's axes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from benchmark.peers.training import Layer, l2_of

Function = Callable[..., Any]


def to_keras(h: Any) -> Any:
    return h.permute(0, 2, 3, 1) if h.dim() == 4 else h


def from_keras(h: Any) -> Any:
    return h.permute(0, 3, 1, 2) if h.dim() == 4 else h


def side(value: Any) -> int:
    """Of a square kernel, stride or padding, however deep in lists it is."""
    if not isinstance(value, list):
        return int(value)
    (only,) = set(map(side, value))
    return only


class Attention(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int, layer: Layer) -> None:
        super().__init__()
        self.heads, self.causal = layer["num_heads"], layer.get("use_causal_mask", False)
        inner = self.heads * layer["key_dim"]
        self.project, self.out = nn.Linear(width, 3 * inner), nn.Linear(inner, width)

    def forward(self, h: Any) -> Any:
        q, k, v = self.project(h).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        weighed = functional.scaled_dot_product_attention(q, k, v, is_causal=self.causal)
        return self.out(weighed.transpose(1, 2).flatten(2))


class Recurrent(nn.Module):  # type: ignore[misc]
    """Gives the last state of each direction."""

    def __init__(self, width: int, layer: Layer, both: bool) -> None:
        super().__init__()
        kind = getattr(nn, layer["type"])
        self.cell = kind(width, layer["units"], batch_first=True, bidirectional=both)

    def forward(self, h: Any) -> Any:
        _, state = self.cell(h)
        return torch.cat(list(state[0] if isinstance(state, tuple) else state), 1)


class OnOneRow(nn.Module):  # type: ignore[misc]
    """Runs a layer for images on a sequence, since only those have kernels for channels last."""

    def __init__(self, inner: Any) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, h: Any) -> Any:
        return to_keras(self.inner(from_keras(h.unsqueeze(1)))).squeeze(1)


def convolution(layer: Layer, channels: int) -> Any:
    size, stride = side(layer["kernel_size"]), side(layer.get("strides", 1))
    padding = layer.get("padding", "valid")
    padding = {"valid": 0, "same": size // 2}.get(padding, padding)
    filters, bias = layer.get("filters", channels), layer.get("use_bias", True)
    if layer["type"] == "Conv1D":
        return OnOneRow(nn.Conv2d(channels, filters, (1, size), stride, (0, padding), bias=bias))
    kind = nn.ConvTranspose2d if layer["type"] == "Conv2DTranspose" else nn.Conv2d
    groups = channels if layer["type"] == "DepthwiseConv2D" else 1
    return kind(channels, filters, size, stride, padding, groups=groups, bias=bias)


def batch_norm(channels: int, rank: int) -> Any:
    norm = (nn.BatchNorm1d if rank == 2 else nn.BatchNorm2d)(channels, 1e-3, 0.01)
    return OnOneRow(norm) if rank == 3 else norm


def make(layer: Layer, example: Any, in_place: bool) -> Function:
    """Without its activation. `example` is its first input, which `in_place` lets it overwrite."""
    width = to_keras(example).shape[-1]
    makers: dict[str, Callable[[], Function]] = {
        "Add": lambda: torch.Tensor.add_ if in_place else torch.add,
        "BatchNormalization": lambda: batch_norm(width, example.dim()),
        "Bidirectional": lambda: Recurrent(width, layer["layer"], both=True),
        "Concatenate": lambda: lambda *parts: torch.cat(parts, 1 if parts[0].dim() == 4 else -1),
        "Conv1D": lambda: convolution(layer, width),
        "Conv2D": lambda: convolution(layer, width),
        "Conv2DTranspose": lambda: convolution(layer, width),
        "Dense": lambda: nn.Linear(width, layer["units"]),
        "DepthwiseConv2D": lambda: convolution(layer, width),
        "Dropout": lambda: nn.Dropout(layer["rate"]),
        "Embedding": lambda: nn.Embedding(layer["input_dim"], layer["output_dim"]),
        "Flatten": lambda: lambda h: to_keras(h).flatten(1),
        "GlobalAveragePooling1D": lambda: lambda h: h.mean(1),
        "GlobalAveragePooling2D": lambda: lambda h: to_keras(h).mean((1, 2)),
        "LayerNormalization": lambda: nn.LayerNorm(width, 1e-3),
        "LSTM": lambda: Recurrent(width, layer, both=False),
        "MaxPooling2D": lambda: nn.MaxPool2d(side(layer.get("pool_size", 2))),
        "MultiHeadAttention": lambda: Attention(width, layer),
        "ReLU": lambda: torch.relu_ if in_place else torch.relu,
        "Reshape": lambda: lambda h: from_keras(to_keras(h).reshape(-1, *layer["target_shape"])),
    }
    return makers[layer["type"]]()


def activation_of(layer: Layer, example: Any) -> Function | None:
    """A last softmax is left to the loss."""
    relu = torch.relu if example._is_view() else torch.relu_
    known: dict[str, Function | None] = {"relu": relu, "tanh": torch.tanh, "gelu": functional.gelu}
    known |= {"linear": None, "softmax": None}
    return known[layer.get("activation", "linear")]


def fold_padding(layers: list[Layer]) -> list[Layer]:
    """A ZeroPadding2D becomes the padding of the convolution after it."""
    folded: list[Layer] = []
    for layer in layers:
        if folded and folded[-1]["type"] == "ZeroPadding2D" and layer["type"] == "Conv2D":
            pad = folded.pop()
            layer = layer | {"padding": side(pad["padding"]), "from": pad.get("from")}
        folded.append(layer)
    return folded


def find_sources(layers: list[Layer]) -> list[list[int]]:
    """The positions of the layers that each one reads. The model's input is at -1."""
    position = {layer.get("name"): i for i, layer in enumerate(layers)}
    sources = []
    for i, layer in enumerate(layers):
        names = layer.get("from") or []
        names = [names] if isinstance(names, str) else names
        sources.append([position[name] for name in names] or [i - 1])
    return sources


@dataclass(frozen=True)
class Step:
    function: Function
    activation: Function | None
    sources: list[int]
    spent: list[int]  # The sources that no later step reads.


class Model:
    def __init__(self, layers: list[Layer], example: Any) -> None:
        """Each layer learns its sizes from what the ones before it make of `example`."""
        self.steps: list[Step] = []
        self.weights: list[Any] = []
        self.penalised: dict[float, list[Any]] = defaultdict(list)  # By the factor of L2.

        layers = fold_padding(layers)
        all_sources = find_sources(layers)
        readers = Counter(source for sources in all_sources for source in sources)
        # No gradient needs the outputs of these, so their last reader may overwrite them.
        unsaved = {i for i, x in enumerate(layers) if x["type"] in ("Add", "BatchNormalization")}
        values = {-1: from_keras(example)}
        for i, (layer, sources) in enumerate(zip(layers, all_sources, strict=True)):
            inputs, first = [values[source] for source in sources], sources[0]
            only_reader = sum(first in each for each in all_sources) == 1
            in_place = first in unsaved and only_reader and not inputs[0]._is_view()
            function = make(layer, inputs[0], in_place)
            if isinstance(function, nn.Module):
                self.adopt(layer, function)
            values[i] = function(*inputs)
            readers.subtract(sources)
            spent = [source for source in set(sources) if not readers[source]]
            self.steps.append(Step(function, activation_of(layer, values[i]), sources, spent))

    def adopt(self, layer: Layer, module: Any) -> None:
        for name, weight in module.to(memory_format=torch.channels_last).named_parameters():
            self.weights.append(weight)
            if l2 := l2_of(layer, "bias" if name.endswith("bias") else "kernel"):
                self.penalised[l2].append(weight)

    def __call__(self, x: Any) -> Any:
        values = {-1: from_keras(x)}
        for i, step in enumerate(self.steps):
            h = step.function(*[values[source] for source in step.sources])
            values[i] = h = step.activation(h) if step.activation else h
            for source in step.spent:
                del values[source]
        return to_keras(h)
