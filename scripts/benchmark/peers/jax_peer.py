"""A stack of Dense layers in JAX, with a whole epoch as one XLA scan.

Its batch norm is the plain one and keeps no moving statistics, so it does a little less than cnet.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmark.peers import training
from benchmark.peers.training import Job

Weights = list[dict[str, Any]]  # By layer, and then by role.
# The weights, Adam's slots (AMSGrad's third is otherwise empty), and the step.
State = tuple[Weights, Weights, Weights, Weights, Any]

ACTIVATIONS = {
    "linear": lambda h: h,
    "softmax": lambda h: h,  # The loss takes logits.
    "relu": jax.nn.relu,
    "tanh": jnp.tanh,
    "gelu": partial(jax.nn.gelu, approximate=False),
}

each = jax.tree.map


def initial_state(job: Job, random: np.random.Generator) -> State:
    weights: Weights = []
    width = job.x[0].size
    for layer in job.layers:
        if layer["type"] == "Dense":
            kernel = random.normal(0, width**-0.5, (width, layer["units"]))
            width = layer["units"]
            weights.append({"kernel": jnp.array(kernel, "float32"), "bias": jnp.zeros(width)})
        elif layer["type"] == "BatchNormalization":
            weights.append({"gamma": jnp.ones(width), "beta": jnp.zeros(width)})
        else:
            weights.append({})
    m, v = each(jnp.zeros_like, weights), each(jnp.zeros_like, weights)
    top = each(jnp.zeros_like, weights) if job.optimizer.get("amsgrad") else []
    return weights, m, v, top, jnp.float32(1)


def apply(layer: training.Layer, own: dict[str, Any], h: Any) -> Any:
    match layer["type"]:
        case "Dense":
            return ACTIVATIONS[layer.get("activation", "linear")](h @ own["kernel"] + own["bias"])
        case "BatchNormalization":
            return (h - h.mean(0)) * jax.lax.rsqrt(h.var(0) + 1e-3) * own["gamma"] + own["beta"]
        case "ReLU":
            return jax.nn.relu(h)
        case "Flatten":
            return h  # Samples are flat from the start.
    raise NotImplementedError(layer["type"])


def loss(job: Job, weights: Weights, h: Any, want: Any) -> Any:
    penalty = 0.0
    for layer, own in zip(job.layers, weights, strict=True):
        h = apply(layer, own, h)
        for role, weight in own.items():
            if l2 := training.l2_of(layer, role):
                penalty += l2 * (weight**2).sum()
    if job.classifies:
        return penalty - jnp.take_along_axis(jax.nn.log_softmax(h), want[:, None], 1).mean()
    return penalty + ((h - want) ** 2).mean()


def step(job: Job, state: State, x: Any, y: Any) -> tuple[State, Any]:
    weights, m, v, top, t = state
    value, g = jax.value_and_grad(partial(loss, job))(weights, x, y)
    if most := job.optimizer.get("clipnorm"):
        g = each(lambda g: g * most / jnp.maximum(jnp.sqrt((g * g).sum()), most), g)
    m = each(lambda m, g: m + 0.1 * (g - m), m, g)
    v = each(lambda v, g: v + 0.001 * (g * g - v), v, g)
    top = top and each(jnp.maximum, top, v)
    rate = job.optimizer.get("learning_rate", 1e-3) * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
    weights = each(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-7), weights, m, top or v)
    return (weights, m, v, top, t + 1), value


def scan(job: Job, state: State, x: Any, y: Any, batches: Any) -> Any:
    return jax.lax.scan(lambda state, rows: step(job, state, x[rows], y[rows]), state, batches)


def prepare(job: Job) -> training.Trainer:
    if job.optimizer["type"] != "Adam":
        raise NotImplementedError(job.optimizer["type"])
    x, y = jnp.array(job.x.reshape(len(job.x), -1)), jnp.array(job.y)
    random = np.random.default_rng(0)
    state, compiled = initial_state(job, random), jax.jit(partial(scan, job), donate_argnums=0)
    whole = len(x) - len(x) % job.batch

    def epoch() -> float:
        nonlocal state
        order = random.permutation(len(x))
        state, losses = compiled(state, x, y, order[:whole].reshape(-1, job.batch))
        if whole < len(x):
            state, _ = compiled(state, x, y, order[None, whole:])
        jax.block_until_ready(state)
        return float(np.asarray(losses)[-1])

    parameters = sum(weight.size for weight in jax.tree.leaves(state[0]))
    return training.Trainer(training.repeated(epoch), parameters)


if __name__ == "__main__":
    training.main(f"jax {jax.__version__}", prepare)
