"""TensorBoard's loader reads every kind of summary, and NumPy says what it should hold."""

import numpy as np
import pytest
import yaml
from board import (
    EVERYTHING,
    forward,
    load,
    picture,
    raw_events,
    series,
    sets,
    steps,
    values,
    write_digits,
)
from safetensors.numpy import load_file
from tensorboard.compat.proto.config_pb2 import RunMetadata
from tensorboard.plugins.hparams import api_pb2, plugin_data_pb2

TRAINED, BATCH, STEPS = 80, 12, 7  # Six full batches an epoch, and one of 8.
WEIGHTS = ["dense/kernel", "dense/bias", "dense_1/kernel", "dense_1/bias"]
KEEP_EVERY_STEP = "callbacks=[{type: ModelCheckpoint, filepath: '{epoch}-{batch}', save_freq: 1}]"


class Run:
    """A run that logged everything, with its weights after each step to recompute it from."""

    def __init__(self, cnet, write_idx):
        self.x, self.y = write_digits(cnet.folder, write_idx)
        result = cnet.train(
            "digits.yaml",
            *sets(f"logs.collections={EVERYTHING}", "fit.shuffle=false", KEEP_EVERY_STEP),
        )
        self.path, self.history = result["run_dir"], result["history"]
        self.train, self.validation, self.batches = (
            series(self.path / name) for name in ("train", "validation", "per_batch")
        )

    def weights(self, done):
        epoch, batch = divmod(done - 1, STEPS)
        return load_file(self.path / f"{epoch + 1}-{batch + 1}")

    def step(self, number):
        """The hidden activations and the gradients, penalty included, of a step from 2 on."""
        first = (number - 1) % STEPS * BATCH
        rows = slice(first, min(first + BATCH, TRAINED))
        weights, x = self.weights(number - 1), self.x[rows]
        hidden, probabilities = forward(weights, x)
        outer = (probabilities - np.eye(3)[self.y[rows]]) / len(x)
        inner = outer @ weights["dense_1/kernel"].T * (hidden > 0)
        kernel = weights["dense/kernel"]
        penalty = 0.02 * kernel + 0.001 * np.sign(kernel)
        gradients = [x.T @ inner + penalty, inner.sum(0), hidden.T @ outer, outer.sum(0)]
        return hidden, dict(zip(WEIGHTS, gradients, strict=True))


@pytest.fixture(scope="module")
def run(cnet_in, tmp_path_factory, write_idx):
    return Run(cnet_in(tmp_path_factory.mktemp("run")), write_idx)


@pytest.fixture
def digits(tmp_path, write_idx):
    write_digits(tmp_path, write_idx)
    return "digits.yaml"


def assert_histogram(buckets, expected, recomputed=False):
    counts, edges = np.histogram(np.float64(expected), 30)
    np.testing.assert_allclose(buckets[:, 0], edges[:-1], atol=1e-6)
    np.testing.assert_allclose(buckets[:, 1], edges[1:], atol=1e-6)
    assert buckets[:, 2].sum() == expected.size
    # Rounding may carry a value that was recomputed in double precision over an edge.
    assert np.abs(np.cumsum(buckets[:, 2] - counts)).max() <= recomputed


def test_the_curves_are_the_history(run):
    for folder, tag, name in [
        (run.train, "epoch_loss", "loss"),
        (run.train, "epoch_accuracy", "accuracy"),
        (run.train, "epoch_penalty", "penalty"),
        (run.train, "epoch_learning_rate", "lr"),
        (run.validation, "epoch_loss", "val_loss"),
        (run.validation, "epoch_accuracy", "val_accuracy"),
    ]:
        assert steps(folder[tag]) == [0, 1, 2]
        assert list(values(folder[tag])) == list(np.float32(run.history[name]))


def test_batch_scalars_are_the_epochs_means_so_far(run):
    assert steps(run.batches["batch_loss"]) == list(range(2, 22, 2))
    for name in "loss", "accuracy":
        assert dict(run.batches[f"batch_{name}"])[2 * STEPS] == np.float32(run.history[name][1])
    assert set(values(run.batches["batch_learning_rate"])) == {np.float32(0.003)}


