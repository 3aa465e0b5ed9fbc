"""pgvector at its best: for each case, the fastest method that reaches the recall."""

import math

from . import workdir
from .cases import Workload
from .datasets import QUERIES
from .measure import Configuration, compare, estimate
from .tables import Table
from .workdir import Record, progress

# Adding zero keeps the planner from the vector index.
UNINDEXED = "(embedding {operator} $1) + 0"
RECALL = 0.95
BEAMS = (10, 15, 20, 30, 40, 50, 64, 80, 100, 128, 160, 200, 256, 320, 400, 500, 640, 800, 1000)


def configuration(table: Table, choice: Record, seconds: float = math.inf) -> Configuration:
    """Each method is forced, with a generic plan, so that it pays for no planning."""
    settings = {"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off"}
    if choice["method"] != "hnsw":
        other = "enable_bitmapscan" if choice["method"] == "btree" else "enable_indexscan"
        return Configuration(table, settings | {other: "off"}, seconds, UNINDEXED)
    settings |= {
        "enable_sort": "off",
        "hnsw.ef_search": str(choice["ef_search"]),
        "hnsw.iterative_scan": "relaxed_order",
        "hnsw.max_scan_tuples": str(2**31 - 1),
        "hnsw.scan_mem_multiplier": "1000",
    }
    return Configuration(table, settings, seconds)


def cheapest_beam(table: Table, workload: Workload, best_exact_ms: float) -> Record | None:
    """A few queries rule a beam out; all of them must confirm it."""
    for beam in BEAMS:
        choice = {"method": "hnsw", "ef_search": beam}
        config = configuration(table, choice)
        trial = estimate(workload, configuration(table, choice, 0.2 * best_exact_ms), 100)
        if trial["mean"] > 2 * best_exact_ms:
            return None
        if (
            trial["recall"] > RECALL - 0.015
            and estimate(workload, config, QUERIES)["recall"] >= RECALL
        ):
            return choice
    return None


def tune(table: Table, workload: Workload) -> list[Record]:
    """The fastest method, and then any that are too close to it to rule out."""
    progress(f"tuning {table.name} for {workload.case.name}, LIMIT {workload.limit}")

    def fastest(choices: list[Record]) -> list[Record]:
        results = compare(
            workload, {describe(c): configuration(table, c, 0.3) for c in choices}, 100
        )
        timed = (choice | {"mean": results[describe(choice)]["mean"]} for choice in choices)
        ranked = sorted(timed, key=lambda choice: float(choice["mean"]))
        return [choice for choice in ranked if choice["mean"] < 1.5 * ranked[0]["mean"]]

    exact = fastest([{"method": "btree"}, {"method": "bitmap"}])
    graph = cheapest_beam(table, workload, exact[0]["mean"])
    return fastest([*exact, graph]) if graph else exact


def best_methods(table: Table, workload: Workload) -> list[Record]:
    """The tuned choices, which are kept from one run to the next."""
    key = f"{workload.case.name} LIMIT {workload.limit} {workload.data.kind}".strip()
    if key not in workdir.load("tuning", table.name):
        workdir.save("tuning", table.name, {key: tune(table, workload)})
    return list(workdir.load("tuning", table.name)[key])


def cold_methods(table: Table, workload: Workload) -> list[Record]:
    """A bitmap scan reads ahead, so it may win where it does not in memory."""
    choices = best_methods(table, workload)
    if workload.case.selectivity <= 0.1 and all(c["method"] != "bitmap" for c in choices):
        choices.append({"method": "bitmap"})
    return choices


def describe(choice: Record) -> str:
    return f"HNSW {choice['ef_search']}" if choice["method"] == "hnsw" else str(choice["method"])
