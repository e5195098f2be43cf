"""MultiHeadAttention, whose tensors come by name and whose weights belong to layers inside it."""

from typing import Any

from .catalog import Options
from .components import Translator, describe

KIND = "MultiHeadAttention"
TENSORS = "query", "value", "key"  # in the order of a call, and of a spec's `from`
# Each projection's name in a role, and in a .keras file.
PROJECTIONS = {"query": "query", "key": "key", "value": "value", "attention_output": "output"}


def attention_roles(config: Options) -> list[str]:
    parts = ["kernel", "bias"] if config.get("use_bias", True) else ["kernel"]
    return [f"{projection}_{part}" for projection in PROJECTIONS for part in parts]


def attention_path(role: str, version: int) -> str:
    """Where a .keras file keeps the weight, below the layer's own group."""
    projection, _, part = role.rpartition("_")
    return f"{'_' * (version < 3)}{PROJECTIONS[projection]}_dense/vars/{int(part == 'bias')}"


def attention_call(saved: Options, given: Any, keywords: Options) -> tuple[Options, Any, Options]:
    """The layer with use_causal_mask among its options, its tensors, and the other keywords."""
    rest = dict(keywords)
    tensors = [*given, *(rest.pop(name) for name in TENSORS if name in rest)]
    causal = {"use_causal_mask": bool(rest.pop("use_causal_mask", False))}
    rest = {key: value for key, value in rest.items() if value is not False or key == "training"}
    return saved | {"config": saved["config"] | causal}, tensors, rest


def simplify_attention(config: Options, rank: int | None, translator: Translator) -> None:
    """Takes out of `config` what Keras worked out for itself."""
    for name in TENSORS:
        config.pop(f"{name}_shape", None)
    axes = config.pop("attention_axes", None)
    if rank and axes is not None and sorted(axis % rank for axis in axes) != [*range(1, rank - 1)]:
        translator.refuse(f"cnet has no attention_axes={describe(axes)}; it attends over them all")
    if config.get("value_dim") == config["key_dim"]:
        del config["value_dim"]
