"""A small run in which one allocation or one write fails (inject.c), and what must then be true."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from safetensors import safe_open

DATA = Path(__file__).resolve().parents[1] / "data/rows"
MODEL = """
model:
  input_shape: [4, 5, 3]
  layers:
    - {type: Rescaling, scale: 1/128}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
optimizer: Adam
fit: {epochs: 2, batch_size: 5}
"""
# Between them they go through every library that cnet links.
SPECS = {
    "in memory": """
data:
  train: {x: {path: keras.npz, key: x_train}, y: {path: kaggle.csv, columns: label}}
  validation: {x: {path: types.npz, key: type0}, y: y.npy}
""",
    "streamed": """
data:
  train: {x: {path: "shard-*", key: image}, y: {path: "shard-*", key: name}}
  pipeline: {stream: true, threads: 2}
logs: {collections: {all: {every: 2 epochs, log: [weights, inputs]}}}
""",
}
REASONS = {"memory": r"out of memory|allocate memory|cannot start", "disk": r"No space left"}


def tensors(path):
    """The bytes of every tensor, as the safetensors library reads them."""
    with safe_open(path, "np") as file:
        return {name: file.get_tensor(name).tobytes() for name in file.keys()}  # noqa: SIM118


class Injector:
    """Trains `spec` in cnet's folder, or resumes it after one epoch, with failures of a `kind`."""

    def __init__(self, cnet, kind, spec, resume=False):
        self.cnet, self.kind, self.logs = cnet, kind, cnet.folder / "logs"
        self.library = cnet.folder / "inject.so"
        compiler = shlex.split(os.environ.get("CC", "cc"))
        source = Path(__file__).with_name("inject.c")
        flags = ["-D_GNU_SOURCE", "-shared", "-fPIC"]
        subprocess.run([*compiler, *flags, "-o", self.library, source, "-ldl"], check=True)

        (cnet.folder / "small.yaml").write_text(SPECS[spec] + MODEL)
        self.command = ["train", "small.yaml", "--data-dir", DATA, "--threads", "2"]
        self.command += ["--log-dir", "logs"]
        half = cnet.train(*self.command[1:], "--epochs", 1)["run_dir"]
        whole = cnet.train(*self.command[1:])["run_dir"]
        self.after = [tensors(run / "last.safetensors") for run in (half, whole)]
        self.start = half.rename(cnet.folder / "half") if resume else None
        if resume:
            self.command = ["train", "--resume", "logs/run", "--epochs", "2", "--threads", "2"]
        self.callers, self.resumed = {}, None
        for call, caller in re.findall(r"call (\d+) from (\w+)", self.run({}).stderr):
            self.callers.setdefault(caller, []).append(int(call))
        self.calls = range(1, sum(map(len, self.callers.values())) + 1)

    def sample(self):
        """The first call from each place in the code, and a few from all through the run."""
        firsts = (calls[0] for calls in self.callers.values())
        return sorted({*firsts, *self.calls[:: len(self.calls) // 10]})

    def run(self, settings):
        shutil.rmtree(self.logs, ignore_errors=True)
        if self.start:
            shutil.copytree(self.start, self.logs / "run")
        return subprocess.run(
            [self.cnet.binary, *self.command, "--json", "--quiet"],
            cwd=self.cnet.folder,
            env=os.environ | {"LD_PRELOAD": str(self.library), "INJECT": self.kind} | settings,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def check_report(self, process):
        assert process.returncode in (0, 5), f"exit status {process.returncode}"
        result = json.loads(process.stdout)
        assert result["status"] == ("failed" if process.returncode else "finished")
        if process.returncode:
            assert re.search(REASONS[self.kind], result["error"])
            assert f"cnet: error: {result['error']}" in process.stderr
        elif self.kind == "disk":
            assert re.search("warning: .*report.html.*No space left", process.stderr)

    def check_run(self, run, finished):
        """Its checkpoints are whole, and it is finished or can be."""
        for path in run.glob("*.safetensors"):
            found = tensors(path)
            assert found and any(found.items() <= sound.items() for sound in self.after), path.name
        if not finished and not (run / "spec.yaml").exists():
            return
        status = json.loads((run / "run.json").read_text())["status"]
        assert status == "finished" or not finished
        if not finished:
            left = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
            if left == self.resumed:  # Thousands of failures come before anything is written.
                return
            self.resumed = left
            self.cnet("train", "--resume", run, "--epochs", 2)
        assert tensors(run / "last.safetensors") == self.after[-1]

    def fail_each(self, calls, suffix=""):
        """Fail each of those calls in a run of its own. The suffix "+" fails later ones too."""
        problems, refusals = [], 0
        for call in calls:
            process = self.run({"INJECT_AT": f"{call}{suffix}"})
            refusals += process.returncode == 5
            try:
                self.check_report(process)
                runs = list(self.logs.glob("*"))
                assert runs or process.returncode
                for run in runs:
                    self.check_run(run, process.returncode == 0)
            except (AssertionError, OSError, ValueError) as problem:
                problems.append(f"INJECT_AT={call}{suffix}: {problem!r} after {process.stderr!r}")
        assert not problems, "\n".join(problems)
        assert refusals > len(calls) / 2, "the failures are not being injected"
