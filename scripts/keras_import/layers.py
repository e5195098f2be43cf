"""One layer: its options in a spec, its weights, and the rank of its output."""

from dataclasses import replace

import numpy as np

from . import attention, catalog, recurrent
from .catalog import Options
from .components import Translator, describe, is_custom, plain, snake_case

# The weights that no gradient changes.
STATE = {"moving_mean", "moving_variance", "moving_stddev", "renorm_mean", "renorm_stddev"}
STATE |= {"mean", "variance", "count"}
# With the rank of the kernel.
CONVOLUTIONS = {"Conv1D": 3, "Conv1DTranspose": 3, "Conv2D": 4, "Conv2DTranspose": 4}
# With the kernels that each has in place of one.
FACTORED = {
    **dict.fromkeys(["DepthwiseConv1D", "DepthwiseConv2D"], ("depthwise_kernel",)),
    **dict.fromkeys(
        ["SeparableConv1D", "SeparableConv2D"], ("depthwise_kernel", "pointwise_kernel")
    ),
}


def weight_roles(kind: str, config: Options) -> list[str]:
    """The layer's weights, in the order in which Keras saves them."""
    if kind == "TimeDistributed":
        return weight_roles(config["layer"]["class_name"], config["layer"]["config"])
    if kind == "Dense" or kind in CONVOLUTIONS or kind in FACTORED:
        kernels = FACTORED.get(kind, ("kernel",))
        return [*kernels, "bias"] if config.get("use_bias", True) else [*kernels]
    if kind in recurrent.KINDS:
        return [role for roles in recurrent.weight_groups(kind, config).values() for role in roles]
    if kind in ("Embedding", "PositionEmbedding"):
        return ["embeddings"]
    if kind == attention.KIND:
        return attention.attention_roles(config)
    if kind == "Normalization":
        return ["mean", "variance", "count"] if config.get("mean") is None else []
    roles = []
    if kind in ("BatchNormalization", "LayerNormalization"):
        switches = {"gamma": "scale", "beta": "center"}
        roles += [role for role, switch in switches.items() if config.get(switch, True)]
    if kind == "BatchNormalization":
        roles += ["moving_mean", "moving_variance"]
        roles += ["moving_stddev", "renorm_mean", "renorm_stddev"] if config.get("renorm") else []
    return roles


def weight_groups(kind: str, config: Options) -> dict[str, list[str]]:
    """The same, by the group within the layer's own that a .keras file keeps them in."""
    if kind in recurrent.KINDS:
        return recurrent.weight_groups(kind, config)
    roles = weight_roles(kind, config)
    return {"vars": roles} if roles else {}


def output_rank(kind: str, config: Options, ranks: list[int | None]) -> int | None:
    """Ranks count the batch. None is one that a refused layer hides."""
    if kind == "Flatten" or (kind.startswith("Global") and not config.get("keepdims")):
        return 2
    if kind == "RepeatVector":
        return 3
    if kind == "Reshape" and "target_shape" in config:
        return 1 + len(plain(config["target_shape"]))
    if kind in recurrent.KINDS:
        return recurrent.output_rank(kind, config)
    if not ranks or None in ranks:
        return None
    if kind == attention.KIND and isinstance(shape := plain(config.get("output_shape")), list):
        return (ranks[0] or 0) - 1 + len(shape)
    if kind == "Dot":
        return max(sum(rank or 0 for rank in ranks) - 3, 2)
    return max(rank or 0 for rank in ranks) + (kind == "Embedding")


def is_trainable(kind: str, config: Options) -> bool:
    inner = config["layer"]["config"] if kind == "TimeDistributed" else {}
    return bool(config.get("trainable", True) and inner.get("trainable", True))


def is_op(saved: Options) -> bool:
    """Whether it is a call of a function, as in keras.ops, rather than a layer."""
    return "ops" in (saved.get("module") or "").split(".")


def why_unsupported(saved: Options, version: int) -> str | None:
    kind = saved["class_name"]
    if kind == "Lambda":
        return "a Lambda is Python code, which cnet cannot run; write it as layers"
    if kind in ("TFOpLambda", "SlicingOpLambda"):
        return f"cnet has no layer for tf.{describe(saved['config'].get('function'))}"
    if is_custom(saved):
        return f"{kind} is a custom class, whose code cnet cannot run"
    if kind not in catalog.LAYERS:
        return f"cnet has no layer {kind}"
    if is_op(saved) and kind not in catalog.OPS:
        return f"cnet has no layer for keras.ops.{snake_case(kind)}"
    return catalog.UNSUPPORTED.get((kind, version))


def last_axes(
    kind: str, axis: int | list[int] | None, rank: int | None, translator: Translator
) -> int | list[int]:
    """The axes counted from the end. cnet normalizes only over the last ones."""
    axes = [] if axis is None else axis if isinstance(axis, list) else [axis]
    if rank is None:
        return -1
    listed = [each - rank if each >= 0 else each for each in axes]
    found = sorted(listed)
    several = kind in ("LayerNormalization", "Normalization")
    if found != (list(range(-len(found), 0)) if several else [-1]) or len(found) >= rank:
        translator.refuse(f"cnet has no axis={describe(axis)}; it works on the last axis")
    found = listed if kind == "LayerNormalization" else found  # its order shapes the weights
    return found[0] if len(found) == 1 else found


