"""--init-weights reads a state_dict. NumPy computes what PyTorch would, with channels first."""

import json

import numpy as np
import pytest
import yaml
from board import sets
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from safetensors.numpy import load_file, save_file

NORM = {"type": "BatchNormalization", "epsilon": 1e-5, "trainable": False}


def dense(name, units, **options):
    return {"type": "Dense", "name": name, "units": units, **options}


def state_dict(shapes):
    """Random tensors. A whole number in place of shapes is a batch norm of so many features."""
    random = np.random.default_rng(1)
    tensors = {}
    for name, shape in shapes.items():
        if isinstance(shape, tuple):
            tensors[name] = random.normal(0, 0.4, shape).astype("f4")
            continue
        for part in "weight", "bias", "running_mean", "running_var":
            tensors[f"{name}.{part}"] = random.uniform(0.5, 1.5, shape).astype("f4")
        tensors[f"{name}.num_batches_tracked"] = np.array(7)
    return tensors


def write_spec(cnet, x, layers, **model):
    np.save(cnet.folder / "x.npy", x)
    np.save(cnet.folder / "y.npy", np.float32(np.arange(len(x) * 3).reshape(-1, 3) % 5))
    spec = {
        "data": {"train": {"x": "x.npy", "y": "y.npy"}},
        "model": {"input_shape": list(x.shape[1:]), "layers": layers, **model},
        "init_weights": "w.safetensors",
        "loss": "mse",
        "optimizer": {"type": "SGD", "learning_rate": 0},
        "fit": {"epochs": 1},
    }
    (cnet.folder / "spec.yaml").write_text(yaml.safe_dump(spec))


def assert_predicts(cnet, tensors, x, layers, expected, **model):
    save_file(tensors, cnet.folder / "w.safetensors")
    write_spec(cnet, x, layers, **model)
    trained = cnet("train", "spec.yaml", "--json")
    assert "w.safetensors" not in trained.stderr
    cnet("predict", json.loads(trained.stdout)["run_dir"], "--x", "x.npy", "-o", "out.npy")
    np.testing.assert_allclose(np.load(cnet.folder / "out.npy"), expected, rtol=1e-4, atol=1e-4)


def samples(*shape):
    return np.random.default_rng(2).normal(size=(4, *shape)).astype("f4")


def conv2d(x, weight, groups=1):
    windows = sliding_window_view(x, weight.shape[2:], (2, 3))
    pairs = zip(np.split(windows, groups, 1), np.split(weight, groups), strict=True)
    return np.concatenate([np.einsum("nchwij,ocij->nohw", *pair) for pair in pairs], 1)


def batch_norm(x, w, name):
    scale = w[f"{name}.weight"] / np.sqrt(w[f"{name}.running_var"] + 1e-5)
    return ((x.swapaxes(1, -1) - w[f"{name}.running_mean"]) * scale + w[f"{name}.bias"]).swapaxes(
        1, -1
    )


def layer_norm(x, w, name):
    axes = tuple(range(-w[f"{name}.weight"].ndim, 0))
    x = (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)
    return x * w[f"{name}.weight"] + w[f"{name}.bias"]


def linear(x, w, name):
    return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]


def test_a_convolutional_model_with_square_kernels_and_a_flattened_image(cnet):
    w = state_dict(
        {"conv.weight": (3, 3, 3, 3), "bn": 3, "ln.weight": (3, 3, 2), "ln.bias": (3, 3, 2)}
        | {"flat_bn": 18, "fc1.weight": (21, 21), "fc1.bias": (21,)}
        | {"fc2.weight": (3, 21), "fc2.bias": (3,)}
    )
    layers = [
        {"type": "Conv2D", "name": "conv", "filters": 3, "kernel_size": 3, "use_bias": False},
        {**NORM, "name": "bn"},
        {"type": "LayerNormalization", "name": "ln", "axis": [1, 2, 3], "epsilon": 1e-5},
        "Flatten",
        {**NORM, "name": "flat_bn"},
        {"type": "GlobalAveragePooling2D", "name": "means", "from": "bn"},
        {"type": "Concatenate", "from": ["means", "flat_bn"]},
        dense("fc1", 21, activation="relu"),
        dense("fc2", 3),
    ]
    x = samples(5, 4, 3)
    image = batch_norm(conv2d(x.transpose(0, 3, 1, 2), w["conv.weight"]), w, "bn")
    flat = batch_norm(layer_norm(image, w, "ln").reshape(4, -1), w, "flat_bn")
    hidden = linear(np.concatenate([image.mean((2, 3)), flat], 1), w, "fc1")
    assert_predicts(cnet, w, x, layers, linear(np.maximum(hidden, 0), w, "fc2"))


