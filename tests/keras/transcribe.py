"""A cnet spec as a tf.keras model, and its IDX data as arrays."""

import gzip
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import numpy as np
import tensorflow as tf
import tf_keras as keras
import yaml
from numpy.typing import NDArray

from attention import LAYERS, join_projection

Spec = dict[str, Any]
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def hard_swish(x: Any) -> Any:
    return x * tf.nn.relu6(x + 3) / 6


# The activations that only Keras 3 has by name.
keras.utils.get_custom_objects().update(hard_swish=hard_swish, relu6=tf.nn.relu6)


def with_numbers(node: Any) -> Any:
    """A copy without aliases, in which the numbers that PyYAML misses (1e-07, 1/255) are floats."""
    if isinstance(node, dict):
        return {key: with_numbers(value) for key, value in node.items()}
    if isinstance(node, list):
        return [with_numbers(value) for value in node]
    if isinstance(node, str) and re.fullmatch(r"-?[\d.]+(e[-+]?\d+|/[\d.]+)", node):
        top, _, bottom = node.partition("/")
        return float(top) / float(bottom or 1)
    return node


def read_spec(path: Path, overrides: Iterable[str] = ()) -> Spec:
    """Each override is KEY=VALUE, as for cnet's --set."""
    spec: Spec = with_numbers(yaml.safe_load(path.read_text()))
    for override in overrides:
        dotted, _, value = override.partition("=")
        *parents, last = (int(key) if key.isdigit() else key for key in dotted.split("."))
        node: Any = spec
        for key in parents:
            if isinstance(node[key], str):
                node[key] = {"type": node[key]}
            node = node[key]
        node[last] = with_numbers(yaml.safe_load(value))
    return spec


def as_list(node: Any) -> list[Any]:
    return node if isinstance(node, list) else [] if node is None else [node]


def find_class(module: Any, name: str) -> Any:
    """The class that Keras knows by this name or short name, such as Adam, adam or he_normal."""
    for candidate, value in vars(module).items():
        if isinstance(value, type) and candidate.lower() == name.replace("_", "").lower():
            return value
    return find_class(module, module.get(name).__name__)


def make_option(key: str, value: Any) -> Any:
    if key in ("layer", "backward_layer"):
        return make(keras.layers, value)
    if not isinstance(value, dict):
        return value
    if key.endswith("_regularizer"):
        return keras.regularizers.L1L2(**value)
    if key.endswith("initializer"):
        return make(keras.initializers, value)
    if key.endswith("_constraint"):
        return make(keras.constraints, value)
    if key == "learning_rate":
        return make(keras.optimizers.schedules, value)
    return value


def make(module: Any, node: Any) -> Any:
    """Instantiate `Name` or `{type: Name, ...}` from a Keras module."""
    options = {"type": node} if isinstance(node, str) else dict(node)
    options.pop("from", None)
    options.pop("training", None)
    name = options.pop("type")
    kind = LAYERS.get(name) or find_class(module, name)
    return kind(**{key: make_option(key, value) for key, value in options.items()})


def is_by_output(node: Any) -> bool:
    return isinstance(node, dict) and "type" not in node


def l2_loss(want: Any, got: Any) -> Any:
    return tf.nn.l2_loss(got - tf.reshape(want, tf.shape(got)))


def make_loss(node: Any) -> Any:
    if is_by_output(node):
        return {output: make_loss(loss) for output, loss in node.items()}
    if node in ("l2_loss", {"type": "l2_loss"}):
        return l2_loss
    return node if isinstance(node, str) else make(keras.losses, node)


def make_metrics(node: Any) -> Any:
    if is_by_output(node):
        return {output: make_metrics(metrics) for output, metrics in node.items()}
    return [each if isinstance(each, str) else make(keras.metrics, each) for each in as_list(node)]