def test_gradient_norms(run):
    for number, total in run.batches["batch_gradient_norm"]:
        norms = {name: np.linalg.norm(each) for name, each in run.step(number)[1].items()}
        assert total == pytest.approx(np.linalg.norm(list(norms.values())), rel=1e-5)
        for name, norm in norms.items():
            logged = dict(run.batches[f"gradient_norm/{name}"])[number]
            assert logged == pytest.approx(norm, rel=1e-5)


def test_the_share_of_clipped_steps(run):
    clipped = {
        number: any(np.linalg.norm(each) > 0.9 for each in run.step(number)[1].values())
        for number in range(2, 22)
    }
    assert set(clipped.values()) == {True, False}
    for number, share in run.batches["batch_clipped"][1:]:
        assert share == (clipped[number - 1] + clipped[number]) / 2
    for epoch, share in run.train["epoch_clipped"][1:]:
        expected = np.mean([clipped[epoch * STEPS + i + 1] for i in range(STEPS)])
        assert share == pytest.approx(expected)


def test_dead_relus(run):
    points = run.batches["dead_relus/dense"]
    expected = [np.mean(run.step(number)[0].max(0) <= 0) for number in steps(points)]
    assert 0 < max(expected) < 1
    np.testing.assert_allclose(values(points), expected, rtol=1e-6)
    assert "dead_relus/dense_1" not in run.batches


def test_histograms_of_the_epochs_end_and_of_its_last_full_batch(run):
    for epoch in range(3):
        hidden, gradients = run.step(epoch * STEPS + 6)
        assert_histogram(dict(run.train["dense/activations"])[epoch], hidden, True)
        for name, weight in run.weights((epoch + 1) * STEPS).items():
            assert_histogram(dict(run.train[f"{name}_0/histogram"])[epoch], weight)
            assert_histogram(dict(run.train[f"{name}_0/gradient"])[epoch], gradients[name], True)


def test_pr_curves(run):
    probabilities, truth = forward(run.weights(21), run.x[TRAINED:])[1], run.y[TRAINED:]
    for label in range(3):
        curve = dict(run.validation[f"pr_curves/{label}"])[2]
        said = probabilities[:, label] >= np.linspace(0, 1, 201)[:, None]
        hits = (said & (truth == label)).sum(1)
        assert list(curve[0]) == list(hits)
        assert list(curve[1]) == list(said.sum(1) - hits)
        np.testing.assert_allclose(curve[5], hits / (truth == label).sum(), rtol=1e-6)


def test_pictures(run):
    for folder, tag in [
        (run.train, "inputs/input"),
        (run.train, "dense/kernel_0/image"),
        (run.validation, "confusion_matrix"),
        (run.validation, "worst_mistakes"),
    ]:
        assert steps(folder[tag]) == [0, 1, 2]
        assert len(np.unique(picture(folder[tag][0][1]))) > 2
    shown = picture(run.train["inputs/input"][0][1])
    assert set(np.round(run.x[60:72] * 255).flat) <= set(shown.flat)


def test_the_last_pictures_are_those_of_eval(run, cnet):
    cnet("eval", run.path, "--split", "validation", "--report", "out")
    for tag in "confusion_matrix", "worst_mistakes":
        assert run.validation[tag][-1][1][2] == (cnet.folder / f"out/{tag}.png").read_bytes()


def test_the_queue(run, cnet, digits):
    assert set(values(run.batches["queue/fraction_full"])) == {1}
    options = sets("data.pipeline.stream=true", "logs.collections.q={every: batch, log: queue}")
    logged = series(cnet.train(digits, *options)["run_dir"] / "q")
    assert set(logged) == {"queue/fraction_full", "queue/fraction_waiting"}
    for points in logged.values():
        assert steps(points) == list(range(1, 22))
        assert ((values(points) >= 0) & (values(points) <= 1)).all()


def test_the_graph_is_the_model_and_the_profile_covers_it(run):
    loader = load(run.path / "train")
    nodes = loader.Graph().node
    names = [node.name for node in nodes]
    assert [name.split("/")[0] for name in names] == [
        *("input", "rescaling", "flatten", "dense", "dense_1")
    ]
    assert [list(node.input) for node in nodes] == [[], *([name] for name in names[:-1])]
    shape = nodes[3].attr["_output_shapes"].list.shape[0]
    assert [dim.size for dim in shape.dim] == [-1, 40]

    traces = [e.tagged_run_metadata for e in raw_events(run.path / "train")]
    assert [trace.tag for trace in traces if trace.tag] == ["step_6", "step_13", "step_20"]
    profile = RunMetadata.FromString(dict(run.train["step_6"])[0].item())
    stats = {each.node_name: each for each in profile.step_stats.dev_stats[0].node_stats}
    assert set(stats) >= {"dense/Dense", "dense_1/Dense"} and set(stats) <= set(names)
    assert stats["dense/Dense"].all_end_rel_micros > 0
    assert stats["dense/Dense"].memory[0].total_bytes >= BATCH * 40 * 4


