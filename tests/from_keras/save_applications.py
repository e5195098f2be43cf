"""Save Keras's applications with random weights, beside what Keras predicts with them.

usage: python tests/from_keras/save_applications.py 2|3 FOLDER NAME...

It needs scripts/requirements/tf.txt. Each application becomes NAME-top.keras, NAME-base.h5 (without
its top), and NAME-nested (frozen, in a model such as Keras's guide to transfer learning makes).
The .npz of each holds the images (x) and the predictions (y).
"""

import importlib
import sys
from pathlib import Path
from typing import Any

import numpy as np

VERSION = int(sys.argv[1])
keras = importlib.import_module({2: "tf_keras", 3: "keras"}[VERSION])
layers = keras.layers
random = np.random.default_rng(0)
SHAPE = 71, 80, 3  # Xception takes no less, and an odd side is padded otherwise than an even one
ROWS = 8
MODULES = {
    "ResNet50": "resnet50",
    "DenseNet121": "densenet",
    "Xception": "xception",
    "MobileNetV2": "mobilenet_v2",
    "MobileNetV3Small": "mobilenet_v3",
    "MobileNetV3Large": "mobilenet_v3",
    "EfficientNetB0": "efficientnet",
}


def make_images(height: int, width: int) -> Any:
    """Each has a colour of its own, which pooling does not average away."""
    colours = random.uniform(0, 155, (ROWS, 1, 1, 3))
    return (colours + random.uniform(0, 100, (ROWS, height, width, 3))).astype("f4")


def enliven(model: Any, images: Any) -> None:
    """With its initial statistics, a deep model gives nearly the same output for any image."""
    for weight in model.weights:
        if len(weight.shape) == 1:
            weight.assign(weight.numpy() + random.uniform(-0.3, 0.3, weight.shape).astype("f4"))
    for layer in model.layers:
        if isinstance(layer, layers.Normalization):
            layer.finalize_state()  # it computes with copies of its weights
        if isinstance(layer, layers.BatchNormalization):
            layer.momentum = 0.0
    model(images, training=True)


def record(model: Any, images: Any, path: Path) -> None:
    np.savez(path.with_suffix(".npz"), x=images, y=model(images, training=False))
    model.save(path)


def nest(base: Any, preprocess: Any) -> Any:
    base.trainable = False
    photo = keras.Input((40, 50, 3))
    augment = keras.Sequential([layers.RandomFlip("horizontal"), layers.RandomBrightness(0.2)])
    x = layers.Resizing(*SHAPE[:2], crop_to_aspect_ratio=True)(augment(photo))
    x = layers.GlobalAveragePooling2D()(base(preprocess(x), training=False))
    model = keras.Model(photo, layers.Dense(5)(layers.Dropout(0.2)(x)))
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    return model


def save(name: str, folder: Path) -> None:
    make = getattr(keras.applications, name)
    preprocess = getattr(keras.applications, MODULES[name]).preprocess_input

    photos = make_images(40, 50)
    images = preprocess(np.array(layers.Resizing(*SHAPE[:2], crop_to_aspect_ratio=True)(photos)))
    whole = make(weights=None, input_shape=SHAPE, classes=10)
    enliven(whole, images)
    record(whole, images, folder / f"{name}-top.keras")

    # What include_top=False builds, at no cost.
    pools = [layer for layer in whole.layers if isinstance(layer, layers.GlobalAveragePooling2D)]
    base = keras.Model(whole.input, pools[-1].input)
    record(base, images, folder / f"{name}-base.h5")

    # Keras 2 cannot put a slice in a .keras file, nor Keras 3 its image layers in an .h5.
    suffix = "h5" if VERSION == 2 else "keras"
    record(nest(base, preprocess), photos, folder / f"{name}-nested.{suffix}")


if __name__ == "__main__":
    for application in sys.argv[3:]:
        keras.backend.clear_session()
        keras.utils.set_random_seed(1)
        save(application, Path(sys.argv[2]))
