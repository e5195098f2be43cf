"""cnet export, judged by onnx.checker and ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import yaml
from safetensors.numpy import load_file

CASES = sorted((Path(__file__).resolve().parents[1] / "keras/cases").iterdir())
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_idx(path):
    raw = path.read_bytes()
    shape = np.frombuffer(raw, ">u4", raw[3], 4)
    return np.frombuffer(raw, IDX_TYPES[raw[2]], offset=4 + 4 * raw[3]).reshape(shape).astype("f4")


def export(cnet, run):
    """The checked model, and a session that runs it."""
    cnet("export", run, "--onnx", "model.onnx")
    path = cnet.folder / "model.onnx"
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnx.load(path), onnxruntime.InferenceSession(path, options)


def expect_agreement(cnet, run, session, files):
    """`files` holds the IDX file of each input, by name."""
    sources = [f"{name}={path}" if len(files) > 1 else path for name, path in files.items()]
    cnet("predict", run, "-o", "out.safetensors", *(word for x in sources for word in ("--x", x)))
    expected = load_file(cnet.folder / "out.safetensors")
    names = [output.name for output in session.get_outputs()]
    assert sorted(names) == sorted(expected)
    for rows in slice(None), slice(1), slice(2, 5):
        feeds = {
            port.name: read_idx(files[port.name]).reshape(-1, *port.shape[1:])[rows]
            for port in session.get_inputs()
        }
        for name, got in zip(names, session.run(None, feeds), strict=True):
            np.testing.assert_allclose(got, expected[name][rows], rtol=1e-5, atol=1e-5, strict=True)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_runtime_agrees_with_predict(cnet, case):
    run = cnet.train(case / "spec.yaml", "--threads", 1)["run_dir"]
    _, session = export(cnet, run)
    x = yaml.safe_load((case / "spec.yaml").read_text())["data"]["train"]["x"]
    files = x if isinstance(x, dict) else {session.get_inputs()[0].name: x}
    expect_agreement(cnet, run, session, {name: case / file for name, file in files.items()})


def test_shared_weights_are_exported_once(cnet, repo):
    run = cnet.train(repo / "tests/keras/cases/shared-siamese/spec.yaml", "--epochs", 1)["run_dir"]
    model, _ = export(cnet, run)
    floats = [t for t in model.graph.initializer if t.data_type == onnx.TensorProto.FLOAT]
    assert sum(np.prod(t.dims) for t in floats if t.dims) == cnet.json("graph", run)["parameters"]


def test_standardized_targets_are_exported_in_their_own_units(cnet, write_idx):
    random = np.random.default_rng(0)
    means, deviations = np.array([5000, -300]), np.array([100, 2])
    targets = (random.normal(size=(8, 4, 4, 2)) * deviations + means).astype("f4")
    write_idx(cnet.folder / "x.idx", random.normal(size=(8, 4, 4, 3)).astype("f4"))
    write_idx(cnet.folder / "y.idx", targets)
    spec = {
        "data": {"train": {"x": "x.idx", "y": {"path": "y.idx", "standardize": True}}},
        "model": {
            "inputs": {"x": [4, 4, 3]},
            "layers": [{"type": "Conv2D", "filters": 2, "kernel_size": 1}],
        },
        "loss": "mse",
    }
    (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    run = cnet.train("spec.yaml")["run_dir"]
    _, session = export(cnet, run)
    expect_agreement(cnet, run, session, {"x": cnet.folder / "x.idx"})
    (of_zeros,) = session.run(None, {"x": np.zeros((1, 4, 4, 3), "f4")})
    np.testing.assert_allclose(of_zeros[0, 0, 0], targets.mean((0, 1, 2)), rtol=1e-4)


@pytest.fixture
def train_on_images(cnet, write_idx):
    """Trains these layers, whose output is three numbers, and returns the run and its inputs."""

    def train(layers, input_name="x"):
        random = np.random.default_rng(0)
        write_idx(cnet.folder / "x.idx", random.normal(size=(8, 12, 10, 2)).astype("f4"))
        write_idx(cnet.folder / "y.idx", random.normal(size=(8, 3)).astype("f4"))
        spec = {
            "data": {"train": {"x": "x.idx", "y": "y.idx"}},
            "model": {"inputs": {input_name: [12, 10, 2]}, "layers": layers},
            "loss": "mse",
        }
        (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec))
        return cnet.train("spec.yaml")["run_dir"], {input_name: cnet.folder / "x.idx"}

    return train


def test_a_chain_of_image_layers_is_transposed_only_at_its_ends(cnet, train_on_images):
    convolution = {"type": "Conv2D", "filters": 4, "kernel_size": 3, "padding": "same"}
    run, files = train_on_images(
        [
            convolution | {"activation": "gelu"},
            "BatchNormalization",
            {"type": "LeakyReLU", "name": "skip"},
            "MaxPooling2D",
            {"type": "Dropout", "rate": 0.5},
            {"type": "UpSampling2D", "name": "up"},
            {"type": "Add", "name": "sum", "from": ["skip", "up"]},
            {"type": "Concatenate", "from": ["sum", "x"]},
            {"type": "RandomCrop", "height": 7, "width": 3},
            convolution,
            "Flatten",
            {"type": "Dense", "units": 3},
        ]
    )
    model, session = export(cnet, run)
    assert [node.op_type for node in model.graph.node].count("Transpose") == 2
    expect_agreement(cnet, run, session, files)


@pytest.mark.parametrize(
    ("first", "last"),
    [
        ('a "b" <c>, \\d', "../é 字\n=1"),
        ("batch", "batch:0"),
        # What the first two values would otherwise be called.
        ("flatten/constant:0", "flatten/Reshape:2"),
    ],
)
def test_any_name_stays_itself(cnet, train_on_images, first, last):
    run, files = train_on_images(["Flatten", {"type": "Dense", "units": 3, "name": last}], first)
    _, session = export(cnet, run)
    assert [(x.name, x.shape) for x in session.get_inputs()] == [(first, ["batch", 12, 10, 2])]
    assert [(y.name, y.shape) for y in session.get_outputs()] == [(last, ["batch", 3])]
    expect_agreement(cnet, run, session, files)


def test_what_reaches_no_output_is_left_out(cnet, train_on_images):
    run, _ = train_on_images(
        [
            {"type": "Conv2D", "filters": 1, "kernel_size": 1},
            {"type": "Flatten", "from": "x"},
            {"type": "Dense", "units": 3},
        ]
    )
    model, _ = export(cnet, run)
    assert [node.op_type for node in model.graph.node] == ["Reshape", "MatMul", "Add", "Identity"]


def test_json_describes_the_file(cnet, tiny_spec):
    cnet.train(tiny_spec)
    result = cnet.json("export", "--onnx", "tiny.onnx")
    assert result["onnx"] == "tiny.onnx"
    assert (result["inputs"], result["outputs"]) == (
        {"input": [None, 4, 4]},
        {"dense_1": [None, 3]},
    )


def test_bad_destinations_are_refused_and_nothing_is_lost(cnet, tiny_spec):
    checkpoint = cnet.train(tiny_spec)["run_dir"] / "last.safetensors"
    before = checkpoint.read_bytes()
    assert "--onnx model.onnx" in cnet("export", status=2).stderr
    assert "checkpoint" in cnet("export", "--onnx", checkpoint, status=2).stderr
    assert "missing/m.onnx" in cnet("export", "--onnx", "missing/m.onnx", status=5).stderr
    assert checkpoint.read_bytes() == before
