"""From Keras's nested models and their calls to one flat list of layers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from . import attention, catalog, functions, masks, modes, recurrent
from .archive import Address, Archive, is_model, name_of
from .calls import Reference, batch_shape, references
from .catalog import Options
from .components import Translator, describe, plain
from .layers import is_op, is_trainable, layer_options, output_rank, weight_roles, why_unsupported
from .problems import Problems, UnreadableError


@dataclass(eq=False)
class Layer:
    """An input of the model, or one call of a layer."""

    address: Address
    kind: str
    rank: int | None
    sources: list["Layer"] = field(default_factory=list)
    options: Options = field(default_factory=dict)
    roles: list[str] = field(default_factory=list)
    constants: dict[str, Any] = field(default_factory=dict)  # weights that are not in the file
    original: "Layer | None" = None  # the first call, if this one uses its weights again
    name: str = ""  # in the spec
    mask: masks.Mask = field(default_factory=masks.Mask)  # followed only for Keras 3


@dataclass
class Graph:
    inputs: dict[Layer, list[int]]  # with the shape of one sample
    layers: list[Layer]
    outputs: list[Layer]
    output_keys: list[set[str]]  # what compile() may call each output


@dataclass(frozen=True)
class Scope:
    """What a layer inherits from the models around it."""

    address: Address = ()
    trainable: bool = True
    training: bool | None = None  # as forced by a call


def split_call(call: Any) -> tuple[Any, Options]:
    """A call's arguments, and those by keyword. Keras 2 repeats the latter with each tensor."""
    if isinstance(call, dict) and call.keys() == {"args", "kwargs"}:
        keywords = dict(call["kwargs"])
        return call["args"] or [keywords.pop("inputs", [])], keywords
    first = call
    while isinstance(first, list | dict) and first and not isinstance(next(iter(first)), str):
        first = first[0]
    if isinstance(first, dict):
        return call, split_call(list(first.values()))[1]
    return call, first[3] if len(first) > 3 else {}


def first_call_numbers(config: Options) -> dict[str, int]:
    """By layer. A nested model's calls count from 0 or 1, by its kind and Keras's version."""
    calls = [split_call(call) for layer in config["layers"] for call in layer["inbound_nodes"]]
    first: dict[str, int] = {}
    for reference in references([config["output_layers"], *map(list, calls)]):
        first[reference.layer] = min(reference.call, first.get(reference.layer, reference.call))
    return first


def find_mask_ops(config: Options) -> dict[str, Options]:
    """The ops of a model, by name, whose results are only ever passed on as masks."""
    layers = {name_of(layer): layer for layer in config["layers"]}
    waiting = [end.layer for end in references(config["output_layers"])]
    while waiting:
        for call in layers.pop(waiting.pop(), {}).get("inbound_nodes", []):
            arguments, keywords = split_call(call)
            others = [keywords[key] for key in keywords.keys() - masks.KEYWORDS]
            waiting += [reference.layer for reference in references([arguments, others])]
    known = masks.OPS | masks.SHAPE_OPS
    return {name: op for name, op in layers.items() if op["class_name"] in known}


def origins_of(
    nest: Any, ops: dict[str, Options], look_up: Callable[[Reference], Layer | None]
) -> frozenset[masks.Origin]:
    """What the masks in `nest` are made from. One that no such op makes has an origin of None."""
    found: set[masks.Origin] = set()
    for reference in references(nest):
        op = ops.get(reference.layer)
        if not op:
            found.add((None, 0))
        elif op["class_name"] not in masks.SHAPE_OPS:
            arguments = split_call(op["inbound_nodes"][0])[0]
            if op["class_name"] == "NotEqual" and isinstance(arguments[-1], int | float):
                found.add((look_up(next(references(arguments))), plain(arguments[-1])))
            else:
                found |= origins_of(arguments, ops, look_up)
    return frozenset(found)


def declared_shape(model: Options) -> Any:
    """The shape that a Sequential takes, wherever it was put."""
    config = model["config"]
    first = config["layers"][0]
    shape = batch_shape(first["config"])
    if not shape and is_model(first):
        shape = declared_shape(first)
    built = config.get("build_input_shape") or (model.get("build_config") or {}).get("input_shape")
    usable = shape and None not in plain(shape)[1:]
    return shape if usable else built or shape


