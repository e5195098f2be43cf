"""From Keras's {class_name, config} to a spec's {type, options}, without the defaults."""

import json
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import catalog
from .catalog import Options
from .problems import Problems

PAIRS = {"kernel_size", "strides", "dilation_rate", "pool_size", "size"}
LISTS = {"axis", "boundaries", "factor", "height_factor", "width_factor", "mean", "variance"}
LISTS |= PAIRS | {"noise_shape", "renorm_clipping", "target_shape", "values"}
LISTS |= {"alpha", "axes", "dims", "label_weights", "output_shape", "thresholds"}
LISTS |= {"offset", "scale", "value_range"}
WEIGHT_FAMILIES = "initializer", "regularizer", "constraint"


def snake_case(name: str) -> str:
    """As Keras has it, which makes conv2d of Conv2D and re_lu of ReLU."""
    name = re.sub("(.)([A-Z][a-z]+)", r"\1_\2", name)
    return re.sub("([a-z])([A-Z])", r"\1_\2", name).lower()


def is_custom(saved: Options) -> bool:
    """Whether the class is the user's own, whatever it is called."""
    module = saved.get("module", "keras") or ""
    if module.split(".")[0] in ("keras_hub", "keras_nlp"):
        return bool(saved.get("class_name") != "PositionEmbedding")
    return module.split(".")[0] not in ("keras", "tf_keras", "tensorflow")


def plain(value: Any) -> Any:
    """A saved value without Keras's wrappers, and with 0.1 for float32's 0.10000000149."""
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, float) and abs(value) < 1e38 and float(np.float32(value)) == value:
        return float(str(np.float32(value)))
    match value:
        case {"class_name": "__tuple__", "items": inner}:
            return plain(inner)
        case {"class_name": "__tuple__" | "__numpy__" | "__tensor__", "config": {"value": inner}}:
            return plain(inner)
        case {"class_name": "__tuple__", "config": inner}:
            return plain(inner)
        case {"class_name": "Policy" | "DTypePolicy" | "FloatDTypePolicy", "config": policy}:
            return policy["name"]
    return value


def describe(value: Any) -> str:
    if isinstance(value, dict) and "class_name" in value:
        value = value["config"] if isinstance(value.get("config"), str) else value["class_name"]
        value = value.removeprefix("Custom>")
    text = value if isinstance(value, str) else json.dumps(value)
    return text if len(text) <= 60 else text[:57] + "..."


def is_off(value: Any) -> bool:
    """Zero is a value like any other: ignore_class=0 ignores a class."""
    return value is None or value is False or value in ([], {}, "")


def none_is_default(key: str, default: Any) -> bool:
    return default is None or key in catalog.NONE_IS_DEFAULT or key.endswith("_initializer")


def find_class(family: str, name: str) -> str | None:
    """The class that a short name such as `mse` or `he_normal` stands for."""
    name = catalog.ALIASES.get(name.lower(), name)
    for known in catalog.FAMILIES[family]:
        if name.replace("_", "").lower() == known.lower():
            return known
    return None


def name_variance_scaling(config: Options) -> tuple[str, Options]:
    """Older files spell out the initializers that are named after their authors."""
    authors = {(1, "fan_avg"): "Glorot", (2, "fan_in"): "He", (1, "fan_in"): "Lecun"}
    author = authors.get((config["scale"], config["mode"]))
    if not author or config["distribution"] == "untruncated_normal":
        return "VarianceScaling", config
    shape = "Uniform" if config["distribution"] == "uniform" else "Normal"
    return author + shape, {"seed": config.get("seed")}


def short_margins(margins: Any) -> Any:
    """As a spec may write them: 1 for [[1, 1], [1, 1]], and [1, 2] for [[1, 1], [2, 2]]."""
    if not isinstance(margins, list):
        return margins
    first, second = map(short_margins, margins)
    return first if first == second and isinstance(first, int) else [first, second]


@dataclass
class Translator:
    """Translates the components at one place, and reports what cnet lacks."""

    problems: Problems
    where: str
    training_only: bool = False

    def refuse(self, what: str) -> None:
        self.problems.refuse(self.where, what, training_only=self.training_only)

    def options(self, defaults: Options, config: Options) -> Options:
        """Those of `config` that differ from cnet's defaults, in the catalog's order."""
        for key, value in config.items():
            if key in defaults or key in catalog.IGNORED:
                continue
            if not is_off(value) and plain(value) != catalog.NEUTRAL.get(key):
                inner = self.inside(key) if key.endswith(WEIGHT_FAMILIES) else self
                inner.refuse(f"cnet has no {key}={describe(plain(value))}")
        options = {}
        for key, default in defaults.items():
            value = config[key] if default is catalog.REQUIRED else config.get(key)
            if value is None and key in config and not none_is_default(key, default):
                self.refuse(f"cnet has no {key}=None")
            value = None if value is None else self.option(key, plain(value))
            if value is not None and value != default:
                options[key] = value
        return options

    def option(self, key: str, value: Any) -> Any:
        if key.endswith(WEIGHT_FAMILIES):
            return self.inside(key).component(key.rpartition("_")[2], value)
        if key == "learning_rate" and isinstance(value, dict):
            return self.component("learning-rate-schedule", value)
        if key == "reduction" and value in ("sum_over_batch_size", "mean"):
            return "auto"
        if key in ("padding", "cropping") and not isinstance(value, str):
            return short_margins(value)
        if key == "padding" and value == "causal":  # which Keras allows only where cnet does
            return value
        if key in PAIRS and isinstance(value, list) and len(set(value)) == 1:
            return value[0]
        if key in catalog.CHOICES and value not in catalog.CHOICES[key]:
            choices = ", ".join(catalog.CHOICES[key])
            self.refuse(f"cnet has no {key}={describe(value)}; it has {choices}")
        elif isinstance(value, list | dict) and key not in LISTS:
            self.refuse(f"{key} must be one number, not {describe(value)}")
        else:
            return value
        return None

    def inside(self, key: str) -> "Translator":
        """For how a weight starts and is held in check, which no prediction depends on."""
        return Translator(self.problems, f"{self.where}, {key}", training_only=True)

    def component(self, family: str, saved: Any) -> str | Options | None:
        """A short name, or {type, options}; None if it was refused."""
        if isinstance(saved, dict) and isinstance(saved.get("config"), str):
            saved = saved["config"]  # a function
        if isinstance(saved, str):
            kind, config = find_class(family, saved), None
        else:
            kind, config = saved["class_name"].removeprefix("Custom>"), saved["config"]
            kind = kind.removesuffix("Initializer")  # as early versions of Keras 3 call Orthogonal
            if kind == "VarianceScaling":
                kind, config = name_variance_scaling(config)
        known = catalog.FAMILIES[family]
        if kind not in known or (config is not None and is_custom(saved)):
            self.refuse(f"cnet has no {family} {describe(saved)}")
            return None
        options = {} if config is None else self.options(known[kind], config)
        if family == "regularizer":
            return {key: rate for key, rate in (known[kind] | options).items() if rate} or None
        if options or family == "optimizer":
            return {"type": kind, **options} if options else kind
        return "uniform" if kind == "RandomUniform" else snake_case(kind)
