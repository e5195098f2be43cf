"""LSTM, GRU, SimpleRNN and Bidirectional, whose weights and options lie in layers within them."""

from . import catalog
from .catalog import Options
from .components import Translator, is_custom

CELLS = {"GRU", "LSTM", "SimpleRNN"}
KINDS = CELLS | {"Bidirectional"}
# They choose how Keras computes, or which random numbers it draws.
IGNORED = {"implementation", "seed", "unroll", "use_cudnn"}


def directions(kind: str, config: Options) -> dict[str, Options]:
    """The config of each direction, by what comes before the roles of its weights."""
    if kind in CELLS:
        return {"": config}
    backward = config.get("backward_layer") or config["layer"]
    return {"forward_": config["layer"]["config"], "backward_": backward["config"]}


def weight_groups(kind: str, config: Options) -> dict[str, list[str]]:
    """The roles in each group of a .keras file, which is named from the layer's own."""
    groups = {}
    for prefix, inner in directions(kind, config).items():
        roles = ["kernel", "recurrent_kernel"] + ["bias"] * inner.get("use_bias", True)
        groups[f"{prefix}layer/" * bool(prefix) + "cell/vars"] = [prefix + role for role in roles]
    return groups


def output_rank(kind: str, config: Options) -> int:
    first = next(iter(directions(kind, config).values()))
    return 3 if first.get("return_sequences") else 2


def cell_options(kind: str, config: Options, translator: Translator) -> Options:
    for key in "activation", "recurrent_activation":
        if config.get(key) == "softmax":
            translator.refuse(f"cnet has no {key}=softmax in a recurrent layer")
    kept = {key: value for key, value in config.items() if key not in IGNORED}
    return translator.options(catalog.LAYERS[kind], kept)


def inner_layer(saved: Options, outer: Options, translator: Translator) -> Options:
    kind, config = saved["class_name"], saved["config"]
    if kind not in CELLS or is_custom(saved):
        translator.refuse(f"in cnet, Bidirectional takes an LSTM, a GRU or a SimpleRNN, not {kind}")
        return {}
    if outer.get("trainable", True) and not config.get("trainable", True):
        translator.refuse("cnet freezes a Bidirectional as a whole, and not one direction")
    config = config | {"zero_output_for_mask": False}  # Bidirectional decides that itself
    return {"type": kind, **cell_options(kind, config, translator)}


def layer_options(kind: str, config: Options, translator: Translator) -> Options:
    if kind in CELLS:
        return cell_options(kind, config, translator)
    layers = {
        key: inner_layer(config[key], config, translator)
        for key in ("layer", "backward_layer")
        if config.get(key)
    }
    forward, backward = layers["layer"], layers.get("backward_layer", {})
    if {"go_backwards": True} | forward == {"go_backwards": True} | backward:
        layers.pop("backward_layer", None)  # Keras 3 saves it though it was not given
    rest = {key: config[key] for key in config.keys() - {"layer", "backward_layer"}}
    merging = {"merge_mode": catalog.LAYERS[kind]["merge_mode"]}
    return layers | translator.options(merging, rest)
