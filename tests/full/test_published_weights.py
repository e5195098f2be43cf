"""timm's published ResNets give the logits in cnet that they give in PyTorch."""

import subprocess

import numpy as np
import pytest
from PIL import Image

SPEC = """\
data: {{train: {{x: x.npy, y: y.npy}}}}
init_weights: {weights}
model:
  import: resnet
  input_shape: [224, 224, 3]
  layers:
    - ImageNetScaling
    - {{type: {block}, name: '', trainable: false}}
    - GlobalAveragePooling2D
    - {{type: Dense, name: fc, units: 1000}}
loss: {{type: SparseCategoricalCrossentropy, from_logits: true}}
optimizer: {{type: SGD, learning_rate: 0}}
fit: {{epochs: 1}}
"""


def fetch(repo, name):
    subprocess.run([repo / "scripts/fetch-data", name], check=True)
    return repo / "data" / name / "model.safetensors"


def pictures():
    """Blotches of three sizes, which excite the network as noise would not."""
    random = np.random.default_rng(0)
    coarse = [random.integers(0, 256, (side, side, 3), "u1") for side in (3, 12, 60)]
    return np.stack([Image.fromarray(each).resize((224, 224)) for each in coarse])


@pytest.mark.parametrize("block", ["ResNet18", "ResNet50"])
def test_the_logits_are_those_of_pytorch(cnet, repo, python_with, block):
    weights = fetch(repo, block.lower())
    x, theirs = cnet.folder / "x.npy", cnet.folder / "theirs.npy"
    np.save(x, pictures())
    np.save(cnet.folder / "y.npy", np.arange(3))
    peer = repo / "scripts/benchmark/peers/torch_resnet.py"
    subprocess.run([python_with("torch"), peer, weights, x, theirs], check=True)

    (cnet.folder / "spec.yaml").write_text(SPEC.format(weights=weights, block=block))
    assert str(weights) not in cnet("check", "spec.yaml").stderr
    cnet("predict", cnet.train("spec.yaml")["run_dir"], "--x", x, "-o", "ours.npy")
    np.testing.assert_allclose(np.load(cnet.folder / "ours.npy"), np.load(theirs), 0, 2e-4)


def test_three_commands_fine_tune_on_a_folder_of_photos(cnet, repo):
    random = np.random.default_rng(0)
    stripes = np.tile(np.arange(48) // 4 % 2 * 150, (48, 1))
    patterns = {"upright": stripes, "lying": stripes.T, "checked": stripes ^ stripes.T}
    for split in "train", "test":
        for name, pattern in patterns.items():
            folder = cnet.folder / "photos" / split / name
            folder.mkdir(parents=True)
            for i in range(10):
                pixels = np.roll(pattern, i, (0, 1))[..., None] + random.integers(
                    0, 100, (48, 48, 3)
                )
                Image.fromarray(pixels.astype("u1")).save(folder / f"{i}.png")
    cnet("init", "photos", "--init-weights", fetch(repo, "resnet18"), "-o", "photos.yaml")
    assert "warning" not in cnet("check", "photos.yaml").stderr
    assert cnet.json("eval", cnet.train("photos.yaml")["run_dir"])["accuracy"] == 1
