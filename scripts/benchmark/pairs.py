"""Timing in interleaved pairs.

A shared machine's speed drifts by more than the differences that we are after. So each time is held
against one taken just before or after it, and the result is the median of those ratios.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any


class BenchError(Exception):
    """A workload cannot be measured; the message says why."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mb: float
    version: str = ""
    score: float | None = None  # Of what was learnt, where contenders learn differently.


@dataclass(frozen=True)
class Finished:
    """A process that exited with 0. `sample` has its wall time, from launch to exit."""

    stdout: str
    sample: Sample

    def json(self) -> Any:
        return json.loads(self.stdout)


@dataclass
class Comparison:
    """ours[i] and theirs[i] are a pair. With no peer, `theirs` is empty."""

    workload: str
    peer: str | None
    ours: list[Sample] = field(default_factory=list)
    theirs: list[Sample] = field(default_factory=list)
    flops: float | None = None  # Of what each sample timed, as the layers define them.
    peak_gflops: float | None = None  # The processor's, just before and after.
    executed_flops: float | None = None  # The part of `flops` that cnet does, if that is known.

    def gflops(self) -> float | None:
        return self.flops and self.flops / median(sample.seconds for sample in self.ours) / 1e9

    def share_of_peak(self) -> float | None:
        if not self.executed_flops or not self.peak_gflops:
            return None
        seconds = median(sample.seconds for sample in self.ours)
        return self.executed_flops / seconds / 1e9 / self.peak_gflops

    def ratios(self) -> list[float]:
        """How many times as fast as the peer cnet was, in each pair."""
        return [b.seconds / a.seconds for a, b in zip(self.ours, self.theirs, strict=False)]

    def ratio(self) -> float | None:
        return median(self.ratios()) if self.theirs else None


Contender = Callable[[], Sample]


def run(command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Finished:
    """Run a command, with `env` added to the environment.

    Linux counts this process's peak memory (some 15 MB) as the least that a child has used, so a
    section must not hold large data.
    """
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                words, stdout=stdout, stderr=stderr, env={**os.environ, **(env or {})}
            )
        except OSError as error:
            raise BenchError(f"cannot run {words[0]}: {error.strerror}") from error
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode:
            said = stderr.read()[-2000:].strip()
            raise BenchError(f"{shlex.join(words)} exited with {child.returncode}:\n{said}")
        return Finished(stdout.read(), Sample(seconds, usage.ru_maxrss * 1024 / 1e6))


def compare(
    workload: str, ours: Contender, peers: Mapping[str, Contender], rounds: int
) -> list[Comparison]:
    """One Comparison for each peer. Who goes first alternates from round to round."""
    if not peers:
        return [Comparison(workload, None, [ours() for _ in range(rounds)])]
    comparisons = {name: Comparison(workload, name) for name in peers}
    for number in range(rounds):
        for name, comparison in comparisons.items():
            turns = [(ours, comparison.ours), (peers[name], comparison.theirs)]
            for contender, samples in reversed(turns) if number % 2 else turns:
                samples.append(contender())
            print(
                f"{workload}, round {number + 1} of {rounds}: "
                f"cnet {comparison.ours[-1].seconds:.3f} s, "
                f"{name} {comparison.theirs[-1].seconds:.3f} s",
                file=sys.stderr,
            )
    return list(comparisons.values())
