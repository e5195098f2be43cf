"""Decoding an image never loses depth, channels or orientation without a warning."""

import numpy as np
import pytest
from PIL import Image, ImageOps

ORIENTATION = 0x0112
GREY = (np.arange(24).reshape(4, 6) * 10).astype("u1")
COLOUR = np.dstack([GREY, GREY[::-1], 255 - GREY])
OPAQUE = np.full_like(GREY, 255)


def tagged(orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    return {"exif": exif}


def save(path, pixels, **options):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(pixels).save(path, **options)


def write_spec(folder, channels=1, outputs=1, loss="mse", activation="linear"):
    (folder / "spec.yaml").write_text(f"""\
data: {{train: {{x: x, y: y}}}}
model:
  input_shape: [4, 6, {channels}]
  layers:
    - {{type: Rescaling, scale: 1, name: seen}}
    - {{type: Rescaling, scale: 1/255}}
    - {{type: Conv2D, filters: {outputs}, kernel_size: 1, activation: {activation},
       kernel_initializer: zeros}}
loss: {loss}
fit: {{epochs: 2}}
""")


def write_pairs(folder, channels=1, outputs=1, suffix="png", **spec):
    """Three plain inputs in x/ and their targets in y/."""
    write_spec(folder, channels, outputs, **spec)
    for name in "abc":
        save(folder / f"x/{name}.{suffix}", GREY if channels == 1 else COLOUR)
        save(folder / f"y/{name}.{suffix}", GREY if outputs == 1 else COLOUR)


def image_warnings(process):
    return [line for line in process.stderr.splitlines() if "warning" in line and "(in " in line]


def seen(cnet, source):
    process = cnet("predict", "--x", source, "--fetch", "seen")
    rows = [line.split(",")[1:] for line in process.stdout.splitlines()[1:]]
    return np.array(rows, float), image_warnings(process)


@pytest.mark.parametrize(
    ("file", "channels", "pixels", "options", "says", "fix"),
    [
        ("x/{}.png", 1, GREY.astype("u2"), {}, "16 bits", "dtype=uint16"),
        ("x/{}.png", 1, COLOUR, {}, "turned to grey", "color_mode=grayscale"),
        ("x/{}.jpg", 1, COLOUR, {}, "turned to grey", "color_mode=grayscale"),
        ("x/{}.png", 3, np.dstack([COLOUR, GREY]), {}, "alpha", "color_mode=rgb"),
        ("x/{}.jpg", 1, GREY, tagged(3), "EXIF", "exif_orientation=apply"),
        ("x/{}.png", 1, GREY, tagged(2), "EXIF", "exif_orientation=ignore"),
        ("y/{}.png", 1, COLOUR, {}, "turned to grey", "color_mode=grayscale"),
        ("y/{}.png", 3, GREY, {}, "repeated", "color_mode=rgb"),
    ],
)
def test_a_loss_is_counted_and_told_once(cnet, file, channels, pixels, options, says, fix):
    write_pairs(cnet.folder, channels, channels, suffix=file[-3:])
    for name in "bc":
        save(cnet.folder / file.format(name), pixels, **options)
    commands = [
        ("train", "spec.yaml", "--set", "data.pipeline.stream=true"),
        ("train", "spec.yaml"),
        ("eval", "--split", "train"),
    ]
    if file.startswith("x"):
        commands.append(("predict", "--x", "x", "--quiet"))
    for command in commands:
        (warning,) = image_warnings(cnet(*command))
        for part in file.format("b"), says, "2 of 3 images", fix.split("=")[0]:
            assert part in warning
    cnet("check", "spec.yaml", "--strict", "--set", "data.pipeline.stream=true", status=1)
    assert not image_warnings(cnet("train", "spec.yaml", "--set", f"data.train.{file[0]}.{fix}"))
    assert not image_warnings(cnet("eval", "--x", "x", "--y", "y"))


@pytest.mark.parametrize(
    ("file", "channels", "pixels", "options"),
    [
        ("x/b.png", 1, np.dstack([GREY] * 3), {}),
        ("x/b.jpg", 1, np.dstack([GREY] * 3), {}),
        ("y/b.png", 1, np.dstack([GREY] * 3), {}),
        ("x/b.png", 3, np.dstack([COLOUR, OPAQUE]), {}),
        ("x/b.png", 3, GREY, {}),
        ("x/b.png", 1, GREY.astype("u2") * 257, {}),
        ("y/b.png", 1, GREY.astype("u2"), {}),
        ("x/b.jpg", 1, GREY, tagged(1)),
    ],
)
def test_a_conversion_that_loses_nothing_is_silent(cnet, file, channels, pixels, options):
    write_pairs(cnet.folder, channels, suffix=file[-3:])
    save(cnet.folder / file, pixels, **options)
    assert not image_warnings(cnet("check", "spec.yaml"))


def test_every_orientation_is_applied_as_pillow_does(cnet):
    write_pairs(cnet.folder, channels=3)
    cnet("train", "spec.yaml", "--set", "data.train.x.exif_orientation=apply")
    expected = []
    for orientation in range(1, 9):
        path = cnet.folder / f"turned/{orientation}.png"
        save(path, COLOUR if orientation < 5 else COLOUR.swapaxes(0, 1), **tagged(orientation))
        with Image.open(path) as image:
            expected.append(np.array(ImageOps.exif_transpose(image)).ravel())
    pixels, warnings = seen(cnet, "turned")
    np.testing.assert_array_equal(pixels, expected)
    assert not warnings
    refused = cnet("predict", "--x", "{path: turned, exif_orientation: ignore}", status=3)
    assert "on its side" in refused.stderr


def test_masks_give_their_classes(cnet):
    """A model whose weights are zero predicts class 0, so its accuracy is that class's share."""
    mask = (GREY >= 60).astype("u1")

    def accuracy(*more):
        options = ["metrics=accuracy", "optimizer.learning_rate=1e-30", "fit.epochs=1", *more]
        result = cnet.train("spec.yaml", *(word for item in options for word in ("--set", item)))
        return result["history"]["accuracy"][0]

    write_pairs(cnet.folder, loss="binary_crossentropy", activation="sigmoid")
    for name in "abc":
        image = Image.fromarray(mask)
        image.putpalette([0, 0, 0, 128, 0, 0])
        image.save(cnet.folder / f"y/{name}.png")
    assert accuracy() == 0.25

    write_spec(cnet.folder, outputs=2, loss="sparse_categorical_crossentropy", activation="softmax")
    for name in "abc":
        save(cnet.folder / f"y/{name}.png", mask * 255)
    assert "set scale: 1/255" in cnet("train", "spec.yaml", status=3).stderr
    assert accuracy("data.train.y.scale=1/255") == 0.25
    save(cnet.folder / "y/a.png", np.dstack([mask * 128, mask * 0, mask * 0]))
    assert "colours turned to grey" in cnet("train", "spec.yaml", status=3).stderr
