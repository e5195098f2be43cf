"""libcnet beside ONNX Runtime, each called from C on one thread, with an MLP of 16-32-16-3 units.

library-row     one row, from and to the caller's memory
library-load    a process's first model, from its file to a session. The library is loaded already,
                and ONNX Runtime has its environment
library-reload  the same again, with warm caches
library-start   from dlopen to the first answer
"""

import math
import os
import random
from functools import partial
from pathlib import Path

from benchmark.context import REPO, SCRIPTS, Context, python_with
from benchmark.pairs import BenchError, Comparison, Sample, compare, run
from benchmark.sections import Workload

SPEC = """\
data: {train: rows.csv}
model:
  input_shape: [16]
  layers:
    - {type: Dense, units: 32, activation: relu}
    - {type: Dense, units: 16, activation: relu}
    - {type: Dense, name: output, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
fit: {epochs: 1}
"""


def trained_checkpoint(context: Context) -> Path:
    draw = random.Random(0)
    rows = [[*(f"x{column}" for column in range(16)), "label"]]
    rows += [[*(f"{draw.gauss(0, 1):.3f}" for _ in range(16)), kind] for kind in "abc" * 50]
    (context.scratch / "rows.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    spec = context.scratch / "library.yaml"
    spec.write_text(SPEC)
    folders: list[str | Path] = [
        "--data-dir",
        context.scratch,
        "--log-dir",
        context.scratch / "logs",
    ]
    trained = context.cnet("train", spec, *folders, "--json")
    return Path(trained.json()["run_dir"], "best.safetensors")


def onnxruntime_library() -> Path:
    venv = python_with("test").parents[1]
    return next(venv.glob("lib/*/site-packages/onnxruntime/capi/libonnxruntime.so.*"))


def library(context: Context) -> list[Comparison]:
    program, exported = context.scratch / "one_row", context.scratch / "library.onnx"
    source = SCRIPTS / "benchmark/one_row.c"
    run([os.environ.get("CC", "cc"), "-O2", f"-I{REPO}/src", "-o", program, source, "-ldl"])
    checkpoint = trained_checkpoint(context)
    context.cnet("export", checkpoint, "--onnx", exported)
    built = Path(os.environ.get("CNET") or REPO / "build/cnet").parent / "lib/libcnet.so"
    ours: list[str | Path] = [program, "cnet", built, checkpoint]
    expected = run(ours).json()["y"]

    def time_of(part: str, command: list[str | Path], version: str = "") -> Sample:
        process = run(command)
        result = process.json()
        if not all(map(partial(math.isclose, abs_tol=1e-5), result["y"], expected)):
            raise BenchError(f"{command[1]} gave {result['y']}, and cnet {expected}")
        return Sample(result[part], process.sample.peak_mb, version)

    def theirs(part: str) -> Sample:
        path = onnxruntime_library()
        command: list[str | Path] = [program, "onnxruntime", path, exported, "input", "output"]
        return time_of(part, command, f"onnxruntime {path.name.partition('.so.')[2]}")

    names, comparisons = context.chosen(["onnxruntime"]), []
    for part in "row", "load", "reload", "start":
        peers = dict.fromkeys(names, partial(theirs, part))
        comparisons += compare(
            f"library-{part}", partial(time_of, part, ours), peers, context.rounds
        )
    return comparisons


WORKLOADS: dict[str, Workload] = {"library": library}
