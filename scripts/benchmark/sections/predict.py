"""Using a trained model: prediction beside ONNX Runtime, and fine-tuning on a frozen trunk.

predict-MODEL        the whole of `cnet predict` against the whole of a Python process: launch, load
                     the model and the 10,000 gzipped test images, predict, and write a .npy file
predict-MODEL-alone  inference only. cnet's is its one pass, from bytes and with cold caches; ONNX
                     Runtime's is warmed up, and starts from floats
fine-tune            an epoch, after the first, of mnist-cnn with frozen convolutions, against the
                     same running them in every epoch
"""

from functools import partial
from pathlib import Path

from benchmark.context import REPO, Context
from benchmark.pairs import Comparison, Finished, Sample, compare
from benchmark.sections import Workload
from benchmark.sections.training import EPOCHS, steady_epoch


def train(context: Context, model: str, *options: str | Path, fuse: str = "1") -> Finished:
    return context.cnet(
        *("train", REPO / f"specs/mnist-{model}.yaml", "--json", *options),
        *("--data-dir", context.mnist(), "--log-dir", context.scratch / "logs"),
        env={"CNET_FUSE": fuse},
    )


def trained_run(context: Context, model: str) -> Path:
    return Path(train(context, model, "--epochs", "1").json()["run_dir"])


def predict(model: str, context: Context) -> list[Comparison]:
    run, x = trained_run(context, model), context.mnist() / "t10k-images-idx3-ubyte.gz"
    exported, output = context.scratch / "model.onnx", context.scratch / "predictions.npy"
    ours = partial(context.cnet, "predict", run, "--x", x, "-o", output, "--json")
    names = context.chosen(["onnxruntime"])
    settings: list[str] = []

    def peer(task: str, *options: str | Path) -> Finished:
        return context.peer("test", "onnx_peer", task, exported, x, *settings, *options)

    def ours_alone() -> Sample:
        process = ours()
        return Sample(process.json()["seconds"], process.sample.peak_mb)

    def theirs(task: str) -> Sample:
        process = peer(task, "--output", output)
        result = process.json()
        seconds = result.get("seconds", process.sample.seconds)
        return Sample(seconds, process.sample.peak_mb, " ".join([result["version"], *settings]))

    if names:
        ours()
        context.cnet("export", run, "--onnx", exported)
        best = peer("tune", "--expect", output).json()
        settings += [f"--batch={best['batch']}", f"--workers={best['workers']}"]
    whole, warm = (dict.fromkeys(names, partial(theirs, task)) for task in ("whole", "warm"))
    return [
        *compare(f"predict-{model}", lambda: ours().sample, whole, context.rounds),
        *compare(f"predict-{model}-alone", ours_alone, warm, context.rounds),
    ]


def fine_tune(context: Context) -> list[Comparison]:
    options: list[str | Path] = ["--init-weights", trained_run(context, "cnn")]
    for layer in 1, 3:
        options += ["--set", f"model.layers.{layer}.trainable=false"]

    def cached() -> Sample:
        process = train(context, "cnn", *options, "--epochs", str(EPOCHS))
        return steady_epoch(process.json()["history"]["seconds"], process)

    def uncached() -> Sample:
        """A run that began without the cache resumes without it, but with every fusion."""
        run = train(context, "cnn", *options, "--epochs", "1", fuse="0").json()["run_dir"]
        process = context.cnet("train", "--resume", run, "--epochs", str(EPOCHS), "--json")
        return steady_epoch(process.json()["history"]["seconds"], process)

    peers = dict.fromkeys(context.chosen(["uncached"]), uncached)
    return compare("fine-tune", cached, peers, context.rounds)


WORKLOADS: dict[str, Workload] = {
    "predict-mlp": partial(predict, "mlp"),
    "predict-cnn": partial(predict, "cnn"),
    "fine-tune": fine_tune,
}