class Flattener:
    def __init__(self, archive: Archive, shapes: dict[str, list[int]], problems: Problems) -> None:
        self.version = archive.version
        self.shapes = dict(shapes)  # from the command line, by input; "" is the only one
        self.problems = problems
        self.layers: list[Layer] = []
        self.first_calls: dict[Address, Layer] = {}  # of the layers with weights
        self.repeats = archive.repeats

    def input(self, name: str, config: Options, saved: Any, alone: bool) -> tuple[Layer, list[int]]:
        translator = Translator(self.problems, f"input '{name}'")
        shape: list[Any] = plain(saved)[1:] if saved else [None]
        given = self.shapes.pop(name, None) or (self.shapes.pop("", None) if alone else None)
        if given and saved and not fits(given, shape):
            translator.refuse(f"--input-shape {given} does not fit its shape, {describe(shape)}")
        shape = given or shape
        if None in shape:
            translator.refuse(
                f"its shape {describe(shape)} is not fixed; give it with --input-shape {name}=N,..."
            )
        elif not 1 <= len(shape) <= catalog.MAX_RANK:
            translator.refuse(f"a sample has from 1 to {catalog.MAX_RANK} axes, not {len(shape)}")
        if (dtype := config.get("dtype")) in ("string", "float16", "bfloat16"):
            translator.refuse(f"cnet has no dtype={dtype}")
        for key in "sparse", "ragged", "optional":
            if config.get(key):
                translator.refuse(f"cnet has no {key} inputs")
        return Layer((name,), "InputLayer", 1 + len(shape) if saved or given else None), shape

    def model(self, saved: Options, sources: list[Layer], scope: Scope) -> list[Layer]:
        """Adds a model's layers, and returns its outputs."""
        config = saved["config"]
        scope = replace(scope, trainable=scope.trainable and config.get("trainable", True))
        if saved["class_name"] != "Sequential":
            return self.functional(functions.as_layers(config), sources, scope)
        for layer in config["layers"]:
            if layer["class_name"] != "InputLayer":
                sources = self.call(layer, sources, scope)
        return sources

    def functional(self, config: Options, sources: list[Layer], scope: Scope) -> list[Layer]:
        calls = {name_of(layer): len(layer["inbound_nodes"]) for layer in config["layers"]}
        entries = zip(references(config["input_layers"]), sources, strict=True)
        done = {(entry.layer, 0): [source] for entry, source in entries}
        first = first_call_numbers(config)

        def look_up(reference: Reference) -> Layer | None:
            index = reference.call - first[reference.layer] if calls[reference.layer] > 1 else 0
            found = done.get((reference.layer, index))
            return found[min(reference.output, len(found) - 1)] if found else None

        waiting = []
        mask_ops = find_mask_ops(config) if self.version >= 3 else {}
        for layer in config["layers"]:
            if name_of(layer) in mask_ops:
                continue
            waiting += [(layer, index) for index in range(calls[name_of(layer)])]
        while waiting:
            blocked = []
            for layer, index in waiting:
                arguments, keywords = split_call(layer["inbound_nodes"][index])
                called = layer
                if layer["class_name"] == attention.KIND:
                    called, arguments, keywords = attention.attention_call(
                        layer, arguments, keywords
                    )
                wanted = in_order(list(references(arguments)), layer)
                found = [source for source in map(look_up, wanted) if source]
                if len(found) < len(wanted):
                    blocked.append((layer, index))
                    continue
                implied = {source.mask.origins for source in found}
                for key in keywords.keys() & masks.KEYWORDS:
                    if origins_of(keywords[key], mask_ops, look_up) in implied:
                        keywords[key] = None
                outputs = self.call(called, found, self.enter(layer, keywords, scope))
                done[name_of(layer), index] = outputs
            if len(blocked) == len(waiting):
                raise UnreadableError(f"is damaged: nothing feeds '{name_of(blocked[0][0])}'")
            waiting = blocked
        ends = [look_up(reference) for reference in references(config["output_layers"])]
        if not ends or None in ends:
            raise UnreadableError("is damaged: an output is none of its layers")
        return [end for end in ends if end]

    def translator(self, saved: Options, scope: Scope) -> Translator:
        return Translator(self.problems, f"layer '{'/'.join((*scope.address, name_of(saved)))}'")

    def first_address(self, saved: Options, scope: Scope) -> Address:
        """What is part of several models goes by its place in the first, which has its weights."""
        address = (*scope.address, name_of(saved))
        first, *others = self.repeats.get(address, [address])
        if others and (is_model(saved) or weight_roles(saved["class_name"], saved["config"])):
            self.translator(saved, scope).refuse(
                "it is shared with another model, but several have one of this name; rename it"
            )
        return first

    def share_weights(self, layer: Layer, translator: Translator) -> None:
        """A layer without weights is simply written once for each call."""
        first = self.first_calls.setdefault(layer.address, layer) if layer.roles else layer
        if first is layer:
            return
        if layer.options != first.options:
            translator.refuse("in cnet, all calls of a shared layer have the same training=")
        layer.original, layer.roles = first, []

    def enter(self, saved: Options, keywords: Options, scope: Scope) -> Scope:
        """The scope of one call, given its keyword arguments."""
        for key, value in keywords.items():
            unset = value is None or (key == "mask" and not any(references(value)))
            if key != "training" and not unset and not why_unsupported(saved, self.version):
                self.translator(saved, scope).refuse(f"cnet cannot call a layer with {key}=")
        training = keywords.get("training")
        # Keras 3 saves each layer's default as if it had been given, and overrides it in fit().
        if self.version >= 3 and (not training or saved["class_name"].startswith("Random")):
            training = None
        return scope if training is None else replace(scope, training=training)

    def call(self, saved: Options, sources: list[Layer], scope: Scope) -> list[Layer]:
        kind, config = saved["class_name"], saved["config"]
        address = self.first_address(saved, scope)
        if is_model(saved):
            return self.model(saved, sources, replace(scope, address=address))
        translator = self.translator(saved, scope)
        if reason := why_unsupported(saved, self.version):
            translator.refuse(reason)
            return [Layer(address, kind, None)]
        steep = self.version >= 3 and config.get("activation") == "hard_sigmoid"
        if steep and kind not in recurrent.KINDS:
            for step in functions.spell_out_hard_sigmoid(saved):
                sources = self.call(step, sources, scope)
            return sources
        ranks = [source.rank for source in sources]
        if is_op(saved) and len(set(ranks) - {None}) > 1:
            translator.refuse(
                "a function lines up tensors of unequal ranks from the right, which mixes the "
                f"samples of a batch; use the layer {kind}, or a Reshape first"
            )
        layer = Layer(address, kind, output_rank(kind, config, ranks), sources)
        layer.roles = weight_roles(kind, config)
        layer.constants = saved.get("constants", {})
        frozen = bool(layer.roles) and not (scope.trainable and is_trainable(kind, config))
        if frozen and self.version >= 3:  # it leaves out a frozen layer's penalties
            config = without_penalties(config)
        layer.options = layer_options(kind, config, ranks[0], self.version, translator)
        if frozen:
            layer.options["trainable"] = False
        if scope.training is False:
            layer.kind, layer.options = modes.as_at_inference(kind, layer.options)
        check_call(layer, scope.training, translator)
        self.share_weights(layer, translator)
        self.layers.append(layer)
        if is_op(saved):
            return [self.without_mask(layer, translator)]
        if self.version >= 3:
            follow_mask(layer, config, translator)
        return [layer]

    def without_mask(self, layer: Layer, translator: Translator) -> Layer:
        """A function drops its operands' masks. A merge in cnet does not, but a Rescaling does."""
        masks.check_use("function", [source.mask for source in layer.sources], translator)
        masked = any(each.kind == "Masking" or "mask_zero" in each.options for each in self.layers)
        if masked and layer.kind != "Rescaling":
            address = (*layer.address[:-1], f"{layer.address[-1]}_unmasked")
            self.layers.append(Layer(address, "Rescaling", layer.rank, [layer], {"scale": 1}))
        return self.layers[-1]


