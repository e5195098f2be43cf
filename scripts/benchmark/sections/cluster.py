"""What a second rank gains. The peer is cnet itself: one process of one thread against two."""

import os
from functools import partial

from benchmark.context import REPO, Context
from benchmark.pairs import BenchError, Comparison, Sample, compare, run
from benchmark.sections import Workload

MPIRUN = (
    *("mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader"),
)


def epoch(context: Context, spec: str, ranks: int) -> Sample:
    """The second epoch, with its validation and the saving of the first."""
    cnet = os.environ.get("CNET_MPI") or REPO / "build/mpi/cnet"
    if not os.path.isfile(cnet):
        raise BenchError(f"no {cnet}: run make MPI=1, or set CNET_MPI")
    finished = run(
        [
            *(*MPIRUN, "-n", str(ranks), cnet, "train", REPO / f"specs/{spec}.yaml"),
            *("--threads", "1", "--epochs", "2", "--json", "--quiet"),
            *("--data-dir", context.mnist(), "--log-dir", context.scratch / "logs"),
        ]
    )
    return Sample(finished.json()["history"]["seconds"][-1], finished.sample.peak_mb)


def cluster(context: Context) -> list[Comparison]:
    comparisons = []
    for spec in ("mnist-cnn", "mnist-mlp"):
        two, one = (partial(epoch, context, spec, ranks) for ranks in (2, 1))
        comparisons += compare(f"two-ranks-{spec}", two, {"one-rank": one}, context.rounds)
    return comparisons


WORKLOADS: dict[str, Workload] = {"cluster": cluster}
