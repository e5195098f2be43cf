"""Calls of functions in a saved model, such as `x + 3`, rewritten as the layers that do the same.

Keras 2 saves each as a TFOpLambda, and Keras 3 as a class of keras.ops. One that no layer stands
for is left as it is, to be refused by name.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .archive import is_model, name_of
from .calls import Reference, batch_shape, references
from .catalog import Options
from .components import is_custom, plain

# TensorFlow's functions, by what keras.ops calls them.
TF_FUNCTIONS = {
    **dict.fromkeys(["__operators__.add", "math.add", "nn.bias_add"], "Add"),
    **dict.fromkeys(["math.truediv", "math.divide"], "Divide"),
    "__operators__.getitem": "GetItem",
    "math.multiply": "Multiply",
    "math.negative": "Negative",
    "math.subtract": "Subtract",
}
# The keywords under which Keras 2 saves a second operand.
TF_OPERANDS = "y", "bias", "slice_spec"
KEEP_CHANNELS = {"Activation", "Cropping2D", "InputLayer", "Rescaling", "Resizing", "ZeroPadding2D"}
AN_OP = {"module": "keras.ops"}  # for it broadcasts and masks otherwise than the layer
REVERSED = {"start": None, "stop": None, "step": -1}


def make_layer(kind: str, name: str, config: Options, *sources: Reference) -> Options:
    call = [[source.layer, source.call, source.output] for source in sources]
    config = {"name": name, **config}
    return {"class_name": kind, "name": name, "config": config, "inbound_nodes": [call]}


def operand(saved: Any) -> Any:
    """A Reference for a tensor of the model, or else the constant."""
    match saved:
        case ["_CONSTANT_VALUE", -1, constant]:
            return plain(constant)
        case [str(), int(), int()] | {"class_name": "__keras_tensor__"}:
            return next(references(saved))
    return plain(saved)


def read_call(saved: Options) -> tuple[str, list[Any]]:
    """The function and its operands. A layer, or a call that says more, has neither."""
    kind, config = saved["class_name"], saved["config"]
    match [] if is_custom(saved) else saved["inbound_nodes"]:
        case [[*first, dict(keywords)]] if kind in ("TFOpLambda", "SlicingOpLambda"):
            others = keywords.keys() - {*TF_OPERANDS, "name", "data_format"}
            if not others and keywords.get("data_format") in (None, "NHWC"):
                given = [first, *(keywords[key] for key in TF_OPERANDS if key in keywords)]
                return TF_FUNCTIONS.get(config["function"], ""), [*map(operand, given)]
        case [{"args": given, "kwargs": keywords}] if "trainable" not in config and not keywords:
            return kind.removeprefix("True"), [*map(operand, given)]
    return "", []


def rescaling(function: str, operands: list[Any]) -> Options | None:
    """The options of the Rescaling that does this arithmetic on one tensor."""
    match function, operands:
        case "Negative", [Reference()]:
            return {"scale": -1}
        case "Add", [Reference(), constant] | [constant, Reference()]:
            return {"scale": 1, "offset": constant}
        case "Multiply", [Reference(), constant] | [constant, Reference()]:
            return {"scale": constant}
        case "Subtract", [Reference(), constant]:
            return {"scale": 1, "offset": np.negative(constant).tolist()}
        case "Subtract", [constant, Reference()]:
            return {"scale": -1, "offset": constant}
        case "Divide", [Reference(), constant] if np.all(constant):
            return {"scale": np.divide(1, constant).tolist()}
    return None


def keeps_channels(saved: Options) -> bool:
    if is_model(saved):
        return all(map(keeps_channels, saved["config"]["layers"]))
    return bool(saved["class_name"] in KEEP_CHANNELS or saved["class_name"].startswith("Random"))


def count_channels(tensor: Reference, earlier: dict[str, Options]) -> int | None:
    """Known only near an input, since an .h5 file of Keras 2 has no other shapes."""
    saved = earlier.get(tensor.layer)
    if not saved or not keeps_channels(saved):
        return None
    if saved["class_name"] == "InputLayer":
        return int(plain(batch_shape(saved["config"]))[-1] or 0) or None
    sources = [*references(saved["inbound_nodes"])]
    rest = {name: layer for name, layer in earlier.items() if name != tensor.layer}
    return count_channels(sources[0], rest) if len(sources) == 1 else None


def reversed_tensor(saved: Options, earlier: dict[str, Options]) -> Reference | None:
    """The x of `x[..., ::-1]`, which Keras 3 writes as a stack of x[..., 2], x[..., 1], ..."""
    match read_call(saved):
        case "GetItem", [Reference() as x, [{"class_name": "__ellipsis__"}, part]]:
            return x if part == REVERSED else None
        case "Stack", [list(parts)] if saved["config"].get("axis") == -1:
            picks = []
            for part in references(parts):
                match read_call(earlier[part.layer]):
                    case "GetItem", [Reference() as x, [{"class_name": "__ellipsis__"}, int(at)]]:
                        picks.append((x, at))
                    case _:
                        return None
            count = count_channels(x, earlier) or 0
            return x if picks == [(x, at) for at in reversed(range(count))] else None
    return None


def as_layer(saved: Options, earlier: dict[str, Options]) -> Options:
    name, (function, operands) = name_of(saved), read_call(saved)
    tensors = [each for each in operands if isinstance(each, Reference)]
    if function in ("Add", "Multiply", "Subtract") and len(tensors) == 2:
        return make_layer(function, name, {}, *tensors) | AN_OP
    if len(tensors) == 1 and (options := rescaling(function, operands)):
        return make_layer("Rescaling", name, options, *tensors) | AN_OP
    if (x := reversed_tensor(saved, earlier)) and (count := count_channels(x, earlier)):
        options = {"units": count, "use_bias": False, "trainable": False}
        constants = {"kernel": np.eye(count, dtype="<f4")[::-1]}
        return make_layer("Dense", name, options, x) | {"constants": constants}
    return saved


def as_layers(config: Options) -> Options:
    """The config of a functional model, with layers in place of the calls that they can be."""
    layers: dict[str, Options] = {}
    for saved in config["layers"]:
        layers[name_of(saved)] = as_layer(saved, layers)
    readers = [config["output_layers"], *(layer["inbound_nodes"] for layer in layers.values())]
    read = {reference.layer for reference in references(readers)}
    kept = [
        each for name, each in layers.items() if name in read or each["class_name"] != "GetItem"
    ]
    return config | {"layers": kept}


def spell_out_hard_sigmoid(saved: Options) -> Iterator[Options]:
    """A layer that ends in Keras 3's hard_sigmoid. That has a slope of 1/6, and tf.keras's 1/5."""
    name = name_of(saved)
    if saved["class_name"] != "Activation":
        yield saved | {"config": saved["config"] | {"activation": "linear"}}
        name += "_hard_sigmoid"
    yield make_layer("Rescaling", f"{name}_slope", {"scale": 1 / 6, "offset": 0.5})
    yield make_layer("ReLU", name, {"max_value": 1})