def without_penalties(config: Options) -> Options:
    """Also those of the layers that it wraps."""
    kept = {key: config[key] for key in config if not key.endswith("_regularizer")}
    for key in "layer", "backward_layer":
        if inner := kept.get(key):
            kept[key] = inner | {"config": without_penalties(inner["config"])}
    return kept


def fits(given: list[int], shape: list[int | None]) -> bool:
    return len(given) == len(shape) and all(
        b in (a, None) for a, b in zip(given, shape, strict=True)
    )


def in_order(given: list[Reference], callee: Options) -> list[Reference]:
    """A dictionary given to a nested model is matched to its inputs by name."""
    by_key = {reference.key: reference for reference in given}
    if None in by_key or not is_model(callee) or "input_layers" not in callee["config"]:
        return given
    entries = references(callee["config"]["input_layers"])
    return [by_key[entry.key or entry.layer] for entry in entries]


def check_call(layer: Layer, training: bool | None, translator: Translator) -> None:
    kind, count = layer.kind, len(layer.sources)
    if (kind in catalog.MERGES) != (count > 1) and kind != attention.KIND:
        wanted = "two or more tensors and no constants" if count == 1 else "one tensor"
        translator.refuse(f"in cnet, {kind} takes {wanted}")
    if kind == "Embedding" and layer.sources[0].kind != "InputLayer":
        translator.refuse("in cnet, an Embedding reads straight from an input of the model")
    if layer.rank and layer.rank - 1 > catalog.MAX_RANK:
        translator.refuse(f"its output has more than {catalog.MAX_RANK} axes a sample")
    if training and modes.depends_on_mode(kind, layer.options):
        translator.refuse("cnet cannot call a layer with training=True")


