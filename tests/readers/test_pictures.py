"""Outputs that are images: their strips and their PNGs, as Pillow and TensorBoard read them."""

import base64
import csv
import html
import io
import json
import re
import shutil

import numpy as np
import pytest
from board import picture, series, sets, steps
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

HEIGHT, WIDTH, COUNT = 6, 8, 8
ZOOM = 192 // WIDTH
GREY = np.random.default_rng(0).integers(0, 256, (COUNT, HEIGHT, WIDTH)).astype("u1")
CLASSES = GREY // 86
PALETTE = [0, 0, 0, 200, 0, 0, 0, 0, 200]
SAME = "{type: Rescaling, scale: 1}"
HALF = "{type: Rescaling, scale: 0.5}"
# Its kernel is 1 and stays so, which gives training a weight and changes no value.
WEIGHT = "{type: Conv2D, filters: 1, kernel_size: 1, kernel_initializer: ones, use_bias: false}"


def save(folder, images, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for i, pixels in enumerate(images):
        image = Image.fromarray(pixels)
        if "palette" in options:
            image.putpalette(options["palette"])
        image.save(folder / f"s{i}.png")


def train(cnet, layers, *arguments, x="x", y="y", loss="mse", rate=0, epochs=1):
    save(cnet.folder / "x", GREY)
    (cnet.folder / "spec.yaml").write_text(f"""\
data: {{train: {{x: {x}, y: {y}}}}}
model: {{input_shape: [{HEIGHT}, {WIDTH}, 1], layers: [{WEIGHT}, {layers}]}}
loss: {loss}
optimizer: {{type: SGD, learning_rate: {rate}}}
fit: {{epochs: {epochs}, batch_size: 4}}
""")
    return cnet.train("spec.yaml", *arguments)["run_dir"]


def read(folder, names=None):
    names = names or [f"s{i}.png" for i in range(COUNT)]
    assert sorted(str(path.relative_to(folder)) for path in folder.rglob("*.*")) == sorted(names)
    return np.array([np.array(Image.open(folder / name)) for name in names])


def outputs(cnet):
    cnet("predict", "--x", "x", "-o", "raw.npy")
    return np.load(cnet.folder / "raw.npy")


def tiles(strip, zoom=ZOOM):
    """The input, the target and the prediction of a strip, one pixel for each of the target's."""
    return [strip[: HEIGHT * ZOOM : zoom, left : left + 192 : zoom] for left in (0, 198, 396)]


def strips_of(page):
    found = re.findall(r"base64,([^']*)'", page.read_text())
    return [np.array(Image.open(io.BytesIO(base64.b64decode(text)))) for text in found]


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_target_and_prediction_share_a_scale_wherever_they_are_shown(cnet):
    run = train(cnet, HALF, y="x", epochs=2)
    cnet("eval", "--split", "train", "--report", "out")
    points = series(run / "train")["predictions/rescaling"]
    assert steps(points) == [0, 1]
    for strip in (
        picture(points[-1][1])[38:, 12:],
        np.array(Image.open(cnet.folder / "out/strips.png"))[38:, 12:],
        strips_of(run / "report.html")[0],
        strips_of(cnet.folder / "out/evaluation.html")[0],
    ):
        shown, target, predicted = (tile[..., 0] for tile in tiles(strip))
        assert np.array_equal(shown, GREY[0])
        assert np.array_equal(target, GREY[0])
        assert np.abs(predicted - GREY[0] / 2).max() <= 0.5
    worst = np.argmax((GREY.astype(float) ** 2).sum((1, 2)))
    assert np.array_equal(tiles(strips_of(run / "report.html")[6])[1][..., 0], GREY[worst])
    assert f"<b>x/s{worst}.png</b>" in (run / "report.html").read_text().split("Worst pred")[1]
    assert rows_of(cnet.folder / "out/worst_rows.csv")[0]["file"].endswith(f"x/s{worst}.png")


def test_a_smaller_input_is_drawn_at_the_height_of_its_target(cnet):
    large = GREY.repeat(2, 1).repeat(2, 2)
    save(cnet.folder / "y", large)
    run = train(cnet, "UpSampling2D")
    for tile in tiles(strips_of(run / "report.html")[1], ZOOM // 2):
        assert np.array_equal(tile[..., 0], large[1])
    cnet("predict", "--x", "x", "-o", "out/")
    assert np.array_equal(read(cnet.folder / "out"), large)


def test_a_long_run_draws_some_epochs_and_its_last_and_trains_as_if_it_drew_none(cnet):
    save(cnet.folder / "y", GREY // 2)
    drawn = train(cnet, SAME, "--set", "data.pipeline.stream=true", rate=1e-6, epochs=43)
    epochs = [step + 1 for step in steps(series(drawn / "train")["predictions/rescaling"])]
    assert epochs == sorted({1, 2, 4, 8, 16, 32, 43, *range(3, 43, 3)})
    # With another total, other epochs are drawn.
    other = cnet.train("spec.yaml", *sets("data.pipeline.stream=true", "fit.epochs=11"))["run_dir"]
    cnet.train("--resume", other, "--epochs", 43)
    first, second = (load_file(run / "last.safetensors")["conv2d/kernel"] for run in (drawn, other))
    assert first == second != 1


@pytest.mark.parametrize("stream", ["false", "true"])
def test_sixteen_bit_targets_give_sixteen_bits_in_their_units(cnet, stream):
    depth = GREY.astype("u2") * 200 + 1000
    save(cnet.folder / "y", depth)
    y = "{path: y, scale: 1/200, offset: -5}"
    train(cnet, SAME, "--set", f"data.pipeline.stream={stream}", y=y)
    result = cnet.json("predict", "--x", "x", "-o", "out/")
    assert np.array_equal(read(cnet.folder / "out"), depth)
    assert result["images"] == {"rescaling": {"bits": 16, "scale": 0.005, "offset": -5}}


def test_a_checkpoint_without_the_depth_finds_it_in_the_files_or_in_the_scale(cnet):
    save(cnet.folder / "y", GREY.astype("u2") * 200)
    path = train(cnet, "{type: Rescaling, scale: 200}") / "best.safetensors"
    with safe_open(path, "np") as file:
        metadata = {key: file.metadata()[key] for key in ("spec", "decoding")}
    decoding = json.loads(metadata["decoding"])
    target = decoding["targets"]["rescaling"]
    del target["pixels"]

    def bits():
        save_file(
            load_file(path),
            cnet.folder / "old.safetensors",
            metadata | {"decoding": json.dumps(decoding)},
        )
        return cnet.json("predict", "old.safetensors", "--x", "x", "-o", "out/")["images"][
            "rescaling"
        ]["bits"]

    assert bits() == 16
    assert np.array_equal(read(cnet.folder / "out"), read(cnet.folder / "y"))
    shutil.rmtree(cnet.folder / "y")
    assert bits() == 8
    target["scale"] = 0.001
    assert bits() == 16


def test_colours_are_transposed_back_and_cut_to_their_range(cnet):
    save(cnet.folder / "y", np.zeros((COUNT, WIDTH, HEIGHT, 3), "u1"))
    train(
        cnet,
        "{type: Conv2D, filters: 3, kernel_size: 3, padding: same}",
        y="{path: y, transpose: true}",
    )
    cnet("predict", "--x", "x", "-o", "out/")
    raw = outputs(cnet).transpose(0, 2, 1, 3)
    assert raw.min() < -1
    assert np.abs(read(cnet.folder / "out") - raw.clip(0, 255)).max() <= 0.5


@pytest.mark.parametrize("bilevel", [False, True])
def test_a_mask_is_written_as_its_targets_were(cnet, bilevel):
    mask = GREY > 100
    save(cnet.folder / "y", mask if bilevel else mask.astype("u1") * 255)
    loss = "{type: BinaryCrossentropy, from_logits: true}"
    train(
        cnet,
        "{type: Rescaling, scale: 0.1, offset: -12.05}",
        y="{path: y, scale: 1/255}",
        loss=loss,
    )
    cnet("predict", "--x", "x", "-o", "soft/")
    cnet("predict", "--x", "x", "-o", "hard/", "--threshold", 0.12)
    assert np.array_equal(read(cnet.folder / "hard"), read(cnet.folder / "y"))
    probability = 1 / (1 + np.exp(-outputs(cnet)[..., 0]))
    expected = probability > 0.5 if bilevel else 255 * probability
    assert np.abs(read(cnet.folder / "soft").astype(float) - expected).max() < 0.501
    scores = cnet.json("eval", "--split", "train", "--report", "out")["assessment"]["rescaling"]
    assert scores["model"]["pixel_accuracy"] == pytest.approx(np.mean((GREY > 120) == mask))


@pytest.mark.parametrize("options", [{}, {"palette": PALETTE}])
def test_class_maps_keep_their_indices(cnet, options):
    save(cnet.folder / "y", CLASSES, **options)
    layers = "{type: Rescaling, scale: 1/64, offset: -2}, "
    layers += (
        "{type: Conv2D, name: map, filters: 3, kernel_size: 3, padding: same, activation: softmax}"
    )
    run = train(cnet, layers, loss="sparse_categorical_crossentropy")
    cnet("predict", "--x", "x", "-o", "out/")
    said = outputs(cnet).argmax(-1)
    assert set(said.flat) == {0, 1, 2}
    assert np.array_equal(read(cnet.folder / "out"), said)
    palette = Image.open(cnet.folder / "out/s0.png").getpalette()
    assert (palette and palette[:9]) == options.get("palette")

    scores = cnet.json("eval", "--split", "train", "--report", "report")["assessment"]["map"]
    pairs = [(said == i, i == CLASSES) for i in range(3)]
    iou = np.mean([(a & b).sum() / (a | b).sum() for a, b in pairs])
    assert scores["kind"] == "pixels"
    assert scores["model"] == pytest.approx(
        {"pixel_accuracy": np.mean(said == CLASSES), "mean_iou": iou}
    )
    _, target, predicted = tiles(strips_of(run / "report.html")[0])
    assert np.array_equal((target == predicted).all(-1), said[0] == CLASSES[0])


@pytest.mark.parametrize("side", [4, 12])
def test_a_target_is_cropped_as_it_is_for_the_loss(cnet, side):
    crop = f"{{type: RandomCrop, name: crop, height: {side}, width: {side}, targets: [same]}}"
    run = train(cnet, f"{crop}, {{type: Rescaling, name: same, scale: 1}}", y="x")
    strip = strips_of(run / "report.html")[0]
    assert np.array_equal(strip[:, 262:454], strip[:, 460:])
    assert strip[:, 460:].std() > 10


def test_a_large_image_is_scored_and_thinned(cnet):
    large = GREY.repeat(40, 1).repeat(40, 2)
    np.save(cnet.folder / "y.npy", large)
    train(cnet, f"{HALF}, {{type: UpSampling2D, name: large, size: 40}}", y="y.npy")
    scores = cnet.json("eval", "--split", "train", "--report", "out")["assessment"]["large"]
    assert scores["model"]["rmse"] == pytest.approx(np.sqrt(np.mean((GREY / 2) ** 2)))
    assert scores["trivial"]["rmse"] == pytest.approx(GREY.std())
    assert strips_of(cnet.folder / "out/evaluation.html")[0].shape[0] == 120


def test_several_outputs_get_folders_and_floats_get_their_range(cnet):
    np.save(cnet.folder / "x.npy", GREY)
    np.save(cnet.folder / "depth.npy", GREY.astype("f4") / 10 + 2)
    np.save(cnet.folder / "flow.npy", np.stack([GREY, GREY], -1))
    np.save(cnet.folder / "size.npy", np.zeros(COUNT))
    layers = """{type: Rescaling, name: depth, scale: 0.1, offset: 2},
      {type: Concatenate, name: flow, from: [conv2d, conv2d]},
      {type: GlobalAveragePooling2D, name: size, from: conv2d}"""
    y = "{depth: depth.npy, flow: flow.npy, size: size.npy}"
    run = train(cnet, layers, "--set", "model.outputs=[depth, flow, size]", x="x.npy", y=y)
    assert {"predictions/depth", "predictions/flow"} <= set(series(run / "train"))
    notes = cnet("predict", "--x", "x.npy", "-o", "out/").stderr
    assert "from 2 (black) to 27.5 (white)" in notes
    assert "'size' is no output that is an image" in notes
    names = [f"{i:06}.png" for i in range(COUNT)]
    assert np.array_equal(read(cnet.folder / "out/depth", names), GREY.astype(int) * 257)
    assert np.array_equal(read(cnet.folder / "out/flow/channel-1", names), GREY)
    assert (
        "there is none"
        in cnet("predict", "--x", "x.npy", "--fetch", "size", "-o", "out", status=5).stderr
    )


def test_a_flat_output_takes_the_shape_of_its_images(cnet):
    train(cnet, "Flatten", y="x")
    cnet("predict", "--x", "x", "-o", "out/")
    assert np.array_equal(read(cnet.folder / "out"), GREY)


def test_names_neither_collide_nor_leave_the_folder(cnet):
    train(cnet, SAME, y="x")
    save(cnet.folder / "new/a", GREY[:2])
    save(cnet.folder / "new/b", GREY[2:3])
    Image.fromarray(GREY[3]).save(cnet.folder / "new/a/s0.1.png")
    Image.fromarray(GREY[4]).save(cnet.folder / "new/a/s0.jpg", "PNG")
    listed = ["a/s0.png", "a/s0.jpg", "a/s0.1.png", "b/s0.png", "../x/s5.png", "a/s0.png"]
    (cnet.folder / "new/list.csv").write_text("\n".join(["image", *listed]))
    cnet("predict", "--x", "{path: new/list.csv, columns: image}", "-o", "deep/out/")
    names = ["a/s0.png", "a/s0.2.png", "a/s0.1.png", "b/s0.png", "x/s5.png", "a/s0.3.png"]
    written = read(cnet.folder / "deep", [f"out/{name}" for name in names])
    assert np.array_equal(written, GREY[[0, 4, 3, 2, 5, 0]])

    (cnet.folder / "linked").mkdir()
    (cnet.folder / "elsewhere").mkdir()
    (cnet.folder / "linked/b").symlink_to("../elsewhere")
    assert "is a link" in cnet("predict", "--x", "new", "-o", "linked", status=2).stderr
    assert not [*(cnet.folder / "elsewhere").iterdir(), *(cnet.folder / "linked").glob("a")]


def test_inputs_and_targets_stay_and_a_bare_name_is_still_a_csv(cnet):
    save(cnet.folder / "y", GREY)
    train(cnet, HALF)
    for folder in "x", "y":
        assert "stays as it is" in cnet("predict", "--x", "x", "-o", folder, status=2).stderr
        assert np.array_equal(read(cnet.folder / folder), GREY)
    assert "with a slash" in cnet("predict", "--x", "x", "-o", "bare").stderr
    assert len(rows_of(cnet.folder / "bare")) == COUNT
    cnet("predict", "--x", "x", "-o", "out/", "--loss", status=2)


@pytest.mark.parametrize("stream", ["false", "true"])
def test_mistakes_name_their_files(cnet, stream):
    name = "<é&>.png"
    Image.fromarray(GREY[0]).save(cnet.folder / name)
    (cnet.folder / "t.csv").write_text(f"image,label\nx/s0.png,0\n{name},1\nx/s2.png,0\n")
    layers = "Flatten, {type: Dense, units: 2, activation: softmax, kernel_initializer: zeros}"
    run = train(
        cnet,
        layers,
        *sets(f"data.pipeline.stream={stream}", "logs.collections={all: {log: [worst_mistakes]}}"),
        x="{path: t.csv, columns: image}",
        y="{path: t.csv, columns: label}",
        loss="sparse_categorical_crossentropy",
    )
    assert f"{name}</small>" in html.unescape((run / "report.html").read_text())
    assert name not in (run / "report.html").read_text()
    ((_, listed),) = series(run / "train")["worst_mistakes_files"]
    assert f"{name}: true 1, said 0" in listed.item().decode()
    cnet("eval", "--split", "train", "--report", "out")
    for table in "worst_mistakes.csv", "worst_rows.csv":
        assert rows_of(cnet.folder / "out" / table)[0]["file"].endswith(name)
