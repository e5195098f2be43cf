"""The two formats of a saved model. Only JSON and arrays are read: nothing is ever run."""

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from . import attention
from .catalog import Options
from .components import is_custom, snake_case
from .layers import STATE, is_trainable, weight_groups, weight_roles
from .problems import UnreadableError

# The names of the nested models around a layer, then its own.
Address = tuple[str, ...]
Weights = dict[tuple[Address, str], NDArray[np.float32]]

MEMBERS = "config.json", "metadata.json", "model.weights.h5"
MAX_JSON_BYTES = 64 << 20
RESAVE = "load it in Keras and call model.save('model.keras')"


def is_model(saved: Options) -> bool:
    named = saved["class_name"] in ("Sequential", "Functional", "Model")
    return named and not is_custom(saved) and "layers" in saved["config"]


def name_of(saved: Options) -> str:
    return str(saved.get("name") or saved["config"]["name"])


def text_of(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def find_repeats(model: Options) -> dict[Address, list[Address]]:
    """Each layer or model that an earlier model has too, with where that may be. Keras marks only
    the later one, so the earlier is known by its class and its name."""
    repeats: dict[Address, list[Address]] = {}
    namesakes: dict[tuple[str, str], list[Address]] = {}

    def visit(parent: Options, outer: Address) -> None:
        for layer in parent["config"]["layers"] if is_model(parent) else []:
            address = (*outer, name_of(layer))
            earlier = namesakes.setdefault((layer["class_name"], name_of(layer)), [])
            if earlier and "shared_object_id" in layer:
                repeats[address] = list(earlier)
            else:
                earlier.append(address)
                visit(layer, address)

    visit(model, ())
    return repeats


@dataclass
class Archive:
    model: Options
    compiled: Options | None
    version: int  # Keras's major one
    store: Any  # an open HDF5 file
    legacy: bool  # whether it is an .h5

    @cached_property
    def repeats(self) -> dict[Address, list[Address]]:
        return find_repeats(self.model)

    def find(self, path: str) -> Any:
        """What the store holds there. A link could lead to another file, so none is followed."""
        node = self.store
        for part in path.split("/"):
            if not isinstance(node.get(part, getlink=True), h5py.HardLink):
                raise UnreadableError(f"is damaged: its weights lack {path}")
            node = node[part]
        return node

    def array(self, path: str) -> NDArray[np.float32]:
        data = self.find(path)
        stored = data.id.get_storage_size()
        if data.external or data.is_virtual or not stored or data.nbytes > 1100 * stored:
            raise UnreadableError(f"is damaged: the numbers of {path} are not in the file")
        with np.errstate(over="ignore"):
            array = np.asarray(data[()], "<f4")
        if not np.isfinite(array).all():
            raise UnreadableError(f"{path} holds NaN or infinity; use an earlier checkpoint")
        return array

    def weights(self) -> Weights:
        paths = self.legacy_paths() if self.legacy else self.paths(self.model, (), "")
        return {(address, role): self.array(path) for address, role, path in paths}

    def paths(
        self, model: Options, outer: Address, group: str
    ) -> Iterator[tuple[Address, str, str]]:
        """A .keras file numbers the layers of each class, and the weights of each layer."""
        container = "layers"
        if f"{group}_layer_checkpoint_dependencies" in self.store:  # Keras 2.12 and 2.13
            container = "_layer_checkpoint_dependencies"
        seen: Counter[str] = Counter()
        for layer in model["config"]["layers"]:
            kind, address = layer["class_name"], (*outer, name_of(layer))
            path = f"{group}{container}/{snake_case(kind)}" + (f"_{seen[kind]}" * bool(seen[kind]))
            if address in self.repeats:  # Keras 3 leaves its number out, and Keras 2 passes it on
                seen[kind] += path not in self.store
                continue
            seen[kind] += 1
            path += "/layer" * (kind == "TimeDistributed")
            if is_model(layer):
                yield from self.paths(layer, address, path + "/")
            elif kind == attention.KIND:
                for role in weight_roles(kind, layer["config"]):
                    yield address, role, f"{path}/{attention.attention_path(role, self.version)}"
                continue
            groups = weight_groups(kind, layer["config"])
            if not groups and f"{path}/vars" in self.store:
                groups = {"vars": []}
            for inner, roles in groups.items():
                check_count(address, len(roles), len(self.find(f"{path}/{inner}")))
                for index, role in enumerate(roles):
                    yield address, role, f"{path}/{inner}/{index}"

    def legacy_paths(self) -> Iterator[tuple[Address, str, str]]:
        """An .h5 file has one list for each outermost layer, with the trainable weights first."""
        for layer in self.model["config"]["layers"]:
            trainable, frozen = self.partition(layer, ())
            group = f"model_weights/{name_of(layer)}"
            if not trainable + frozen and group not in self.store:
                continue
            names = listed(self.find(group).attrs, "weight_names")
            check_count((name_of(layer),), len(trainable + frozen), len(names))
            for (address, role), name in zip(trainable + frozen, names, strict=True):
                # Keras 3 calls the only kernel of a depthwise convolution just that.
                own_names = role, re.sub("^(forward|backward|depthwise)_", "", role)
                inner = "_".join(name.split("/")[-2:])  # as for attention's query/kernel
                if not name.rpartition("/")[2].startswith(own_names) and not inner.startswith(role):
                    raise UnreadableError(f"has {name} where a {role} should be; {RESAVE}")
                yield address, role, f"{group}/{name}"

    def partition(
        self, layer: Options, outer: Address
    ) -> tuple[list[tuple[Address, str]], list[tuple[Address, str]]]:
        """Keras's trainable_weights and non_trainable_weights."""
        address, config = (*outer, name_of(layer)), layer["config"]
        roles = weight_roles(layer["class_name"], config)
        trainable = [(address, role) for role in roles if role not in STATE]
        frozen = [(address, role) for role in roles if role in STATE]
        for inner in config["layers"] if is_model(layer) else []:
            more = self.partition(inner, address)
            trainable += more[0]
            frozen += more[1]
        learns = is_trainable(layer["class_name"], config)
        return (trainable, frozen) if learns else ([], trainable + frozen)


def check_count(address: Address, wanted: int, found: int) -> None:
    if wanted != found:
        few = found < wanted
        why = (
            "a model must be built before it is saved" if few else "cnet has no place for the rest"
        )
        raise UnreadableError(
            f"holds {found} weights for layer '{'/'.join(address)}', which has {wanted}; {why}"
        )


def listed(attributes: Any, key: str) -> list[str]:
    """A list too long for one attribute is cut into key0, key1 and so on."""
    parts = [key] if key in attributes else [f"{key}{i}" for i in range(len(attributes))]
    return [text_of(name) for part in parts for name in attributes.get(part, [])]


def major(version: Any) -> int:
    return int(text_of(version).split(".")[0])


def open_legacy(path: Path) -> Archive:
    store = h5py.File(path, "r", locking=False)
    if "model_config" not in store.attrs:
        raise UnreadableError(f"holds no model, at most its weights; {RESAVE}")
    model, compiled = (
        json.loads(text_of(store.attrs.get(key, "null")))
        for key in ("model_config", "training_config")
    )
    return Archive(model, compiled, major(store.attrs["keras_version"]), store, legacy=True)


def read_members(path: Path) -> list[bytes]:
    with zipfile.ZipFile(path) as bundle:
        for member in MEMBERS:
            if member not in bundle.namelist():
                raise UnreadableError(f"is a zip file without {member}, so not a .keras file")
            if member.endswith(".json") and bundle.getinfo(member).file_size > MAX_JSON_BYTES:
                raise UnreadableError(f"its {member} is past the limit of 64 MB")
        return [bundle.read(member) for member in MEMBERS]


def from_members(config: bytes, metadata: bytes, weights: bytes) -> Archive:
    model, version = json.loads(config), major(json.loads(metadata)["keras_version"])
    store = h5py.File(io.BytesIO(weights), "r")
    return Archive(model, model.get("compile_config"), version, store, legacy=False)


def open_archive(path: Path) -> Archive:
    """The format is found from the content."""
    if path.is_dir():
        if all((path / member).is_file() for member in MEMBERS):  # saved with zipped=False
            return from_members(*((path / member).read_bytes() for member in MEMBERS))
        what = "a TensorFlow SavedModel" if (path / "saved_model.pb").exists() else "a folder"
        raise UnreadableError(f"is {what}, not a .keras or .h5 file; {RESAVE}")
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(b"PK"):
        return from_members(*read_members(path))
    if start.startswith(b"\x89HDF"):
        return open_legacy(path)
    if start.startswith(b"version https://git-lfs"):
        raise UnreadableError("is a Git LFS pointer; run git lfs pull")
    if start.lstrip().startswith(b"<"):
        raise UnreadableError("is a web page; download the model again")
    raise UnreadableError("is neither a .keras nor an .h5 file" if start else "is empty")
