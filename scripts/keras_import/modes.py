"""Layers that do one thing in training and another at inference, when a call says which."""

from .catalog import Options

RATES = {"dropout", "recurrent_dropout"}
WRAPPED = {"layer", "backward_layer"}


def is_random(kind: str) -> bool:
    return kind.startswith("Random") or "Dropout" in kind or kind == "GaussianNoise"


def as_at_inference(kind: str, options: Options) -> tuple[str, Options]:
    """The layer that does in training what this one does at inference."""
    if kind == "BatchNormalization":  # also if frozen, for it may be unfrozen in the spec
        return kind, options | {"training": False}
    if kind == "RandomCrop":
        size = {key: options[key] for key in ("height", "width")}
        return "Resizing", size | {"crop_to_aspect_ratio": True}
    if is_random(kind):
        return "Activation", {"activation": "linear"}
    kept = {key: value for key, value in options.items() if key not in RATES}
    for key in WRAPPED & kept.keys():
        inner_kind, inner = as_at_inference(kept[key].get("type", ""), kept[key])
        kept[key] = {"type": inner_kind} | inner
    return kind, kept


def depends_on_mode(kind: str, options: Options) -> bool:
    if kind == "BatchNormalization":
        return bool(options.get("trainable", True))
    wrapped = (options[key] for key in WRAPPED & options.keys())
    inside = any(depends_on_mode(inner.get("type", ""), inner) for inner in wrapped)
    return inside or is_random(kind) or bool(RATES & options.keys())