def connect(graph: Spec) -> Any:
    nodes = as_list(graph["layers"])
    shapes = graph.get("inputs") or {"input": graph.get("input_shape") or nodes[0]["input_shape"]}
    values = {name: keras.Input(shape, name=name) for name, shape in shapes.items()}
    inputs = list(values.values())
    last = inputs[0]
    made: dict[str, Any] = {}  # each layer and the mode of its calls, by the name of any call
    for node in nodes:
        names = as_list(node.get("from")) if isinstance(node, dict) else []
        sources = [values[name] for name in names] or [last]
        if isinstance(node, dict) and node["type"] == "Shared":
            name, (layer, mode) = node["name"], made[node["layer"]]
        else:
            layer = make(keras.layers, node)
            learns = isinstance(node, str) or node.get("training", True)
            name, mode = layer.name, {} if learns else {"training": False}
        made[name] = layer, mode
        last = values[name] = layer(sources if len(sources) > 1 else sources[0], **mode)
    return keras.Model(inputs, [values[name] for name in as_list(graph.get("outputs"))] or [last])


def build(spec: Spec, eager: bool = False) -> Any:
    tf.get_logger().setLevel("ERROR")  # Many models in one process look like needless retracing.
    keras.backend.clear_session()
    keras.utils.set_random_seed(spec.get("seed", 1))
    model = connect(spec["model"])
    model.compile(
        optimizer=make(keras.optimizers, spec["optimizer"]),
        loss=make_loss(spec["loss"]),
        metrics=make_metrics(spec.get("metrics")) or None,
        loss_weights=spec.get("loss_weights"),
        run_eagerly=eager,
    )
    return model


def direction(layer: Any, weight: Any) -> str:
    """What comes before the role of a weight in a Bidirectional."""
    if not isinstance(layer, keras.layers.Bidirectional):
        return ""
    return "forward_" if any(weight is w for w in layer.forward_layer.weights) else "backward_"


def variables(model: Any) -> dict[str, Any]:
    """The weights, under the names that they have in a checkpoint."""
    return {
        f"{layer.name}/{direction(layer, weight)}"
        f"{join_projection(weight.name).split('/')[-1].split(':')[0]}": weight
        for layer in model.layers
        for weight in layer.weights
    }


def read_idx(path: Path) -> NDArray[np.float32]:
    raw = path.read_bytes()
    raw = gzip.decompress(raw) if raw[:2] == b"\x1f\x8b" else raw
    shape = np.frombuffer(raw, ">u4", raw[3], 4)
    values = np.frombuffer(raw, IDX_TYPES[raw[2]], offset=4 + 4 * raw[3])
    return values.reshape(shape).astype(np.float32)


def read_split(spec: Spec, folder: Path, name: str) -> Any:
    """(x, y) or (x, y, sample_weight), or None if the spec has no such split."""

    def read(source: Any) -> Any:
        if isinstance(source, dict):
            return {key: read(value) for key, value in source.items()}
        return read_idx(folder / spec["data"].get("dir", ".") / source)

    split = spec["data"].get(name)
    return split and tuple(read(split[key]) for key in ("x", "y", "sample_weight") if key in split)


def adapt(model: Any, spec: Spec, folder: Path) -> None:
    """Adapt each Normalization layer to what the training split makes of its input."""

    def training_part(x: Any) -> Any:
        return x[: int(len(x) * (1.0 - spec["data"].get("validation_split", 0)))]

    for layer in model.layers:
        if isinstance(layer, keras.layers.Normalization) and layer.weights:
            x = tf.nest.map_structure(training_part, read_split(spec, folder, "train")[0])
            layer.adapt(keras.Model(model.inputs, layer.input)(x, training=False))


def fit(model: Any, spec: Spec, folder: Path) -> dict[str, list[float]]:
    adapt(model, spec, folder)
    x, y, weights = keras.utils.unpack_x_y_sample_weight(read_split(spec, folder, "train"))
    history = model.fit(
        x,
        y,
        sample_weight=weights,
        validation_data=read_split(spec, folder, "validation"),
        validation_split=spec["data"].get("validation_split", 0),
        callbacks=[make(keras.callbacks, node) for node in as_list(spec.get("callbacks"))],
        verbose=0,
        **spec["fit"],
    ).history
    return {name: [float(value) for value in values] for name, values in history.items()}
