"""The models in PyTorch, with fused Adam, channels last and denormals flushed.

PyTorch has no batch renormalisation, so its MLP does a little less than cnet.
"""

import time
from typing import Any

import torch
from torch import nn

from benchmark.peers import common


def mlp() -> list[Any]:
    stack = [nn.Flatten()]
    for inputs, units in (784, 300), (300, 300), (300, 10):
        stack += [nn.BatchNorm1d(inputs, 1e-3, 0.01), nn.Linear(inputs, units), nn.ReLU()]
    return stack[:-1]


def cnn() -> list[Any]:
    stack = []
    for channels, filters in (1, 32), (32, 64):
        stack += [nn.Conv2d(channels, filters, 3), nn.ReLU(), nn.MaxPool2d(2)]
    return [*stack, nn.Flatten(), nn.Dropout(0.5), nn.Linear(1600, 10)]


def pilot() -> list[Any]:
    stack = []
    for sizes in (3, 24, 5, 2), (24, 36, 5, 2), (36, 48, 5, 2), (48, 64, 3, 1), (64, 64, 3, 1):
        stack += [nn.Conv2d(*sizes), nn.ReLU()]
    stack.append(nn.Flatten())
    for inputs, units in (1152, 100), (100, 50), (50, 10), (10, 1):
        stack += [nn.Linear(inputs, units), nn.ReLU()]
    return stack[:-1]


MODELS = {"mlp": mlp, "cnn": cnn, "pilot": pilot}


def penalise_and_clip(weights: list[Any], penalised: list[Any]) -> None:
    """L2 of 0.05, then each gradient's norm held to 5."""
    with torch.no_grad():
        torch._foreach_add_([weight.grad for weight in penalised], penalised, alpha=0.1)
        gradients = [weight.grad for weight in weights]
        norms = torch.stack(torch._foreach_norm(gradients))
        torch._foreach_mul_(gradients, list((5 / norms.clamp(min=5)).unbind()))


def main() -> None:
    arguments = common.argument_parser(list(MODELS)).parse_args()
    common.keep_freed_memory()
    torch.set_flush_denormal(True)
    x, y = map(torch.from_numpy, common.load(arguments.x, arguments.y))
    x = x.permute(0, 3, 1, 2)  # NCHW by name, and still NHWC in memory.
    if y.is_floating_point():
        y, measure = y[:, None], nn.MSELoss()
    else:
        y, measure = y.long(), nn.CrossEntropyLoss()

    is_mlp = arguments.model == "mlp"
    model = nn.Sequential(*MODELS[arguments.model]()).to(memory_format=torch.channels_last)
    weights = list(model.parameters())
    penalised = [*model[2].parameters(), *model[5].parameters()] if is_mlp else []
    optimizer = torch.optim.Adam(weights, 1e-3, eps=1e-7, amsgrad=is_mlp, fused=True)

    seconds = []
    for _ in range(arguments.epochs):
        start = time.perf_counter()
        for rows in torch.randperm(len(x)).split(arguments.batch):
            optimizer.zero_grad()
            loss = measure(model(x[rows]), y[rows])
            loss.backward()
            if is_mlp:
                penalise_and_clip(weights, penalised)
            optimizer.step()
        seconds.append(time.perf_counter() - start)
    common.report(f"torch {torch.__version__}", seconds, loss.item())


if __name__ == "__main__":
    main()
