"""How memory and work would divide among more cores. Nothing is timed: it is all read from plans.

A stage lasts as long as its busiest shard. So the largest shard's share of the work, summed over
the stages, bounds what more cores can gain; caches, memory and barriers will take some of that.
"""

from pathlib import Path

from benchmark.context import Context
from benchmark.flops import plan_of
from benchmark.inputs import write_spec
from benchmark.results import Row, Table
from benchmark.sections import Workload
from benchmark.sections.one_image import SPECS
from benchmark.sections.training import TRAININGS

SHARDS = 8, 16, 64
TRAINED = "resnet8", "vgg-bn", "wide", "mobilenet", "lstm", "transformer"
NOTE = (
    "Memory is the working memory of a step, without the weights and the optimizer's state. "
    "The shares are those of the largest shard: of the products by their FLOPs, and of the other "
    "ops by the size of their largest operands."
)


def estimate(context: Context, name: str, spec: Path, *options: str) -> list[Row]:
    rows: list[Row] = []
    for shards in SHARDS:
        plan = plan_of(context, spec, "--threads", str(shards), *options)
        products = [(op["flops"], op["largest_share"]) for op in plan.ops if op["flops"]]
        others = [(op["floats"], op["largest_share"]) for op in plan.ops if not op["flops"]]
        rows.append(
            {
                "Workload": name,
                "Batch": plan.batch_size,
                "Shards": shards,
                "Memory, MB": round(plan.working_bytes / 1e6),
                "Barriers": plan.barriers,
                "Even share, %": round(100 / shards, 1),
                "Of products, %": weighted_percent(products),
                "Of other ops, %": weighted_percent(others),
            }
        )
    return rows


def weighted_percent(shares: list[tuple[float, float]]) -> float:
    """Each pair is an amount of work, and a share of it."""
    total = sum(work for work, _ in shares)
    return round(100 * sum(work * share for work, share in shares) / total, 1)


def measure(context: Context) -> list[Table]:
    rows = []
    for batch in 64, 256:
        options = ["--set", f"fit.batch_size={batch}"]
        rows += estimate(context, "resnet18, training", SPECS["resnet18"], *options)
    for name, spec in SPECS.items():
        options = ["--inference", "--set", "fit.batch_size=1"]
        rows += estimate(context, f"{name}, one image", spec, *options)
    for name in TRAINED:
        rows += estimate(context, name, write_spec(context, TRAININGS[name].spec(context)))
    return [Table("Estimates from the plans for more cores", rows, NOTE)]


WORKLOADS: dict[str, Workload] = {"shards": measure}
