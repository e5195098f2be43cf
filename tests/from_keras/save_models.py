"""Save small models with the real Keras, beside what it predicts and scores with them.

usage: python tests/from_keras/save_models.py 2|3 [FOLDER]

It needs scripts/requirements/tf.txt. Each model becomes kerasN-NAME.keras and .h5. Its .npz holds
random inputs (x/NAME) and targets (y/NAME), the predictions (predicted/NAME) and the loss.
"""

import importlib
import sys
from pathlib import Path
from typing import Any

import numpy as np

VERSION = int(sys.argv[1])
keras = importlib.import_module({2: "tf_keras", 3: "keras"}[VERSION])
layers = keras.layers
random = np.random.default_rng(VERSION)
ROWS = 6
BOTH = ".keras", ".h5"

# A model, its inputs by name and its targets by name, both in the model's order.
Case = tuple[Any, dict[str, Any], dict[str, Any]]


def normal(*shape: int) -> Any:
    return random.normal(size=(ROWS, *shape)).astype("f4")


def classifier() -> Case:
    model = keras.Sequential(
        [
            keras.Input((10, 12, 3), name="image"),
            layers.RandomFlip("horizontal"),
            layers.RandomTranslation(0.1, (-0.1, 0.2), fill_mode="nearest"),
            layers.RandomRotation(0.05, seed=7),
            layers.RandomZoom(0.2),
            layers.RandomContrast(0.3),
            *([layers.RandomCrop(8, 8)] if VERSION == 2 else []),
            layers.Rescaling(1 / 127.5, offset=-1),
            layers.Conv2D(4, 3, padding="same", use_bias=False, kernel_initializer="he_normal"),
            layers.BatchNormalization(momentum=0.9),
            layers.ReLU(max_value=6),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dropout(0.25),
            layers.Dense(3, "softmax", kernel_regularizer=keras.regularizers.L2(1e-3), name="kind"),
        ]
    )
    rate = keras.optimizers.schedules.ExponentialDecay(0.01, 100, 0.5, staircase=True)
    optimizer = keras.optimizers.Adam(rate, amsgrad=True, clipnorm=1.0)
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
    images = random.integers(0, 256, (ROWS, 10, 12, 3)).astype("f4")
    return model, {"image": images}, {"kind": np.arange(ROWS) % 3}


def decoder() -> Case:
    """Never compiled, and with no Input."""
    model = keras.Sequential(
        [
            layers.Dense(12, "gelu", input_shape=(5,)),
            layers.Reshape((2, 3, -1)),
            layers.Conv2DTranspose(3, (3, 2), strides=2, padding="same", activation="swish"),
            layers.LeakyReLU(0.1),
            layers.UpSampling2D((2, 1), interpolation="bilinear"),
            layers.Conv2D(3, 2, dilation_rate=2, activation="elu"),
            layers.AveragePooling2D(3, strides=1, padding="same"),
            layers.LayerNormalization(axis=[2, 3], epsilon=1e-5),
            layers.Normalization(mean=[0.1, 0.2, 0.3], variance=[1.0, 2.0, 3.0]),
            layers.Softmax(name="picture"),
        ]
    )
    return model, {"code": normal(5)}, {"picture": normal(6, 4, 3)}


def series() -> Case:
    model = keras.Sequential(
        [
            keras.Input((5, 4, 2), name="frames"),
            layers.ZeroPadding2D(((1, 2), (1, 2))),
            layers.Cropping2D((1, 2)),
            layers.Reshape((-1, 2)),
            layers.Conv1D(4, 3, padding="causal", dilation_rate=2, activation="tanh"),
            layers.MaxPooling1D(),
            layers.ZeroPadding1D((0, 2)),
            layers.Conv1DTranspose(3, 3, strides=2),
            layers.AveragePooling1D(3, strides=2, padding="same"),
            layers.UpSampling1D(3),
            layers.Cropping1D(),
            layers.GlobalMaxPooling1D(),
            layers.LayerNormalization(axis=1, name="peaks"),
        ]
    )
    return model, {"frames": normal(5, 4, 2)}, {"peaks": normal(3)}


def padded() -> Case:
    words = keras.Input((4,), name="words")
    x = layers.SpatialDropout1D(0.2)(layers.Embedding(5, 3, mask_zero=True)(words))
    x = layers.Add()([x, layers.TimeDistributed(layers.Dense(3, "tanh"))(x)])
    x = layers.RepeatVector(2)(layers.GlobalAveragePooling1D()(x))
    model = keras.Model(words, layers.Permute((2, 1), name="turned")(x))
    lengths = np.arange(ROWS)[:, None] % 4 + 1
    ids = random.integers(1, 5, (ROWS, 4)) * (np.arange(4) < lengths)
    return model, {"words": ids.astype("f4")}, {"turned": normal(3, 2)}