def test_depthwise_and_grouped_convolutions(cnet):
    w = state_dict(
        {"dw.weight": (6, 1, 2, 3), "grouped.weight": (4, 3, 2, 1), "fc.weight": (3, 24)}
    )
    depthwise = {"kernel_size": [2, 3], "depth_multiplier": 2, "use_bias": False}
    grouped = {"filters": 4, "kernel_size": [2, 1], "groups": 2, "use_bias": False}
    layers = [
        {"type": "DepthwiseConv2D", "name": "dw", **depthwise},
        {"type": "Conv2D", "name": "grouped", **grouped},
        "Flatten",
        dense("fc", 3, use_bias=False),
    ]
    x = samples(5, 4, 3)
    image = conv2d(conv2d(x.transpose(0, 3, 1, 2), w["dw.weight"], 3), w["grouped.weight"], 2)
    assert_predicts(cnet, w, x, layers, image.reshape(4, -1) @ w["fc.weight"].T)


def test_a_transposed_convolution(cnet):
    w = state_dict({"up.weight": (2, 2, 2, 2), "up.bias": (2,), "fc.weight": (3, 48)})
    layers = [
        {"type": "Conv2DTranspose", "name": "up", "filters": 2, "kernel_size": 2, "strides": 2},
        "Flatten",
        dense("fc", 3, use_bias=False),
    ]
    x = samples(2, 3, 2)
    image = np.einsum("nhwc,coij->nohiwj", x, w["up.weight"]).reshape(4, 2, -1)
    flat = (image + w["up.bias"][:, None]).reshape(4, -1)
    assert_predicts(cnet, w, x, layers, flat @ w["fc.weight"].T)


def test_a_sequence_of_embeddings_is_flattened_with_its_channels_last(cnet):
    w = state_dict(
        {"embed.weight": (5, 5), "ln.weight": (5,), "ln.bias": (5,)}
        | {"fc.weight": (3, 10), "fc.bias": (3,)}
    )
    layers = [
        {"type": "Embedding", "name": "embed", "input_dim": 5, "output_dim": 5},
        {"type": "LayerNormalization", "name": "ln", "epsilon": 1e-5},
        "Flatten",
        dense("fc", 3),
    ]
    x = np.arange(8).reshape(4, 2) % 5
    flat = layer_norm(w["embed.weight"][x], w, "ln").reshape(4, -1)
    assert_predicts(cnet, w, x, layers, linear(flat, w, "fc"))


def test_a_convolved_sequence_is_flattened_with_its_channels_first(cnet):
    w = state_dict({"conv.weight": (3, 2, 2), "fc.weight": (3, 12), "fc.bias": (3,)})
    layers = [
        {"type": "Conv1D", "name": "conv", "filters": 3, "kernel_size": 2, "use_bias": False},
        "Flatten",
        dense("fc", 3),
    ]
    x = samples(5, 2)
    flat = conv2d(x.swapaxes(1, 2)[:, :, None], w["conv.weight"][:, :, None]).reshape(4, -1)
    assert_predicts(cnet, w, x, layers, linear(flat, w, "fc"))


@pytest.mark.parametrize("dtype", ["F16", "BF16"])
def test_half_precision(cnet, dtype):
    weight = np.arange(-4, 5, dtype="f4").reshape(3, 3) / 8
    halves = weight.astype("<f2") if dtype == "F16" else weight.view("<u2")[:, 1::2]
    entry = {"dtype": dtype, "shape": [3, 3], "data_offsets": [0, 18]}
    header = json.dumps({"fc.weight": entry}).encode()
    content = len(header).to_bytes(8, "little") + header + halves.tobytes()
    (cnet.folder / "w.safetensors").write_bytes(content)
    write_spec(cnet, samples(3), [dense("fc", 3, use_bias=False)])
    run = cnet.train("spec.yaml")["run_dir"]
    np.testing.assert_equal(load_file(run / "last.safetensors")["fc/kernel"], weight.T)


