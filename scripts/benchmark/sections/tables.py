"""From a raw file to a score, by `cnet init` with no edit, beside scikit-learn's gradient boosting.

The time is that of all processes: init, train and eval for cnet, and one Python for the peer. Each
round has its own seed. data/README.md says which files CNET_TABLES must hold.
"""

import itertools
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmark.context import Context
from benchmark.pairs import Comparison, Sample, compare
from benchmark.sections import Workload

FOLDS = 5


@dataclass(frozen=True)
class Job:
    data: Path
    metric: str
    target: str | None = None
    test: Path | None = None
    in_folds: bool = False


def by_cnet(context: Context, job: Job, seeds: Iterator[int]) -> Sample:
    spec = context.scratch / "init.yaml"
    choices: list[str | Path] = ["--target", job.target] if job.target else []
    choices += ["--test", job.test] if job.test else []
    options: list[str | Path] = ["--seed", str(next(seeds)), "--log-dir", context.scratch / "logs"]
    options += ["--folds", str(FOLDS)] if job.in_folds else []

    cnet = partial(context.cnet, env={"CNET_DATA_DIR": ""})  # which would override the spec's
    init = cnet("init", job.data, *choices, "-o", spec, "--force")
    train = cnet("train", spec, *options, "--json")
    steps = [init.sample, train.sample]
    if job.in_folds:
        score = train.json()["scores"][job.metric]["mean"]
    else:
        evaluation = cnet("eval", train.json()["run_dir"], "--json")
        score = evaluation.json()[job.metric]
        steps.append(evaluation.sample)
    return Sample(sum(s.seconds for s in steps), max(s.peak_mb for s in steps), score=score)


def by_sklearn(context: Context, job: Job, seeds: Iterator[int]) -> Sample:
    arguments = [job.data, job.target, job.metric, next(seeds), job.test]
    process = context.peer("sklearn", "sklearn_peer", *(str(a) for a in arguments if a is not None))
    result = process.json()
    return Sample(
        process.sample.seconds, process.sample.peak_mb, result["version"], result["score"]
    )


def race(name: str, job: Job, context: Context) -> list[Comparison]:
    names = context.chosen(["sklearn"]) if job.target else []
    peers = dict.fromkeys(names, partial(by_sklearn, context, job, itertools.count(1)))
    return compare(name, partial(by_cnet, context, job, itertools.count(1)), peers, context.rounds)


def hold_out_every_fifth(table: Path, scratch: Path) -> tuple[Path, Path]:
    header, *rows = table.read_text().splitlines(keepends=True)
    train, test = scratch / "train.csv", scratch / "test.csv"
    test.write_text(header + "".join(rows[4::5]))
    del rows[4::5]
    train.write_text(header + "".join(rows))
    return train, test


def job_of(name: str, tables: Path, scratch: Path) -> Job:
    if name == "adult":
        return Job(tables / "adult-train.csv.gz", "auc", "14", tables / "adult-test.csv.gz")
    if name == "housing":
        train, test = hold_out_every_fifth(tables / "housing.csv", scratch)
        return Job(train, "rmse", "median_house_value", test)
    if name == "titanic":
        return Job(tables / "titanic.csv", "auc", "Survived", in_folds=True)
    return Job(tables / "penguins.csv", "accuracy", "species", in_folds=True)


def table(name: str, context: Context) -> list[Comparison]:
    tables = os.environ.get("CNET_TABLES")
    if not tables:
        print(f"bench: {name} is left out, as CNET_TABLES is not set", file=sys.stderr)
        return []
    return race(name, job_of(name, Path(tables).resolve(), context.scratch), context)


def mnist(context: Context) -> list[Comparison]:
    return race("init-mnist", Job(context.mnist(), "accuracy"), context)


WORKLOADS: dict[str, Workload] = {
    **{name: partial(table, name) for name in ("adult", "housing", "titanic", "penguins")},
    "init-mnist": mnist,
}