def follow_mask(layer: Layer, config: Options, translator: Translator) -> None:
    source, given = layer.sources[0], [source.mask for source in layer.sources]
    masks.check_use(layer.kind, given, translator)
    layer.mask = masks.made(layer.kind, config, source) or masks.passed_on(
        layer.kind, "/".join(layer.address), given, (source.rank, layer.rank), config.get("axis")
    )


def check_outputs(outputs: list[Layer], problems: Problems) -> None:
    for index, output in enumerate(outputs):
        where = f"output '{'/'.join(output.address)}'"
        if output.kind == "InputLayer":
            problems.refuse(where, "it is an input; pass it through Activation('linear')")
        elif output in outputs[:index] and output.kind in catalog.LAYERS:
            problems.refuse(where, "it is an output twice")
        elif output.mask.dispute:
            problems.refuse(where, output.mask.dispute, training_only=True)


def give_names(graph: Graph) -> None:
    """Keras's own where they are free; inner layers yield, and take their model's as a prefix."""
    taken: set[str] = set()
    layers = [*graph.inputs, *graph.layers]
    for layer in sorted(layers, key=lambda layer: (bool(layer.original), len(layer.address))):
        reserved = ("type", "path") if layer in graph.outputs else ()
        name, whole, number = layer.address[-1], "_".join(layer.address), 0
        while name in taken or name in reserved:
            name, number = whole + f"_{number}" * bool(number), number + 1
        layer.name = name
        taken.add(name)


def flatten(archive: Archive, shapes: dict[str, list[int]], problems: Problems) -> Graph | None:
    """None if the file does not say what the layers are."""
    saved, config = archive.model, archive.model["config"]
    if not is_model(saved):
        problems.refuse(
            f"model {saved['class_name']}",
            "a subclass of Model is Python code; rebuild it as a Sequential or Functional model",
        )
        return None
    flattener = Flattener(archive, shapes, problems)
    if saved["class_name"] == "Sequential":
        first = config["layers"][0]
        name, entry = "input", {}
        if first["class_name"] == "InputLayer":
            name, entry = name_of(first), first["config"]
        entries = [(name, entry, declared_shape(saved))]
        keys = [{name_of(config["layers"][-1])}]
    else:
        configs = {name_of(layer): layer["config"] for layer in config["layers"]}
        entries = [
            (name, configs[name], batch_shape(configs[name]))
            for name in (reference.layer for reference in references(config["input_layers"]))
        ]
        keys = [{end.key or end.layer, end.layer} for end in references(config["output_layers"])]
    inputs = dict(flattener.input(*entry, alone=len(entries) == 1) for entry in entries)
    for unused in flattener.shapes:
        names = ", ".join(entry[0] for entry in entries)
        problems.refuse(f"--input-shape {unused}".strip(), f"name one of the inputs: {names}")
    outputs = flattener.model(saved, list(inputs), Scope())
    check_outputs(outputs, problems)
    graph = Graph(inputs, flattener.layers, outputs, keys * (len(outputs) // len(keys)))
    give_names(graph)
    return graph
