"""A real validator, given `cnet schema`, agrees with cnet about what is a spec."""

import json

import pytest
import yaml
from jsonschema import Draft7Validator

GOOD = [
    "optimizer: sgd",
    "optimizer: {type: Adam, epsilon: 1e-07, amsgrad: 'on', clipnorm: null, learning_rate: 1/3}",
    "optimizer: {type: SGD, learning_rate: {type: Constant, learning_rate: 0.1}}",
    "callbacks: EarlyStopping",
    "callbacks:",
    "fit:",
    "name: 7",
    "metrics: {dense_1: accuracy}",
    "loss: {dense_1: {type: SparseCategoricalCrossentropy}}",
    "data: {train: {x: {input: {path: a, columns: 1..3}}, y: b}}",
    "model: {layers: {type: Dense, units: 3, input_shape: 4, kernel_regularizer: {l2: 0.1}}}",
    "model: {input_shape: 4, blocks: {B: {options: {n: 3}, layers: [{type: Dense, units: $n}]}},"
    " layers: [B, {type: B, repeat: 2, first: {n: 4}}]}",
    "model: {input_shape: 4, layers: [{type: Dense, each: {units: [4, 3]}}, {type: ReLU, if: no}]}",
]
BAD = [
    "model: {input_shape: 4, blocks: {B: {layer: [ReLU]}}, layers: [B]}",
    "model: {input_shape: 4, blocks: {B: {layers: [ReLU]}}, layers: [B, {type: Dense, unit: 3}]}",
    "optimiser: sgd",
    "optimizer: Adma",
    "optimizer: {type: Adam, beat1: 0.9}",
    "optimizer: {type: Adam, nesterov: true}",
    "optimizer: {type: Adam, beta_1: 1}",
    "optimizer: {type: Adam, amsgrad: maybe}",
    "optimizer: {type: Adam, learning_rate: fast}",
    "optimizer: {learning_rate: 0.1}",
    "fit: {epochs: 2.5}",
    "fit: {epochs: 0}",
    "fit: {epochs: '0,5'}",
    "metrics: [acuracy]",
    "loss: {dense_1: sparse_crossentropy}",
    "loss:",
    "data: {train: {x: {path: a, colums: 1}}}",
    "model: {input_shape: 4, layers: [Dense]}",
    "model: {input_shape: [4, 0], layers: [Flatten]}",
    "model: {input_shape: 4, layers: [{type: Dence, units: 3}]}",
    "model: {input_shape: 4, layers: [{type: Dense, units: 3, activation: rleu}]}",
    "model: {input_shape: 4, layers: [{type: Dense, units: 3, kernel_regularizer: {l3: 1}}]}",
]


@pytest.fixture(scope="module")
def validator(cnet_in, repo):
    schema = json.loads(cnet_in(repo)("schema").stdout)
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def problems(validator, path):
    spec = json.loads(json.dumps(yaml.safe_load(path.read_text())))  # JSON's keys are text
    return [f"{path}: {error.json_path}: {error.message}" for error in validator.iter_errors(spec)]


def test_every_shipped_spec_is_valid(validator, repo):
    specs = [*repo.glob("specs/*.yaml"), *repo.glob("tests/keras/cases/*/spec.yaml")]
    assert len(specs) > 10
    assert [problem for spec in specs for problem in problems(validator, spec)] == []


def test_the_spec_of_every_run_is_valid(validator, cnet, repo):
    cases = sorted(repo.glob("tests/keras/cases/*/spec.yaml"))
    assert cases
    for case in cases:
        run = cnet.train(case, "--epochs", 1, "--threads", 1)["run_dir"]
        assert problems(validator, run / "spec.yaml") == [], case


@pytest.mark.parametrize("change", GOOD + BAD)
def test_the_schema_and_cnet_agree(validator, cnet, tiny_spec, change):
    spec = yaml.safe_load(tiny_spec.read_text()) | yaml.safe_load(change)
    tiny_spec.write_text(yaml.safe_dump(spec))
    cnet("graph", tiny_spec, status=2 if change in BAD else 0)
    assert bool(problems(validator, tiny_spec)) == (change in BAD)
