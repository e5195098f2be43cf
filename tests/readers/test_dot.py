"""Graphviz lays out what `cnet graph --dot` writes."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

SVG = "{http://www.w3.org/2000/svg}"
NAMES = [
    'a "b", c',
    "<b>x</b>",
    "=1+1",
    "../up",
    "end\\",
    "\\N\\l",
    "&lt;",
    '"]; x -> y; //',
    "é層",
]


def draw(dot):
    """The lines of text in each box, the edges as (tail, head), and the title."""
    done = subprocess.run(["dot", "-Tsvg"], input=dot.encode(), capture_output=True, check=True)
    assert not done.stderr
    graph = ElementTree.fromstring(done.stdout).find(f"{SVG}g")
    boxes, edges = {}, set()
    for group in graph.iter(f"{SVG}g"):
        name = group.findtext(f"{SVG}title")
        if group.get("class") == "node":
            boxes[name] = [text.text for text in group.iter(f"{SVG}text")]
        elif group.get("class") == "edge":
            edges.add(tuple(name.split("->")))
    return boxes, edges, graph.findtext(f"{SVG}text")


def test_a_box_for_each_layer_and_an_arrow_for_each_input(cnet, repo):
    spec = repo / "specs/mnist-mlp.yaml"
    layers = cnet.json("graph", spec)["layers"]
    boxes, edges, title = draw(cnet("graph", spec, "--dot").stdout)
    assert title == "mnist-mlp"
    assert len(boxes) == len(layers) == 9
    assert {lines[0]: lines[2] for lines in boxes.values()} == {
        layer["name"]: str(layer["shape"]) for layer in layers
    }
    assert {(boxes[tail][0], boxes[head][0]) for tail, head in edges} == {
        (source, layer["name"]) for layer in layers for source in layer["from"]
    }


def test_a_block_is_one_box_unless_it_is_opened(cnet, repo):
    spec = repo / "specs/resnet20.yaml"

    def picture(*options):
        boxes, edges, _ = draw(cnet("graph", spec, "--dot", *options).stdout)
        named = {(boxes[tail][0], boxes[head][0]) for tail, head in edges}
        return {lines[0]: lines[1:] for lines in boxes.values()}, named

    boxes, edges = picture()
    assert boxes["layer1"] == ["3 x BasicBlock, 24 layers", "[32, 32, 16]", "14,208 parameters"]
    assert {edge for edge in edges if "layer2" in edge} == {
        ("layer1", "layer2"),
        ("layer2", "layer3"),
    }
    assert ("layer1.2", "layer2.0") in picture("--depth", 1)[1]
    boxes, _ = picture("--expand")
    assert len(boxes) == len(cnet.json("graph", spec)["layers"])
    assert boxes["layer2.0.conv1"][0] == "Conv2D 3x3, stride 2"
    assert "Conv2D 1x1, stride 2" in cnet("graph", spec).stdout


@pytest.mark.parametrize("fuse", ["0", "1"])
def test_every_op_of_a_step_is_drawn(cnet, repo, fuse):
    result = cnet.json(
        "graph", repo / "specs/mnist-mlp.yaml", "--dot", "--ops", env={"CNET_FUSE": fuse}
    )
    boxes, edges, _ = draw(result["dot"])
    assert len(boxes) == len(result["ops"])
    assert {lines[-1].split(",")[0] for lines in boxes.values()} == {
        "forward",
        "backward",
        "update",
    }
    assert len(edges) >= len(boxes) - 1


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("view", [[], ["--ops"]])
def test_names_stay_text(cnet, tiny_spec, name, view):
    plain = draw(cnet("graph", tiny_spec, "--dot", *view).stdout)
    quoted = json.dumps(name)
    names = ["--set", f"name={quoted}", "--set", f"model.layers.2.name={quoted}"]
    boxes, edges, title = draw(cnet("graph", tiny_spec, "--dot", *view, *names).stdout)
    assert title == name
    assert any(name in lines for lines in boxes.values())
    assert (boxes.keys(), edges) == (plain[0].keys(), plain[1])
