"""A spec in tf.keras, which has batch renormalisation and so does all that cnet does.

The model is built as for the tests that hold cnet against Keras. With BENCH_XLA=1, XLA compiles it.
"""

import os
from collections.abc import Callable

import tf_keras as keras

from benchmark.peers import training
from transcribe import connect, make


def prepare(job: training.Job) -> training.Trainer:
    xla = os.environ.get("BENCH_XLA") == "1"
    model = connect({"input_shape": job.x.shape[1:], "layers": job.layers})
    optimizer = make(keras.optimizers, job.optimizer)
    parameters = sum(weight.shape.num_elements() for weight in model.trainable_weights)
    if len(job.x) <= job.batch:  # For one step, tracing does not pay.
        model.compile(optimizer, job.loss, run_eagerly=True)
        step = training.repeated(lambda: float(model.train_on_batch(job.x, job.y)))
        return training.Trainer(step, parameters)

    def fit(epochs: int, after_each: Callable[[], None]) -> float:
        """In one call, since each sets up its data anew."""
        clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: after_each())
        fitted = model.fit(job.x, job.y, job.batch, epochs, verbose=0, callbacks=[clock])
        return float(fitted.history["loss"][-1])

    model.compile(optimizer, job.loss, jit_compile=xla, steps_per_execution=64 if xla else 8)
    return training.Trainer(fit, parameters)


if __name__ == "__main__":
    training.main(f"tf-keras {keras.__version__}", prepare)
