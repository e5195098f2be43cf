"""A spec in PyTorch, with a fused optimizer, channels last and denormals flushed.

It runs eagerly, because torch.compile measured slower on two cores. PyTorch has no batch
renormalisation, so there it does a little less than cnet.
"""

from typing import Any

import torch
from torch.nn import functional

from benchmark.peers import training
from benchmark.peers.torch_model import Model


def make_optimizer(options: dict[str, Any], weights: list[Any]) -> Any:
    rate = options.get("learning_rate", 1e-3)
    match options["type"]:
        case "Adam":
            amsgrad = options.get("amsgrad", False)
            return torch.optim.Adam(weights, rate, eps=1e-7, amsgrad=amsgrad, fused=True)
        case "SGD":
            return torch.optim.SGD(weights, rate, options.get("momentum", 0), fused=True)
    raise NotImplementedError(options["type"])


def penalise(penalised: dict[float, list[Any]]) -> None:
    with torch.no_grad():
        for l2, weights in penalised.items():
            torch._foreach_add_([weight.grad for weight in weights], weights, alpha=2 * l2)


def clip(weights: list[Any], most: float) -> None:
    """Each gradient by its own norm, as Keras's clipnorm does."""
    gradients = [weight.grad for weight in weights]
    norms = torch.stack(torch._foreach_norm(gradients))
    torch._foreach_mul_(gradients, list((most / norms.clamp(min=most)).unbind()))


def prepare(job: training.Job) -> training.Trainer:
    torch.set_flush_denormal(True)
    x, y = torch.from_numpy(job.x), torch.from_numpy(job.y)
    if job.classifies:
        y = y.long()
    model = Model(job.layers, x[:2])
    optimizer = make_optimizer(job.optimizer, model.weights)

    def measure(output: Any, want: Any) -> Any:
        if job.classifies:
            return functional.cross_entropy(output.flatten(0, -2), want.flatten())
        return functional.mse_loss(output, want)

    def epoch() -> float:
        for rows in torch.randperm(len(x)).split(job.batch):
            optimizer.zero_grad()
            loss = measure(model(x[rows]), y[rows])
            loss.backward()
            penalise(model.penalised)
            if "clipnorm" in job.optimizer:
                clip(model.weights, job.optimizer["clipnorm"])
            optimizer.step()
        return float(loss.item())

    return training.Trainer(
        training.repeated(epoch), sum(weight.numel() for weight in model.weights)
    )


if __name__ == "__main__":
    training.main(f"torch {torch.__version__}", prepare)