def test_weights_that_do_not_fit_are_missing_or_are_left_over_are_named(cnet):
    w = state_dict(
        {"body.weight": (4, 2), "body.bias": (4,), "fc.weight": (9, 4), "aux.weight": (1,)}
    )
    save_file(w, cnet.folder / "w.safetensors")
    write_spec(cnet, samples(2), [dense("body", 4), dense("fc", 3)])
    misfit = "needs fc.weight of shape [3, 4], but the file's is [9, 4]"
    assert misfit in cnet("check", "spec.yaml", status=3).stderr

    skip = sets("init_weights={path: w.safetensors, skip_mismatch: true}")
    said = cnet("check", "spec.yaml", *skip).stderr
    assert misfit in said
    assert "no place for aux.weight" in said
    assert "is frozen" not in said
    frozen = sets("model.layers.1.trainable=false")
    assert "layer 'fc', which is frozen" in cnet("check", "spec.yaml", *skip, *frozen).stderr

    write_spec(cnet, samples(2), [dense("body", 4), dense("head", 3)])
    assert "head.weight, which the file lacks" in cnet("check", "spec.yaml", status=3).stderr
    write_spec(cnet, samples(2, 2), [{"type": "LSTM", "name": "body", "units": 3}])
    assert "cannot take PyTorch's weights" in cnet("check", "spec.yaml", status=3).stderr


def test_habits_of_keras_that_would_change_the_results_are_pointed_out(cnet):
    w = state_dict({"conv.weight": (3, 2, 3, 3), "conv.bias": (3,), "bn": 3})
    save_file(w, cnet.folder / "w.safetensors")
    strided = {"filters": 3, "kernel_size": 3, "strides": 2, "padding": "same"}
    layers = [
        {"type": "Reshape", "target_shape": [4, 4, 2]},
        {"type": "Conv2D", "name": "conv", **strided},
        {"type": "BatchNormalization", "name": "bn"},
        "GlobalAveragePooling2D",
    ]
    write_spec(cnet, samples(32), layers)
    said = cnet("check", "spec.yaml").stderr
    assert "layer 'bn' has Keras's 0.001" in said
    assert "padding: same in layer 'conv'" in said
    assert "layer 'conv' reads a Reshape" in said


def test_a_block_that_holds_most_of_the_file_takes_it_under_its_own_name(cnet):
    w = state_dict({"fc1.weight": (2, 2), "fc1.bias": (2,), "fc2.weight": (3, 2), "fc2.bias": (3,)})
    blocks = {"Trunk": {"layers": [dense("fc1", 2), dense("fc2", 3)]}}
    x = samples(2)
    expected = linear(linear(x, w, "fc1"), w, "fc2")
    assert_predicts(cnet, w, x, [{"type": "Trunk", "name": "trunk"}], expected, blocks=blocks)

    write_spec(cnet, x, [dense("other.fc1", 2), dense("fc2", 3)])
    assert "other.fc1.weight, which the file lacks" in cnet("check", "spec.yaml", status=3).stderr


@pytest.fixture
def photos(cnet):
    for name in "cat", "dog", "fox":
        (cnet.folder / "photos" / name).mkdir(parents=True)
        for i in range(3):
            Image.new("L", (40, 10), 50 * i).save(cnet.folder / "photos" / name / f"{i}.png")


@pytest.mark.usefixtures("photos")
def test_init_offers_pretrained_weights_and_writes_a_spec_for_them(cnet):
    assert "cnet-fetch-data resnet18" in cnet("init", "photos").stderr
    stage = {"layer3.1.conv2.weight": np.zeros((256, 256, 3, 3), "f2")}
    save_file(stage, cnet.folder / "w.safetensors")
    (cnet.folder / "specs").mkdir()
    cnet("init", "photos", "--init-weights", "w.safetensors", "-o", "specs/photos.yaml")
    spec = yaml.safe_load((cnet.folder / "specs/photos.yaml").read_text())
    assert spec["init_weights"] == {"path": "../w.safetensors", "skip_mismatch": True}
    assert spec["model"]["input_shape"] == [64, 256, 3]
    said = cnet("check", "specs/photos.yaml").stderr
    assert "needs layer2.0.downsample.1.weight" in said
    assert "layer3.1.conv2" not in said


@pytest.mark.usefixtures("photos")
def test_init_refuses_weights_that_it_has_no_blocks_for(cnet):
    resnet34 = {
        f"layer3.{i}.conv{j}.weight": np.zeros((256, 256, 3, 3), "f2") for i, j in ((1, 2), (2, 1))
    }
    save_file(resnet34, cnet.folder / "w.safetensors")
    options = "--init-weights", "w.safetensors"
    assert "is not PyTorch's ResNet-18" in cnet("init", "photos", *options, status=3).stderr
    assert (
        "w.safetensors"
        in cnet("init", "photos", *options, "-o", "w.safetensors", "--force", status=2).stderr
    )
    np.savez(cnet.folder / "a.npz", x=np.float32(np.eye(20)), y=np.arange(20) % 2)
    assert "no class folders" in cnet("init", "a.npz", *options, status=2).stderr
