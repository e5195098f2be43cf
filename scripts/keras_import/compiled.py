"""From the arguments of compile() to a spec's loss, loss_weights, metrics and optimizer."""

from dataclasses import dataclass, field
from typing import Any

from . import catalog
from .archive import Archive
from .catalog import Options
from .components import Translator, describe, find_class, plain, snake_case
from .graph import Graph, Layer
from .problems import Problems


@dataclass
class Settings:
    sections: Options = field(default_factory=dict)
    guessed: bool = False  # whether a loss is, since a spec must have one for each output


def by_output(given: Any, graph: Graph, translator: Translator) -> list[Any]:
    """One value for each output, from one for all, a list or a dictionary."""
    count = len(graph.outputs)
    if isinstance(given, dict) and "class_name" not in given:
        for key in sorted(given.keys() - set().union(*graph.output_keys)):
            translator.refuse(f"'{key}' names no output")
        found = [[key for key in sorted(keys) if key in given] for keys in graph.output_keys]
        return [given[keys[0]] if keys else None for keys in found]
    if not isinstance(given, list):
        return [given] * count
    if len(given) == count:
        return given
    translator.refuse(f"it has {len(given)} entries for {count} outputs")
    return [None] * count


def guess_loss(output: Layer) -> str:
    activation = "softmax" if output.kind == "Softmax" else output.options.get("activation")
    if activation == "softmax" and output.options.get("units") != 1:
        return "sparse_categorical_crossentropy"
    return "binary_crossentropy" if activation == "sigmoid" else "mse"


def metric(saved: Any, output: str, translator: Translator) -> Any:
    """Keeps the name under which Keras reports it. Keras 2 saves that with the output's."""
    if not isinstance(saved, dict) or isinstance(saved["config"], str):
        short = describe(saved)
        known = translator.component("metric", saved)
        return short if known and short.islower() else known
    name = saved["config"].get("name", "").removeprefix(f"{output}_")
    if saved["class_name"] == "MeanMetricWrapper":
        if name in ("accuracy", "acc"):
            return name
        saved = saved["config"]["fn"]
    result = translator.component("metric", saved)
    if result is None:
        return None
    options: Options = (
        result if isinstance(result, dict) else {"type": find_class("metric", result)}
    )
    if name in ("", snake_case(options["type"])):
        return result
    if len(options) == 1 and catalog.ALIASES.get(name) == options["type"]:
        return name
    return options | {"name": name}


def metrics(given: Any, graph: Graph, version: int, translator: Translator) -> list[Any]:
    flat = isinstance(given, list) and not any(isinstance(item, list) for item in given)
    if flat and (version < 3 or len(graph.outputs) == 1 or not given):
        given = [given] * len(graph.outputs)
    lists = []
    for output, each in zip(graph.outputs, by_output(given, graph, translator), strict=True):
        wanted = each if isinstance(each, list) else [each]
        found = [metric(saved, output.address[0], translator) for saved in wanted if saved]
        lists.append([item for item in found if item] or None)
    return lists


def optimizer(saved: Any, translator: Translator) -> Any:
    if isinstance(saved, dict):
        config = dict(saved["config"])
        if "lr" in config:
            config["learning_rate"] = config.pop("lr")
        legacy = "decay" in config
        if legacy and saved["class_name"] == "RMSprop" and not config.get("momentum"):
            translator.problems.warnings.append(
                "optimizer: the legacy RMSprop adds epsilon outside the root, and cnet inside it"
            )
        saved = saved | {"config": config}
    return translator.component("optimizer", saved)


def gather(values: list[Any], graph: Graph) -> Any:
    """One value if all outputs have the same, or else a map by name."""
    if all(value == values[0] for value in values):
        return values[0]
    pairs = zip(graph.outputs, values, strict=True)
    return {output.name: value for output, value in pairs if value is not None}


def read_settings(archive: Archive, graph: Graph, problems: Problems) -> Settings:
    given = {key: plain(value) for key, value in (archive.compiled or {}).items()}
    settings = Settings()

    def place(section: str) -> Translator:
        return Translator(problems, section, training_only=True)

    losses = []
    saved_losses = by_output(given.get("loss"), graph, place("loss"))
    for output, saved in zip(graph.outputs, saved_losses, strict=True):
        loss = place("loss").component("loss", saved) if saved else None
        if not saved and any(saved_losses):
            place("loss").refuse(f"output '{output.name}' has none, and in cnet each needs one")
        if loss == "huber" and isinstance(saved, dict) and "delta" not in saved["config"]:
            problems.warnings.append("loss: Keras did not save Huber's delta; the spec's is 1")
        settings.guessed |= not loss
        losses.append(loss or guess_loss(output))
    weights = by_output(given.get("loss_weights"), graph, place("loss_weights"))
    if any(by_output(given.get("weighted_metrics") or None, graph, place("weighted_metrics"))):
        place("weighted_metrics").refuse("cnet has no weighted metrics")
    stepping = given.get("optimizer") or given.get("optimizer_config")
    sections = {
        "loss": gather(losses, graph),
        "loss_weights": gather([None if weight == 1 else weight for weight in weights], graph),
        "metrics": gather(
            metrics(given.get("metrics"), graph, archive.version, place("metrics")), graph
        ),
        "optimizer": optimizer(stepping, place("optimizer")) if stepping else None,
    }
    settings.sections = {key: value for key, value in sections.items() if value is not None}
    return settings