def memory() -> Case:
    backward = layers.SimpleRNN(2, "relu", use_bias=False, return_sequences=True, go_backwards=True)
    model = keras.Sequential(
        [
            keras.Input((5, 2), name="steps"),
            layers.Bidirectional(layers.LSTM(2, return_sequences=True, dropout=0.1), "sum"),
            layers.GRU(3, return_sequences=True, reset_after=False, go_backwards=True),
            layers.Bidirectional(
                layers.GRU(2, return_sequences=True, recurrent_dropout=0.2), backward_layer=backward
            ),
            layers.LSTM(2, "linear", name="last"),
        ]
    )
    return model, {"steps": normal(5, 2)}, {"last": normal(2)}


def branches() -> Case:
    """Three inputs and two outputs, and nested models whose layers' names clash."""
    image = keras.Input((6, 6, 2), name="image")
    words = keras.Input((3,), dtype="int32", name="words")
    table = keras.Input((4,), name="table")
    trunk = keras.Sequential(
        [
            keras.Input((6, 6, 2)),
            layers.Conv2D(4, 3, name="first"),
            layers.BatchNormalization(scale=False),
            layers.GlobalAveragePooling2D(),
        ],
        name="trunk",
    )
    trunk.trainable = False
    a, b = keras.Input((4,)), keras.Input((4,))
    squash = layers.Activation("tanh")  # used twice, which a layer without weights may be
    gate = squash(layers.BatchNormalization()(squash(a)))
    gate = layers.Dense(4, "sigmoid", name="first", kernel_constraint="non_neg")(gate)
    mixer = keras.Model([a, b], [layers.Multiply()([gate, b]), layers.Add()([a, b])], name="mixer")
    scaled = layers.Normalization()
    scaled.adapt(3 * normal(4) + 1)
    product, total = mixer([trunk(layers.RandomFlip()(image), training=False), scaled(table)])
    text = layers.Flatten()(layers.Embedding(7, 2)(words))
    joined = layers.Dropout(0.5)(layers.Concatenate()([total, text, product]))
    price = layers.Dense(1, name="price")(joined)
    kind = layers.Dense(3, name="kind")(joined)
    model = keras.Model([image, words, table], [price, kind])
    huber = keras.losses.Huber(0.5 if VERSION == 2 else 1.0)  # Keras 3 does not save delta
    model.compile(
        keras.optimizers.SGD(0.05, momentum=0.9, nesterov=True),
        [huber, keras.losses.SparseCategoricalCrossentropy(from_logits=True)],
        loss_weights=[0.25, 2.0],
        metrics={"price": ["mae"], "kind": [keras.metrics.SparseTopKCategoricalAccuracy(2)]},
    )
    x = {"image": normal(6, 6, 2), "words": random.integers(0, 7, (ROWS, 3)), "table": normal(4)}
    return model, x, {"price": normal(1), "kind": np.arange(ROWS) % 3}


def transformer() -> Case:
    """Attention called in each way that Keras allows."""
    steps, memory = keras.Input((5, 4), name="steps"), keras.Input((3, 2), name="memory")
    x = layers.MultiHeadAttention(2, 3, dropout=0.1)(steps, steps, use_causal_mask=True)
    keys = layers.Dense(3)(memory)
    x = layers.MultiHeadAttention(1, 2, 3, use_bias=False, output_shape=6)(x, memory, keys)
    last = layers.MultiHeadAttention(2, 2, output_shape=(2, 2), name="attended")
    model = keras.Model([steps, memory], last(key=memory, value=keys, query=x))
    return model, {"steps": normal(5, 4), "memory": normal(3, 2)}, {"attended": normal(5, 2, 2)}


def arithmetic() -> Case:
    """Operators between tensors and with constants, and the hard activations."""
    image = keras.Input((3, 3, 2), name="image")
    start = keras.initializers.VarianceScaling(2, "fan_out", "uniform")
    x = layers.Conv2D(3, 2, activation="hard_sigmoid", kernel_initializer=start)(4 * image)
    x = -(1 - x) / np.array([0.2, -0.4, 0.1], "f4") + 3.0
    gate = layers.Activation("hard_sigmoid")(layers.GlobalAveragePooling2D(keepdims=True)(x))
    x = layers.Rescaling([1.0, -2.0, 3.0], offset=1)(x * gate - 0.5) + x
    x = layers.Activation("hard_swish" if VERSION == 3 else "swish", name="gated")(x - gate)
    return keras.Model(image, x), {"image": normal(3, 3, 2)}, {"gated": normal(2, 2, 3)}


def transfer() -> Case:
    """A base that is called with training=False, after ResNet's own preprocessing."""
    slash = "/" if VERSION == 2 else "_"  # which Keras 3 forbids
    base = keras.Sequential(
        [
            keras.Input((4, 3, 3)),
            layers.Rescaling(1 / 64),
            layers.Conv2D(2, 2, name=f"stem{slash}conv"),
            layers.BatchNormalization(name="norm"),
            layers.Dropout(0.5, noise_shape=(None, 1, 1, 1), name="drop"),
        ]
    )
    photo = keras.Input((5, 6, 3), name="photo")
    x = layers.RandomBrightness(0.2)(layers.Resizing(4, 3, crop_to_aspect_ratio=True)(photo))
    x = base(keras.applications.resnet50.preprocess_input(x), training=False)
    model = keras.Model(photo, layers.GlobalAveragePooling2D(name="features")(x))
    photos = random.integers(0, 256, (ROWS, 5, 6, 3)).astype("f4")
    return model, {"photo": photos}, {"features": normal(2)}


