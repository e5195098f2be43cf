"""How a saved model refers to its tensors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .catalog import Options
from .components import plain


@dataclass(frozen=True)
class Reference:
    """One output of one call of a layer, and its key if it stands in a dictionary."""

    layer: str
    call: int
    output: int
    key: str | None


def references(nest: Any, key: str | None = None) -> Iterator[Reference]:
    """The tensors in nested lists and dictionaries, in Keras's order."""
    match nest:
        case {"class_name": "__keras_tensor__", "config": config}:
            yield from references(config["keras_history"], key)
        case {"class_name": "__tuple__"}:
            yield from references(plain(nest), key)
        case [str(layer), int(call), int(output), *_]:
            yield Reference(layer, call, output, key)
        case list():
            for item in nest:
                yield from references(item, key)
        case dict():
            for inner in sorted(nest):
                yield from references(nest[inner], inner)


def batch_shape(config: Options) -> Any:
    return config.get("batch_shape") or config.get("batch_input_shape")
