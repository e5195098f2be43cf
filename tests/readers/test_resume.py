"""However a run is broken off, it ends on the bits, history and curves of an unbroken one."""

import json
import random
import signal
import subprocess
import time

import numpy as np
import pytest
from board import series, sets, write_digits
from safetensors import safe_open
from safetensors.numpy import load_file

ENDLESS = 1_000_000
NORM = "{type: BatchNormalization, renorm: true}"
OPTIONS = sets(
    f"model.layers=[Flatten, {NORM}, {{type: Dense, units: 200, activation: relu, "
    f"kernel_regularizer: {{l2: 0.01}}}}, {NORM}, {{type: Dense, units: 3, activation: softmax}}]",
    "optimizer.clipnorm=2",
    """callbacks=[{type: ReduceLROnPlateau, patience: 3, cooldown: 1, factor: 0.9, min_delta: 9},
                  {type: EarlyStopping, patience: 1000000, restore_best_weights: true}]""",
    """logs.collections={often: {every: 37 batches, log: [loss, gradient_norm, clipped]},
                         seldom: {every: 2 epochs, log: [weights, clipped]}}""",
)


def wait_for(condition, process):
    deadline = time.monotonic() + 60
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.0001)


def state_of(run):
    with safe_open(run / "last.safetensors", "np") as file:
        return json.loads(file.metadata()["state"])


