"""The peak resident memory of training specs/resnet20.yaml at its batch of 128, for a few steps.

cnet's is that of its whole process. PyTorch's is less that of a process that only imports it. It is
spared the layers that prepare the images, and gives freed memory back as it does by default.
"""

from pathlib import Path
from statistics import median

from benchmark.context import REPO, Context, python_with
from benchmark.inputs import Noise, Spec, read_spec, with_data, write_noise
from benchmark.pairs import Finished, run
from benchmark.results import Row, Table
from benchmark.sections import Workload
from benchmark.sections.training import run_peer

ROWS = 5 * 128
PREPARING = {"Normalization", "RandomFlip", "RandomTranslation"}
# An optimizer imports much more of PyTorch when it is first used.
IMPORTS = "import numpy, torch; torch.optim.SGD([torch.zeros(1)], fused=True).step()"


def train(context: Context) -> Finished:
    return context.cnet(
        *("train", REPO / "specs/resnet20.yaml", "--json", "--epochs", "1"),
        *("--set", "data={train: {x: x.npy, y: y.npy}}", "--data-dir", context.scratch),
        *("--log-dir", context.scratch / "logs"),
    )


def spec_for_peer(context: Context, trained: Finished) -> Spec:
    """A run's spec has its blocks expanded."""
    spec = read_spec(context, Path(trained.json()["run_dir"], "spec.yaml"))
    layers = spec["model"]["layers"]
    layers[:] = [layer for layer in layers if layer["type"] not in PREPARING]
    spec["optimizer"]["learning_rate"] = spec["optimizer"]["learning_rate"]["values"][0]
    return spec | {"loss": spec["loss"]["type"]}


def measure(context: Context) -> list[Table]:
    data = write_noise(context, ROWS, Noise([32, 32, 3]), Noise([], below=10))
    runs = [train(context) for _ in range(context.rounds)]
    ours = median(each.sample.peak_mb for each in runs)
    row: Row = {"Workload": "resnet20", "cnet, MB": round(ours)}
    if context.chosen(["torch"]):
        spec = with_data(spec_for_peer(context, runs[0]), *data)
        whole = median(run_peer(context, "torch", spec, "--frugal").sample.peak_mb for _ in runs)
        imports = run([python_with("torch"), "-c", IMPORTS]).sample.peak_mb
        row["PyTorch, MB"] = round(whole)
        row["Its imports, MB"] = round(imports)
        row["cnet over the rest"] = round(ours / (whole - imports), 2)
    return [Table("Peak memory of training at batch 128", [row])]


WORKLOADS: dict[str, Workload] = {"memory": measure}