def session(folder, part):
    metadata = load(folder).SummaryMetadata(f"_hparams_/session_{part}_info")
    content = plugin_data_pb2.HParamsPluginData.FromString(metadata.plugin_data.content)
    return getattr(content, f"session_{part}_info")


def test_the_spec_and_its_hyperparameters(run):
    [(_, text)] = series(run.path)["spec"]
    assert yaml.safe_load(text.item()) == yaml.safe_load((run.path / "spec.yaml").read_text())
    hparams = session(run.path, "start").hparams
    assert hparams["optimizer.clipnorm"].number_value == 0.9
    assert hparams["optimizer.amsgrad"].bool_value
    assert hparams["model.layers.2.activation"].string_value == "relu"
    assert "optimizer.clipvalue" not in hparams  # What is null would only be clutter.
    assert session(run.path, "end").status == api_pb2.STATUS_SUCCESS


def test_a_run_of_one_step(cnet, digits):
    result = cnet.train(digits, "--epochs", 1, *sets("fit.batch_size=1000"))
    assert series(result["run_dir"] / "train")["epoch_loss"] == [
        (0, np.float32(result["history"]["loss"][0]))
    ]
    assert len(load(result["run_dir"] / "train").Graph().node) == 5


def test_collections_keep_their_cadence_and_layers_and_repeat_no_point(cnet, digits):
    collections = """logs.collections={
      a: {every: 2 epochs, log: weights, layers: dense*},
      b: {every: 3 epochs, log: [weights, loss], layers: dense_1},
      c: {every: 10 batches, log: [weights, confusion_matrix], layers: dense}}"""
    path = cnet.train(digits, "--epochs", 7, *sets(collections))["run_dir"]
    train, batches = series(path / "train"), series(path / "c")
    assert steps(train["dense/bias_0/histogram"]) == [0, 2, 4, 6]
    assert steps(train["dense_1/bias_0/histogram"]) == [0, 2, 3, 4, 6]
    assert steps(train["epoch_loss"]) == list(range(7))
    assert set(batches) == {
        "dense/kernel_0/histogram",
        "dense/bias_0/histogram",
        "confusion_matrix",
    }
    assert all(steps(points) == [10, 20, 30, 40] for points in batches.values())


def test_the_callback_is_shorthand(cnet, digits):
    callback = "{type: TensorBoard, histogram_freq: 2, update_freq: 5, profile_batch: [2, 3]}"
    short = cnet.train(digits, *sets(f"callbacks=[{callback}]"))["run_dir"]
    collections = """logs.collections={e: {every: 2 epochs, log: weights},
                                       b: {every: 5 batches, log: [loss, accuracy]}}"""
    long = cnet.train(digits, *sets(collections))["run_dir"]
    train = series(short / "train")
    assert train.pop("step_2") and train.pop("step_3")
    np.testing.assert_equal(train, series(long / "train"))
    np.testing.assert_equal(series(short / "train_batches"), series(long / "b"))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("validation", [0, 0.2])
def test_logging_changes_no_bit(cnet, digits, threads, validation):
    norm = "{type: BatchNormalization, renorm: true}"
    common = [digits, "--threads", threads]
    common += sets(
        f"model.layers=[Flatten, {norm}, {{type: Dense, units: 300, activation: relu, "
        f"kernel_regularizer: {{l2: 0.05}}}}, {norm}, {{type: Dense, units: 3}}]",
        "loss={type: SparseCategoricalCrossentropy, from_logits: true}",
        f"data.validation_split={validation}",
    )
    plain = cnet.train(*common)
    logged = cnet.train(*common, "--profile", *sets(f"logs.collections={EVERYTHING}"))
    for result in plain, logged:
        del result["history"]["seconds"]
    assert plain["history"] == logged["history"]
    np.testing.assert_equal(
        *(load_file(r["run_dir"] / "last.safetensors") for r in (plain, logged))
    )
