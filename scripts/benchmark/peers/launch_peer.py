"""One step of the MLP in the framework named, and the time of day at which it was done.

Only that framework is imported, and only the first batch is turned into floats.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmark.peers import common

BATCH = 32


def keras_step(x: NDArray[Any], y: NDArray[Any]) -> tuple[str, float]:
    from benchmark.peers import keras_peer  # noqa: I001  It sets what TensorFlow reads on import.
    import tf_keras as keras

    stack, optimizer, loss = keras_peer.mlp()
    model = keras.Sequential([keras.Input(x.shape[1:]), *stack])
    model.compile(optimizer, loss, run_eagerly=True)  # For one step, tracing does not pay.
    return f"tf-keras {keras.__version__}", float(model.train_on_batch(x, y))


def torch_step(x: NDArray[Any], y: NDArray[Any]) -> tuple[str, float]:
    import torch

    from benchmark.peers import torch_peer

    model = torch.nn.Sequential(*torch_peer.mlp())
    optimizer = torch.optim.Adam(model.parameters(), amsgrad=True, fused=True)
    loss = torch.nn.functional.cross_entropy(model(torch.from_numpy(x)), torch.from_numpy(y).long())
    loss.backward()
    optimizer.step()
    return f"torch {torch.__version__}", loss.item()


def jax_step(x: NDArray[Any], y: NDArray[Any]) -> tuple[str, float]:
    import jax

    from benchmark.peers import jax_peer

    state = jax_peer.initial_state(np.random.default_rng(0))
    _, loss = jax.block_until_ready(jax.jit(jax_peer.step)(state, x.reshape(BATCH, -1), y))
    return f"jax {jax.__version__}", float(loss)


STEPS = {"keras": keras_step, "torch": torch_step, "jax": jax_step}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("framework", choices=list(STEPS))
    parser.add_argument("model", choices=["mlp"])
    parser.add_argument("x", type=Path)
    parser.add_argument("y", type=Path)
    given = parser.parse_args()
    images, labels = common.read_idx(given.x), common.read_idx(given.y)
    x, y = images[:BATCH].astype(np.float32) / 255, labels[:BATCH].astype(np.int32)
    version, loss = STEPS[given.framework](x, y)
    print(json.dumps({"version": version, "done": time.time(), "loss": loss}))


if __name__ == "__main__":
    main()
