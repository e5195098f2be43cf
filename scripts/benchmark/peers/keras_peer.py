"""The models in tf.keras, which has batch renormalisation and so does all that cnet does."""

import os
import sys
import time
from typing import Any

# TensorFlow reads these on import. oneDNN speeds up the convolutions, and slows down the MLP.
os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0" if "mlp" in sys.argv else "1")

import tf_keras as keras
from tf_keras import layers

from benchmark.peers import common

# The layers, the optimizer and the loss.
Recipe = tuple[list[Any], Any, str]


def mlp() -> Recipe:
    l2 = keras.regularizers.L2(0.05)
    options = {"kernel_initializer": "he_normal", "kernel_regularizer": l2, "bias_regularizer": l2}
    stack = [layers.Flatten()]
    for _ in range(2):
        stack += [layers.BatchNormalization(renorm=True), layers.Dense(300, "relu", **options)]
    stack += [layers.BatchNormalization(renorm=True), layers.Dense(10, "softmax")]
    return stack, keras.optimizers.Adam(amsgrad=True, clipnorm=5), "sparse_categorical_crossentropy"


def cnn() -> Recipe:
    stack = []
    for filters in 32, 64:
        stack += [layers.Conv2D(filters, 3, activation="relu"), layers.MaxPooling2D()]
    stack += [layers.Flatten(), layers.Dropout(0.5), layers.Dense(10, "softmax")]
    return stack, keras.optimizers.Adam(), "sparse_categorical_crossentropy"


def pilot() -> Recipe:
    convolutions = [(24, 5, 2), (36, 5, 2), (48, 5, 2), (64, 3, 1), (64, 3, 1)]
    stack = [
        *(layers.Conv2D(*sizes, activation="relu") for sizes in convolutions),
        layers.Flatten(),
        *(layers.Dense(units, "relu") for units in (100, 50, 10)),
        layers.Dense(1),
    ]
    return stack, keras.optimizers.Adam(), "mse"


MODELS = {"mlp": mlp, "cnn": cnn, "pilot": pilot}


def main() -> None:
    parser = common.argument_parser(list(MODELS))
    parser.add_argument("--xla", action="store_true")
    arguments = parser.parse_args()
    common.keep_freed_memory()
    x, y = common.load(arguments.x, arguments.y)
    stack, optimizer, loss = MODELS[arguments.model]()
    model = keras.Sequential([keras.Input(x.shape[1:]), *stack])
    model.compile(
        optimizer, loss, jit_compile=arguments.xla, steps_per_execution=64 if arguments.xla else 1
    )

    starts: list[float] = []
    seconds: list[float] = []
    clock = keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda *_: starts.append(time.perf_counter()),
        on_epoch_end=lambda *_: seconds.append(time.perf_counter() - starts[-1]),
    )
    fitted = model.fit(x, y, arguments.batch, arguments.epochs, verbose=0, callbacks=[clock])
    common.report(f"tf-keras {keras.__version__}", seconds, fitted.history["loss"][-1])


if __name__ == "__main__":
    main()
