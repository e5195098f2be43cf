"""What recurrent layers refuse, and how."""

import numpy as np
import pytest
import yaml

LSTM = {"type": "LSTM", "units": 2}


@pytest.fixture
def write_spec(cnet, write_idx):
    def write(*layers):
        write_idx(cnet.folder / "x.idx", np.ones((4, 3, 2), "f4"))
        write_idx(cnet.folder / "y.idx", np.ones((4, 2), "f4"))
        spec = {
            "data": {"train": {"x": "x.idx", "y": "y.idx"}},
            "model": {"input_shape": [3, 2], "layers": list(layers)},
            "loss": "mse",
        }
        (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
        return "spec.yaml"

    return write


def both_ways(**options):
    return {"type": "Bidirectional", "layer": LSTM} | options


@pytest.mark.parametrize(
    ("layers", "text"),
    [
        ([LSTM | {"stateful": True}], "'stateful'; every sample starts from a state of zeros"),
        ([LSTM | {"return_state": True}], "'return_state'; a layer has one output"),
        ([LSTM | {"activation": "softmax"}], "activation cannot be softmax"),
        ([LSTM | {"bias_initializer": "orthogonal"}], "lstm/bias has the shape [8]"),
        ([LSTM, LSTM], "'lstm' gives [2]; give that layer return_sequences: true"),
        ([both_ways(), LSTM], "give that layer return_sequences: true"),
        (["Flatten", LSTM], "put an Embedding or a Reshape before it"),
        ([both_ways(layer={"type": "Dense", "units": 2})], "LSTM"),
        ([both_ways(merge_mode=None)], "merge_mode"),
        ([both_ways(backward_layer=LSTM)], "give backward_layer go_backwards: true"),
        (
            [both_ways(backward_layer=LSTM | {"go_backwards": True, "return_sequences": True})],
            "the same return_sequences",
        ),
        (
            [both_ways(merge_mode="sum", backward_layer=LSTM | {"go_backwards": True, "units": 3})],
            "the same units",
        ),
    ],
)
def test_a_mistake_is_named_with_its_place(cnet, write_spec, layers, text):
    said = cnet("graph", write_spec(*layers), status=2).stderr
    assert text in said
    assert "spec.yaml:" in said


def test_an_activation_that_onnx_lacks_is_refused_only_by_export(cnet, write_spec):
    run = cnet.train(write_spec(LSTM | {"activation": "gelu"}))["run_dir"]
    said = cnet("export", run, "--onnx", "model.onnx", status=2).stderr
    assert "layer 'lstm': ONNX has no form for a recurrent cell with gelu" in said
    assert not (cnet.folder / "model.onnx").exists()
