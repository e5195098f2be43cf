"""Real TensorBoard, with each of its loaders, shows every tab filled for a run that was resumed."""

import shutil
from urllib.parse import urlencode

import numpy as np
import pytest
from board import EVERYTHING, sets, write_digits
from browser import chromium, eventually, fetch, tensorboard


@pytest.fixture(scope="module")
def run(cnet_in, tmp_path_factory, write_idx):
    """Its events had got an epoch ahead of its checkpoint, as after a kill."""
    cnet = cnet_in(tmp_path_factory.mktemp("browser"))
    write_digits(cnet.folder, write_idx)
    options = sets(f"logs.collections={EVERYTHING}")
    path = cnet.train("digits.yaml", "--epochs", 2, *options)["run_dir"]
    shutil.copy(path / "last.safetensors", cnet.folder / "second")
    cnet.train("--resume", path, "--epochs", 3)
    shutil.copy(cnet.folder / "second", path / "last.safetensors")
    return cnet.train("--resume", path, "--epochs", 5)


@pytest.fixture(scope="module", params=["true", "false"])
def board(request, run):
    """The server's address once it has read the run, and the --load_fast that it has."""
    with tensorboard(run["run_dir"].parent, request.param) as url:
        eventually(lambda: len(fetch(f"{url}/data/plugin/scalars/tags")) >= 3, "the runs")
        eventually(lambda: curve(url, run, "validation", "epoch_loss")[-1][1] == 4, "the epochs")
        yield url, request.param


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def curve(url, run, folder, tag):
    query = urlencode({"run": f"{run['run_dir'].name}/{folder}", "tag": tag})
    return fetch(f"{url}/data/plugin/scalars/scalars?{query}")


def test_no_step_is_repeated_or_missing(board, run):
    for folder, name in ("train", "loss"), ("validation", "val_loss"):
        points = [point[1:] for point in curve(board[0], run, folder, "epoch_loss")]
        assert points == [[i, np.float32(value)] for i, value in enumerate(run["history"][name])]
    batches = curve(board[0], run, "per_batch", "batch_loss")
    assert [point[1] for point in batches] == list(range(2, 36, 2))


@pytest.mark.parametrize(
    ("tab", "selector", "text", "least"),
    [
        ("scalars", ".line-plot path", "", 2),
        ("histograms", "g.histogram path", "", 5),
        ("images", "#main-image-container img[src*=individualImage]", "", 2),
        ("text", "pre", "clipnorm: 0.9", 1),
        ("pr_curves", ".line-plot path", "", 2),
        ("hparams", "vaadin-grid-cell-content", "digits", 1),
        ("graphs", "g.node", "dense", 2),
    ],
)
def test_tab(browser, board, tab, selector, text, least):
    browser.open(f"{board[0]}/#{tab}")
    try:
        browser.expect(selector, text, least)
    finally:
        browser.photograph(f"{tab}-{board[1]}")


def test_the_profile_colours_the_graph(browser, board):
    browser.open(f"{board[0]}/#graphs")
    browser.expect("g.node", "dense", 2)
    browser.on("paper-dropdown-menu", "step_6", "found.at(-1).open()")
    browser.click("paper-item", "step_6")
    try:
        browser.click("paper-radio-button:not([disabled])", "Compute time")
        browser.expect("#linearGradient, .color-text")
    finally:
        browser.photograph(f"profile-{board[1]}")
