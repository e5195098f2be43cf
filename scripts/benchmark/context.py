"""What a section works with: the options, cnet, the data and the peers' Pythons."""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmark.pairs import BenchError, Finished, run

SCRIPTS = Path(__file__).resolve().parents[1]
REPO = SCRIPTS.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cnet"

# The folder under CNET_PEERS that stands in for each file of scripts/requirements.
READY_MADE = {"tf": "tf", "torch": "torch", "jax": "torch"}


def python_with(requirements: str) -> Path:
    """A Python with scripts/requirements/NAME.txt, installed if need be."""
    if os.environ.get("CNET_PEERS") and requirements in READY_MADE:
        return Path(os.environ["CNET_PEERS"], READY_MADE[requirements], "bin/python")
    folder = CACHE / ("venv" if requirements == "test" else f"venv-{requirements}")
    arguments = [SCRIPTS / "lib/common.bash", folder, SCRIPTS / f"requirements/{requirements}.txt"]
    command = ["bash", "-c", 'source "$1" && need_venv "$2" "$3"', "bench", *map(str, arguments)]
    if subprocess.run(command, check=False).returncode:
        raise BenchError(f"could not install scripts/requirements/{requirements}.txt")
    return folder / "bin/python"


@dataclass(frozen=True)
class Context:
    rounds: int
    peers: list[str] | None  # From --peers; None means all.
    scratch: Path  # Removed when the benchmark ends.

    def chosen(self, peers: Iterable[str]) -> list[str]:
        """Those of a workload's peers that --peers allows."""
        offered = list(peers)
        chosen = [name for name in offered if self.peers is None or name in self.peers]
        if offered and not chosen and self.peers != ["none"]:
            print(f"bench: --peers has none of {', '.join(offered)}", file=sys.stderr)
        return chosen

    def mnist(self) -> Path:
        folder = Path(os.environ.get("CNET_DATA_DIR") or REPO / "data/mnist").resolve()
        if not (folder / "train-images-idx3-ubyte.gz").exists():
            raise BenchError(f"no MNIST in {folder}: run scripts/fetch-data, or set CNET_DATA_DIR")
        return folder

    def cnet(self, *arguments: str | Path, env: Mapping[str, str] | None = None) -> Finished:
        return run([os.environ.get("CNET") or REPO / "build/cnet", *arguments], env)

    def peer(
        self,
        requirements: str,
        module: str,
        *arguments: str | Path,
        env: Mapping[str, str] | None = None,
    ) -> Finished:
        """Run peers/MODULE.py in the Python that has those requirements."""
        command = [python_with(requirements), "-m", f"benchmark.peers.{module}", *arguments]
        path = os.pathsep.join(map(str, [SCRIPTS, REPO / "tests/keras"]))
        # Every contender gets the same processor, and nothing else.
        usual = {"PYTHONPATH": path, "CUDA_VISIBLE_DEVICES": "", "JAX_PLATFORMS": "cpu"}
        return run([str(word) for word in command], {**usual, **(env or {})})
