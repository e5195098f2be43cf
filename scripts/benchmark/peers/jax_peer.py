"""The MLP in JAX, a whole epoch as one XLA scan.

Its batch norm is the plain one and keeps no moving statistics, so it does a little less than cnet.
"""

import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmark.peers import common

Layers = list[dict[str, Any]]
# The weights, AMSGrad's three slots, and the step.
State = tuple[Layers, Layers, Layers, Layers, Any]


def initial_state(random: np.random.Generator) -> State:
    layers = [
        {
            "gamma": jnp.ones(inputs),
            "beta": jnp.zeros(inputs),
            "kernel": jnp.array(random.normal(0, (2 / inputs) ** 0.5, (inputs, units)), "float32"),
            "bias": jnp.zeros(units),
        }
        for inputs, units in [(784, 300), (300, 300), (300, 10)]
    ]
    m, v, top = (jax.tree.map(jnp.zeros_like, layers) for _ in range(3))
    return layers, m, v, top, jnp.float32(1)


def loss(layers: Layers, h: Any, labels: Any) -> Any:
    penalty = 0.0
    for layer in layers:
        h = (h - h.mean(0)) * jax.lax.rsqrt(h.var(0) + 1e-3) * layer["gamma"] + layer["beta"]
        h = h @ layer["kernel"] + layer["bias"]
        if layer is not layers[-1]:
            h = jax.nn.relu(h)
            penalty += 0.05 * ((layer["kernel"] ** 2).sum() + (layer["bias"] ** 2).sum())
    return penalty - jnp.take_along_axis(jax.nn.log_softmax(h), labels[:, None], 1).mean()


def step(state: State, x: Any, y: Any) -> tuple[State, Any]:
    layers, m, v, top, t = state
    each = jax.tree.map
    value, g = jax.value_and_grad(loss)(layers, x, y)
    g = each(lambda g: g * 5 / jnp.maximum(jnp.sqrt((g * g).sum()), 5), g)
    m = each(lambda m, g: m + 0.1 * (g - m), m, g)
    v = each(lambda v, g: v + 0.001 * (g * g - v), v, g)
    top = each(jnp.maximum, top, v)
    rate = 1e-3 * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
    layers = each(lambda w, m, v: w - rate * m / (jnp.sqrt(v) + 1e-7), layers, m, top)
    return (layers, m, v, top, t + 1), value


def scan(state: State, x: Any, y: Any, batches: Any) -> Any:
    return jax.lax.scan(lambda state, rows: step(state, x[rows], y[rows]), state, batches)


def main() -> None:
    arguments = common.argument_parser(["mlp"]).parse_args()
    common.keep_freed_memory()
    images, labels = common.load(arguments.x, arguments.y)
    x, y = jnp.array(images.reshape(-1, 784)), jnp.array(labels)
    random = np.random.default_rng(0)
    state, compiled = initial_state(random), jax.jit(scan, donate_argnums=0)
    whole = len(x) - len(x) % arguments.batch

    seconds = []
    for _ in range(arguments.epochs):
        start = time.perf_counter()
        order = random.permutation(len(x))
        state, losses = compiled(state, x, y, order[:whole].reshape(-1, arguments.batch))
        if whole < len(x):
            state, _ = compiled(state, x, y, order[None, whole:])
        jax.block_until_ready(state)
        seconds.append(time.perf_counter() - start)
    common.report(f"jax {jax.__version__}", seconds, float(losses.mean()))


if __name__ == "__main__":
    main()
