"""Where masks go. cnet passes them on as Keras 2 does, and Keras 3 has some rules of its own.

Keras 3 also saves the ops that compute each mask, as if the model had been written with them.
"""

from dataclasses import dataclass, replace
from typing import Any

from .catalog import MERGES, STEPWISE, Options
from .components import Translator, plain

# A tensor, and the value that is padding in it.
Origin = tuple[Any, float]

OPS = {"Any", "BroadcastTo", "Concatenate", "ExpandDims", "LogicalOr", "NotEqual"}
SHAPE_OPS = {"OnesLike", "ZerosLike"}  # which read no values
KEYWORDS = {"mask", "query_mask", "key_mask", "value_mask"}

MERGE = MERGES - {"Dot"}
RECURRENT = {"Bidirectional", "GRU", "LSTM", "SimpleRNN"}
USE = RECURRENT | {"GlobalAveragePooling1D", "MultiHeadAttention"}
KEEP = STEPWISE | {"MultiHeadAttention", "SpatialDropout1D", "SpatialDropout2D", "TimeDistributed"}
KEEP_IN_KERAS_3 = {"Normalization", "Rescaling"}


@dataclass(frozen=True)
class Mask:
    """That of a layer's output. Without origins there is none."""

    origins: frozenset[Origin] = frozenset()
    dispute: str | None = None  # why cnet's would not be the one that Keras has
    blurred: bool = False  # the values at the padding may not be those that Keras has


def made(kind: str, config: Options, source: Any) -> Mask | None:
    if kind == "Embedding" and config.get("mask_zero"):
        return Mask(frozenset({(source, 0)}))
    if kind == "Masking":
        return Mask(frozenset({(source, plain(config.get("mask_value", 0)))}))
    return None


def passed_on(kind: str, name: str, masks: list[Mask], ranks: tuple[Any, Any], axis: Any) -> Mask:
    """Through a layer of Keras 3. `ranks` are those of its input and its output."""
    first = masks[0]
    if kind == "MultiHeadAttention" and first.origins:
        return replace(first, blurred=True)
    if kind in KEEP or (kind in RECURRENT and ranks[0] == ranks[1]):
        return first
    if kind in KEEP_IN_KERAS_3 and first.origins:
        return replace(first, dispute=f"Keras 3 passes a mask through '{name}', and cnet does not")
    if kind not in MERGE:
        return Mask()
    dispute = next((mask.dispute for mask in masks if mask.dispute), None)
    joins = kind == "Concatenate" and axis not in (-1, (ranks[1] or 0) - 1)
    if not joins and len({mask.origins for mask in masks}) > 1:
        dispute = f"Keras 3 merges the unequal masks at '{name}' by another rule than cnet"
    origins = frozenset[Origin]().union(*(mask.origins for mask in masks))
    return Mask(origins, dispute, any(mask.blurred for mask in masks))


def check_use(kind: str, masks: list[Mask], translator: Translator) -> None:
    """Refuses a layer of Keras 3 that its inputs' masks would give another result in cnet."""
    if kind in ("Multiply", "Softmax") and any(mask.origins for mask in masks):
        translator.refuse(f"in Keras 3, {kind} changes the values that are masked; in cnet, not")
    if kind not in USE | KEEP | MERGE and any(mask.blurred for mask in masks):
        translator.refuse(
            "it reads padded steps, for which Keras 3's attention may give other values"
        )
    if kind == "BatchNormalization":
        translator = replace(translator, training_only=True)
    elif kind not in USE:
        return
    for dispute in {mask.dispute for mask in masks if mask.dispute}:
        translator.refuse(dispute)
