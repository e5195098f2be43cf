"""The text of the spec, laid out as one would write it by hand."""

import math
import re
from collections import Counter
from typing import Any

from .catalog import Options
from .compiled import Settings
from .components import snake_case
from .graph import Graph

WIDTH = 100
KEYWORDS = {"null", "true", "false", "yes", "no", "on", "off"}


class Verbatim(str):
    """YAML that needs no quotes."""


def quote(text: str) -> str:
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]*", text) and text.lower() not in KEYWORDS:
        return text
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'


def flow(value: Any) -> str:
    """A value on one line."""
    match value:
        case Verbatim():
            return value
        case str():
            return quote(value)
        case dict():
            return "{" + ", ".join(f"{quote(key)}: {flow(value[key])}" for key in value) + "}"
        case list():
            return "[" + ", ".join(map(flow, value)) + "]"
        case None:
            return "null"
        case bool():
            return str(value).lower()
    return repr(value).removesuffix(".0")


def entry(key: str, value: Any, indent: str = "") -> list[str]:
    """`key: value` on one line if it fits, or else a line for each of the value's keys."""
    line = f"{indent}{quote(key)}: {flow(value)}"
    if len(line) <= WIDTH or not isinstance(value, dict):
        return [line]
    inner = [line for name in value for line in entry(name, value[name], indent + "  ")]
    return [f"{indent}{quote(key)}:", *inner]


def item(layer: Options) -> list[str]:
    line = f"    - {flow(layer if len(layer) > 1 else layer['type'])}"
    if len(line) <= WIDTH:
        return [line]
    first, *rest = (line for key in layer for line in entry(key, layer[key], " " * 6))
    return [f"    - {first.lstrip()}", *rest]


def fraction(scale: float) -> float | Verbatim:
    """1/255 for 0.00392156862745098."""
    if 1e-6 < scale < 1 and len(repr(scale)) > 8:
        divisor = round(1 / scale, 3)
        if math.isclose(1 / divisor, scale, rel_tol=1e-12):
            return Verbatim(f"1/{flow(divisor)}")
    return scale


def model_lines(graph: Graph) -> list[str]:
    """Leaves out each `from`, `name` and `outputs` that cnet would arrive at by itself."""
    before = [next(iter(graph.inputs)) if len(graph.inputs) == 1 else None, *graph.layers]
    wired = {a for a, b in zip(graph.layers, before, strict=False) if a.sources != [b]}
    named = {source for layer in wired for source in layer.sources}
    named.update(layer for layer in graph.layers if layer.original)
    named.update(layer.original for layer in graph.layers if layer.original)
    lists_outputs = graph.outputs != graph.layers[-1:]
    named.update(graph.outputs if lists_outputs else [])

    lines = ["model:"]
    if named & graph.inputs.keys() or any(layer.name == "input" for layer in graph.layers):
        lines += entry("inputs", {each.name: shape for each, shape in graph.inputs.items()}, "  ")
    else:
        lines += entry("input_shape", next(iter(graph.inputs.values())), "  ")
    lines.append("  layers:")
    unnamed: Counter[str] = Counter()
    for layer in graph.layers:
        written: Options = {"type": "Shared" if layer.original else layer.kind}
        count = unnamed[layer.kind]
        if layer in named or layer.name != snake_case(layer.kind) + f"_{count}" * bool(count):
            written["name"] = layer.name
        else:
            unnamed[layer.kind] += 1
        if layer in wired:
            names = [source.name for source in layer.sources]
            written["from"] = names if len(names) > 1 else names[0]
        written |= {"layer": layer.original.name} if layer.original else layer.options
        if layer.kind == "Rescaling":
            scale = written["scale"]
            written["scale"] = (
                [*map(fraction, scale)] if isinstance(scale, list) else fraction(scale)
            )
        lines += item(written)
    if lists_outputs:
        lines += entry("outputs", [output.name for output in graph.outputs], "  ")
    return lines


def data_lines(graph: Graph) -> list[str]:
    def files(split: str, side: str, names: list[str]) -> Any:
        if len(names) == 1:
            return f"{split}-{side}.npy"
        return {name: f"{split}-{name}.npy" for name in names}

    lines = ["data:"]
    for split in "train", "test":
        x = files(split, "x", [each.name for each in graph.inputs])
        y = files(split, "y", [each.name for each in graph.outputs])
        lines += entry(split, {"x": x, "y": y}, "  ")
    lines += ["  validation_split: 0.1", "fit: {epochs: 10, batch_size: 32}"]
    return [
        "# Keras saves neither the data nor the arguments of fit(). To train, fill these in, with",
        "# the arrays that Keras was given (numpy.save writes them). cnet-data(5) has the other",
        "# formats. Scaling that was done outside the model must be done to these files too.",
        *(f"# {line}" for line in lines),
    ]


def spec_text(name: str, source: str, graph: Graph, settings: Settings, notes: list[str]) -> str:
    lines = [f"# Converted from {quote(source)} by from-keras."]
    lines += [f"# Note: {''.join(c if c.isprintable() else '?' for c in note)}." for note in notes]
    lines += [*entry("name", name), "", *data_lines(graph), "", *model_lines(graph), ""]
    if settings.guessed:
        lines.append("# A guess from the last activation: check it before training or evaluating.")
    for key, value in settings.sections.items():
        lines += entry(key, value)
    return "\n".join(lines) + "\n"