class Broken:
    """A run that has no end in sight until `finish` gives it one."""

    def __init__(self, cnet, *options):
        self.cnet, self.options, self.path, self.process = cnet, options, None, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    def start(self, threads=1):
        """Returns once this sitting has written its spec and opened its events."""
        logs = self.cnet.folder / "broken"
        before = len(list(logs.glob("*/often/*")))
        fresh = ["digits.yaml", *self.options, "--log-dir", logs, "--epochs", ENDLESS]
        words = ["train", "--quiet", "--threads", threads]
        words += ["--resume", self.path] if self.path else fresh
        self.process = subprocess.Popen(
            [self.cnet.binary, *map(str, words)],
            cwd=self.cnet.folder,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.until(lambda: len(list(logs.glob("*/often/*"))) > before)
        [self.path] = logs.iterdir()
        self.until((self.path / "spec.yaml").exists)

    def until(self, condition):
        wait_for(condition, self.process)

    def stop(self, number):
        self.process.send_signal(number)
        self.said = self.process.communicate(timeout=60)[1] if self.process.stderr else ""
        self.process.stderr = None
        return self.process.returncode

    def finish_and_compare(self, threads=1):
        saved = (self.path / "last.safetensors").exists()
        epochs = (state_of(self.path)["epoch"] if saved else 0) + 6
        resumed = self.cnet.train("--resume", self.path, "--epochs", epochs, "--threads", 1)
        whole = self.cnet.train(
            "digits.yaml", *self.options, "--epochs", epochs, "--threads", threads
        )
        assert_same(resumed, whole)


def assert_same(resumed, whole):
    a, b = resumed["run_dir"], whole["run_dir"]
    for name in "last.safetensors", "best.safetensors":
        np.testing.assert_equal(load_file(a / name), load_file(b / name))
    assert resumed["history"] | {"seconds": 0} == whole["history"] | {"seconds": 0}
    rows = [(run / "history.csv").read_text().splitlines() for run in (a, b)]
    assert [row.rpartition(",")[0] for row in rows[0]] == [r.rpartition(",")[0] for r in rows[1]]
    for folder in "train", "validation", "often":
        ours, theirs = series(a / folder), series(b / folder)
        assert ours.keys() == theirs.keys()
        # A graph lists the options that the spec spells out, and a run's own spec has them all.
        for tag in theirs.keys() - {"__run_graph__"}:
            np.testing.assert_equal(ours[tag], theirs[tag], tag)
    assert len(series(a)["spec"]) == len(series(a)["_hparams_/session_start_info"]) == 1
    assert (a / "report.html").exists()


@pytest.fixture(autouse=True)
def digits(tmp_path, write_idx):
    write_digits(tmp_path, write_idx, rows=3000)


def test_twenty_kills(cnet):
    moments, torn = random.Random(3), 0
    with Broken(cnet, *OPTIONS) as run:
        for kill in range(20):
            run.start()
            partial = run.path / f"last.safetensors.{run.process.pid}.partial"
            time.sleep(moments.uniform(0, 0.05))
            if kill % 2:
                run.until(partial.exists)
            assert run.stop(signal.SIGKILL) == -signal.SIGKILL
            torn += partial.exists()
        assert torn, "no kill came while a checkpoint was being written"
        run.finish_and_compare()
        assert not list(run.path.rglob("*.partial"))


def test_a_long_run_keeps_its_best_weights_through_a_kill(cnet):
    """Past 32 epochs, the checkpoint leaves the history to history.csv."""
    with Broken(cnet, *OPTIONS) as run:
        run.start()
        run.until((run.path / "last.safetensors").exists)
        run.until(lambda: state_of(run.path)["epoch"] > 40)
        assert run.stop(signal.SIGKILL) == -signal.SIGKILL
        run.finish_and_compare()


def test_a_long_run_whose_record_has_no_kept_epoch_gets_it_after_a_kill(cnet):
    """As a run of the first release is, if its resume is killed just after the first checkpoint."""
    stop = "{type: EarlyStopping, patience: 1000000, restore_best_weights: true, min_delta: 100}"
    with Broken(cnet, *OPTIONS, *sets(f"callbacks=[{stop}]")) as run:
        run.start()
        run.until((run.path / "last.safetensors").exists)
        run.until(lambda: state_of(run.path)["epoch"] > 40)
    record = json.loads((run.path / "run.json").read_text())
    assert record.pop("kept_epoch") == 1
    (run.path / "run.json").write_text(json.dumps(record | {"scores": {"val_loss": 99}}))
    [listed] = cnet.json("runs", run.path.parent)["runs"]
    assert listed["kept_epoch"] == 1
    assert listed["scores"]["val_loss"] == record["scores"]["val_loss"]


@pytest.mark.parametrize("stream", ["false", "true"])
def test_signals_within_epochs_and_on_other_thread_counts(cnet, stream):
    moments, positions = random.Random(4), []
    with Broken(cnet, *OPTIONS, *sets(f"data.pipeline.stream={stream}")) as run:
        for turn, number in enumerate([signal.SIGINT, signal.SIGTERM] * 4):
            run.start(threads=2 - turn % 2)
            time.sleep(moments.uniform(0.01, 0.04))
            assert run.stop(number) == 128 + number
            assert f"cnet train --resume {run.path}" in run.said
            assert json.loads((run.path / "run.json").read_text())["status"] == "interrupted"
            if (run.path / "last.safetensors").exists():
                positions.append(state_of(run.path)["position"])
        assert any(positions)
        run.finish_and_compare(threads=2)


def test_a_kill_before_the_first_checkpoint_starts_again_from_the_same_weights(cnet):
    start = cnet.train("digits.yaml", *OPTIONS, "--seed", 7, "--epochs", 1)["run_dir"]
    options = [*OPTIONS, "--init-weights", start, *sets(f"logs.save_every={ENDLESS}")]
    with Broken(cnet, *options) as run:
        run.start()
        run.stop(signal.SIGKILL)
        assert not (run.path / "last.safetensors").exists()
        run.finish_and_compare()


def test_a_live_run_is_refused(cnet):
    with Broken(cnet, *OPTIONS) as run:
        run.start()
        assert "running" in cnet("train", "--resume", run.path, status=3).stderr
        assert run.process.poll() is None


def test_epoch_by_epoch_through_a_plateaus_patience(cnet):
    path = cnet.train("digits.yaml", *OPTIONS, "--epochs", 1)["run_dir"]
    for epochs in range(2, 40):
        resumed = cnet.train("--resume", path, "--epochs", epochs)
        if epochs >= 9 and np.argmin(resumed["history"]["val_loss"]) + 1 < epochs:
            break
    else:
        pytest.fail("no earlier weights were restored")
    assert len(set(resumed["history"]["lr"])) > 2
    assert_same(resumed, cnet.train("digits.yaml", *OPTIONS, "--epochs", epochs))