def flatten_constants(
    config: Options, keys: tuple[str, str], rank: int | None, translator: Translator
) -> None:
    """Makes each a number, or a list with one for each channel."""
    for key in (key for key in keys if key in config):
        values = np.asarray(config[key], float)
        if values.ndim and (values.size != values.shape[-1] or values.ndim > (rank or values.ndim)):
            translator.refuse(f"{key} may vary only along the last axis")
        if not np.isfinite(values).all():
            translator.refuse(f"{key} must be finite")
        config[key] = values.ravel().tolist() if values.size > 1 else values.item()


def refuse_hard_sigmoid(kind: str, config: Options, translator: Translator) -> None:
    """Keras 3's is not cnet's, and inside a layer no other layers can stand for it."""
    parts = recurrent.directions(kind, config).values() if kind in recurrent.KINDS else [config]
    for part in parts:
        if "hard_sigmoid" in (part.get("activation"), part.get("recurrent_activation")):
            translator.refuse("cnet has no form of Keras 3's hard_sigmoid inside another layer")


def spell_out_norm_axes(kind: str, config: Options) -> None:
    """A constraint's axis=None stands for all the axes of its weight."""
    listed = config.get("axis")
    features = len(listed) if isinstance(listed, list) else 1
    ranks = {"kernel": CONVOLUTIONS.get(kind, 2), "embeddings": 2, "bias": 1}
    ranks |= {"recurrent": 2, "bias": 2 if config.get("reset_after") else 1}
    ranks |= dict.fromkeys(["depthwise", "pointwise"], 3 if kind.endswith("1D") else 4)
    for key, saved in config.items():
        role, _, part = key.partition("_")
        inner = saved.get("config") if isinstance(saved, dict) else None
        if part == "constraint" and isinstance(inner, dict) and inner.get("axis", 0) is None:
            config[key] = saved | {"config": inner | {"axis": [*range(ranks.get(role, features))]}}


def wrapped_layer(
    saved: Options, rank: int | None, version: int, translator: Translator
) -> Options:
    """The layer in a TimeDistributed, whose own input has that rank."""
    kind = saved["class_name"]
    if is_custom(saved) or kind not in catalog.STEPWISE:
        translator.refuse(f"in cnet, TimeDistributed cannot wrap {kind}")
        return {}
    options = layer_options(kind, saved["config"], rank and rank - 1, version, translator)
    if options.keys() & {"axis", "noise_shape"}:
        translator.refuse("in cnet, the layer in a TimeDistributed works on the last axis alone")
    if kind == "BatchNormalization" and version >= 3:
        replace(translator, training_only=True).refuse(
            "Keras 3 takes the statistics of each step apart, and cnet those of all together"
        )
    if kind == "BatchNormalization" and rank != 3:
        options["fused"] = False
    return {"type": kind, **options}


def layer_options(
    kind: str, saved: Options, rank: int | None, version: int, translator: Translator
) -> Options:
    """`rank` is that of the layer's input, and `version` Keras's major one."""
    if kind == "TimeDistributed":
        return {"layer": wrapped_layer(saved["layer"], rank, version, translator)}
    config = {key: plain(value) for key, value in saved.items()}
    if version >= 3:
        refuse_hard_sigmoid(kind, config, translator)
    if kind in recurrent.KINDS:
        for direction in recurrent.directions(kind, config).values():
            spell_out_norm_axes(kind, direction)
        return recurrent.layer_options(kind, config, translator)
    if kind == attention.KIND:
        attention.simplify_attention(config, rank, translator)
    else:
        spell_out_norm_axes(kind, config)
    if kind in FACTORED:  # Keras 2 saves these, which nothing reads
        for unused in catalog.weight("kernel", ""):
            config.pop(unused, None)
    if kind == "LeakyReLU" and "negative_slope" in config:
        config["alpha"] = config.pop("negative_slope")
    if "Pooling" in kind and config.get("strides") == config.get("pool_size"):
        config.pop("strides", None)
    if kind == "BatchNormalization" and version >= 3 and rank == 4 and not config.get("renorm"):
        config["fused"] = False  # Keras 3's moving variance is always the biased one
    if kind == "Normalization" and config.get("mean") is not None:
        flatten_constants(config, ("mean", "variance"), rank, translator)
    if kind == "Rescaling":
        flatten_constants(config, ("scale", "offset"), rank, translator)
    if kind == "Resizing":  # these are only for pad_to_aspect_ratio, which is refused
        config = {key: config[key] for key in config if not key.startswith("fill_")}
    if kind == "Normalization" and config.get("invert") and config.get("mean") is None:
        translator.refuse("invert needs a mean and a variance that are given, not adapted")
    if kind == "Concatenate" and rank and config["axis"] % rank == 0:
        translator.refuse("cnet cannot join along the batch")
    elif kind != "Concatenate" and "axis" in config:
        config["axis"] = last_axes(kind, config["axis"], rank, translator)
    if kind == "Reshape" and "target_shape" not in config:
        translator.refuse("cnet has no keras.ops.reshape; use the layer Reshape")
        return {}
    return translator.options(catalog.LAYERS[kind], config)