def siamese() -> Case:
    """A Sequential, a Functional model and a layer, each called twice."""
    tower = keras.Sequential([keras.Input((3,)), layers.Dense(3), layers.BatchNormalization()])
    entry = keras.Input((3,))
    neck = keras.Model(entry, layers.Dense(3, "tanh")(entry))
    twice = layers.Dense(3, "tanh", name="twice")
    left, right = keras.Input((3,), name="left"), keras.Input((3,), name="right")
    gap = layers.Subtract()([neck(tower(left)), neck(tower(right))])
    model = keras.Model([left, right], layers.Dense(1, name="score")(twice(twice(gap))))
    return model, {"left": normal(3), "right": normal(3)}, {"score": normal(1)}


def overlapping() -> Case:
    """Two models that have a layer and a model in common, each followed by another of its class."""
    common = layers.Dense(3, "tanh")
    inner = keras.Sequential([keras.Input((3,)), layers.Dense(3, "tanh")])
    ends = []
    for _ in range(2):
        entry = keras.Input((3,))
        own = keras.Sequential([keras.Input((3,)), layers.Dense(3)])
        ends.append(keras.Model(entry, own(inner(layers.Dense(3)(common(entry))))))
    left, right = keras.Input((3,), name="left"), keras.Input((3,), name="right")
    gap = layers.Subtract()([ends[0](left), ends[1](right)])
    model = keras.Model([left, right], layers.Dense(1, name="score")(common(gap)))
    return model, {"left": normal(3), "right": normal(3)}, {"score": normal(1)}


def refused() -> Any:
    """One of each kind of thing that cnet lacks."""
    sequence = keras.Input((None, 2), name="sequence")
    image = keras.Input((4, 4, 4), name="image")
    twice = layers.Dense(2, name="twice")
    x = twice(twice(layers.GRU(2, name="memory")(sequence)))
    x = layers.Lambda(abs, output_shape=(2,), name="code")(x)
    x = layers.Dense(2, "selu", activity_regularizer="l2", name="odd")(x)
    x = layers.Dropout(0.5, name="always")(x, training=True)
    y = layers.Conv2D(2, 1, groups=2, name="grouped")(layers.RandomCrop(2, 2, name="crop")(image))
    y = layers.Flatten(data_format="channels_first", name="planar")(y)
    y = layers.Dense(2, dtype="mixed_float16", name="half")(y)
    model = keras.Model([sequence, image], [x, y])
    model.compile("adagrad", "poisson")
    return model


def scramble(model: Any) -> None:
    """Move every weight off its initial value, so that no two can be swapped unnoticed."""
    for weight in model.weights:
        value = weight.numpy()
        if value.dtype.kind == "f":
            weight.assign(value + random.uniform(-0.3, 0.3, value.shape).astype("f4"))


def save(model: Any, stem: Path, suffixes: tuple[str, ...] = BOTH) -> None:
    for suffix in suffixes:
        model.save(stem.with_suffix(suffix))


def record(case: Case, stem: Path, suffixes: tuple[str, ...] = BOTH) -> None:
    model, x, y = case
    scramble(model)
    for layer in model.layers:
        if isinstance(layer, layers.Normalization):
            layer.finalize_state()  # it computes with copies of its weights
    inputs, targets = (
        list(part.values()) if len(part) > 1 else next(iter(part.values())) for part in (x, y)
    )
    predicted = model.predict(inputs, verbose=0)
    arrays = {f"x/{name}": array for name, array in x.items()}
    arrays |= {f"y/{name}": array for name, array in y.items()}
    for name, array in zip(y, predicted if len(y) > 1 else [predicted], strict=True):
        arrays[f"predicted/{name}"] = array
    if getattr(model, "optimizer", None):
        arrays["loss"] = model.evaluate(inputs, targets, verbose=0, return_dict=True)["loss"]
    save(model, stem, suffixes)
    np.savez_compressed(stem, **arrays)


def main() -> None:
    folder = Path(sys.argv[2]) if len(sys.argv) > 2 else Path(__file__).parent
    for make in classifier, decoder, branches, series, transformer, padded, memory, arithmetic:
        keras.backend.clear_session()
        keras.utils.set_random_seed(1)
        record(make(), folder / f"keras{VERSION}-{make.__name__}")
    # Keras 2 cannot put a slice in a .keras file, nor Keras 3 its image layers in an .h5.
    record(transfer(), folder / f"keras{VERSION}-transfer", (".h5" if VERSION == 2 else ".keras",))
    record(siamese(), folder / f"keras{VERSION}-siamese")
    save(refused(), folder / f"keras{VERSION}-refused")
    record(overlapping(), folder / f"keras{VERSION}-overlapping", (".keras",))


if __name__ == "__main__":
    main()
