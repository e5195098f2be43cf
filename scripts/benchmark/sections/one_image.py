"""Seconds for one 224x224 image to pass through a network, on all cores, beside ONNX Runtime.

Each is the mean over many images, taken one at a time and without reading or writing. ONNX Runtime
gets the exported file and all its graph optimisations, is warmed up, and must agree with cnet's
results. cnet's time includes its first image, for which it prepares the weights.
"""

from functools import partial
from pathlib import Path

from benchmark.context import SCRIPTS, Context
from benchmark.flops import plan_of
from benchmark.inputs import Noise, write_noise
from benchmark.pairs import Comparison, Sample, compare
from benchmark.sections import Workload

SPECS = {name: SCRIPTS / f"benchmark/specs/{name}.yaml" for name in ("resnet18", "mobilenet-v2")}
IMAGE, LABEL = Noise([224, 224, 3]), Noise([], below=1000)
IMAGES, CALIBRATION = 200, 4


def random_model(context: Context, spec: Path) -> Path:
    """One step that changes only the batch norms' statistics. With those of real activations, the
    values keep their scale from layer to layer, as in a trained model."""
    write_noise(context, CALIBRATION, IMAGE, LABEL)
    process = context.cnet(
        *("train", spec, "--json", "--set", f"fit.batch_size={CALIBRATION}"),
        *("--set", "optimizer.learning_rate=0", "--set", "model.layers.*.momentum=0"),
        *("--data-dir", context.scratch, "--log-dir", context.scratch / "logs"),
    )
    return Path(process.json()["run_dir"])


def measure(name: str, context: Context) -> list[Comparison]:
    run = random_model(context, SPECS[name])
    x, _ = write_noise(context, IMAGES, IMAGE, LABEL)
    exported, output = context.scratch / "model.onnx", context.scratch / "logits.npy"
    context.cnet("export", run, "--onnx", exported)

    def ours() -> Sample:
        process = context.cnet("predict", run, "--x", x, "--batch-size=1", "-o", output, "--json")
        return Sample(process.json()["seconds"] / IMAGES, process.sample.peak_mb)

    def theirs() -> Sample:
        """cnet goes first in the first round, so its results are there."""
        process = context.peer("test", "onnx_peer", "single", exported, x, "--expect", output)
        result = process.json()
        return Sample(result["seconds"] / IMAGES, process.sample.peak_mb, result["version"])

    peers = dict.fromkeys(context.chosen(["onnxruntime"]), theirs)
    comparisons = compare(name, ours, peers, context.rounds)
    plan = partial(plan_of, context, SPECS[name], "--inference", "--set", "fit.batch_size=1")
    for comparison in comparisons:
        comparison.flops = plan(fuse=False).flops()
        comparison.executed_flops = plan().flops()
    return comparisons


WORKLOADS: dict[str, Workload] = {name: partial(measure, name) for name in SPECS}
GROUPS = {"one-image": list(SPECS)}
