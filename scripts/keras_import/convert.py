"""From a saved model to the bytes of a spec and of its weights, and from those to files."""

import json
import os
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .archive import open_archive
from .compiled import read_settings
from .graph import flatten
from .problems import Problems, UnreadableError
from .spec import spec_text

# What a file that is not as Keras writes it raises, in its readers or in ours.
DAMAGE = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass
class Converted:
    spec: bytes
    weights: bytes
    layer_count: int
    parameter_count: int


def safetensors(tensors: dict[str, NDArray[np.float32]], spec: str) -> bytes:
    """With the spec in its metadata, cnet takes the file as a whole model."""
    header: dict[str, object] = {"__metadata__": {"generator": "from-keras", "spec": spec}}
    offset = 0
    for name, array in tensors.items():
        span = [offset, offset + array.nbytes]
        header[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": span}
        offset = span[1]
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    data = (array.tobytes() for array in tensors.values())
    return b"".join([len(text).to_bytes(8, "little"), text, *data])


def translate(
    path: Path, shapes: dict[str, list[int]], inference: bool, problems: Problems
) -> Converted | None:
    archive = open_archive(path)
    with archive.store:
        graph = flatten(archive, shapes, problems)
        if not graph:
            return None
        settings = read_settings(archive, graph, problems)
        if problems.predicting or (problems.training and not inference):
            return None
        weights = archive.weights()
    problems.warnings += [f"left out: {problem}" for problem in problems.training]
    tensors = {
        f"{layer.name}/{role}": (
            layer.constants[role] if layer.constants else weights[layer.address, role]
        )
        for layer in graph.layers
        for role in layer.roles
    }
    stem, name = (os.fsencode(text).decode(errors="replace") for text in (path.stem, path.name))
    spec = spec_text(stem, name, graph, settings, problems.warnings)
    size = sum(array.size for array in tensors.values())
    return Converted(spec.encode(), safetensors(tensors, spec), len(graph.layers), size)


def convert(
    path: Path, shapes: dict[str, list[int]], inference: bool, problems: Problems
) -> Converted | None:
    """None if `problems` says why not. With `inference`, those of training are only warnings."""
    try:
        return translate(path, shapes, inference, problems)
    except DAMAGE as error:
        if isinstance(error, OSError) and error.filename:
            raise UnreadableError(f"cannot be read: {error.strerror}") from error
        if problems.predicting:  # what cnet lacks may be saved in a way that we do not know
            return None
        raise UnreadableError(
            f"is damaged or cut short ({type(error).__name__}: {error}); copy or save it again"
        ) from error


def write_files(files: dict[Path, bytes]) -> None:
    """None takes its name until all are whole, so a full disk leaves things as they were."""
    drafts = {path: path.with_name(f".from-keras-{os.getpid()}{path.suffix}") for path in files}
    try:
        for path, content in files.items():
            with drafts[path].open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
