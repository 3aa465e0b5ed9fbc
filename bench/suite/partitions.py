"""Planning time as partitions multiply, with no index, an unrelated B-tree, and hnswf."""

import statistics
from argparse import Namespace

from .datasets import OPERATORS, PRICES, Dataset
from .search import result_table
from .server import Session
from .tables import HNSWF, Layout, Table
from .workdir import Record

COUNTS = (10, 100, 1000)
CONDITIONS = {"pruned": "price = 7 AND cat = 3", "all": "cat = 3"}


def planning_times(db: Session, data: Dataset, label: str) -> Record:
    order = f"embedding {OPERATORS[data.metric]} '{data.queries[0].tolist()}'"
    explain = "EXPLAIN (SUMMARY, FORMAT json) SELECT id FROM parts WHERE {} ORDER BY {} LIMIT 10"
    return {
        f"{name}, {label}": statistics.median(
            db.value(explain.format(where, order))[0]["Planning Time"] for _ in range(25)
        )
        for name, where in CONDITIONS.items()
    }


def fill(db: Session, source: Table, count: int) -> None:
    db.run(f"CREATE TABLE parts (LIKE {source.name}) PARTITION BY RANGE (price)")
    width = PRICES // count
    for low in range(0, PRICES, width):
        bounds = f"FROM ({low}) TO ({low + width})"
        db.run(f"CREATE TABLE part_{low} PARTITION OF parts FOR VALUES {bounds}")
    db.run(f"INSERT INTO parts TABLE {source.name}; ANALYZE parts")


def partitions(db: Session, data: Dataset, args: Namespace) -> None:
    source = Table(db, data, HNSWF, Layout("flat")).load()
    db.create_extension("hnswf_vector")
    results = result_table("partitions", data, args, 16)
    for count in COUNTS:
        with db.connection.transaction(force_rollback=True):
            fill(db, source, count)
            row = planning_times(db, data, "no index")
            with db.connection.transaction(force_rollback=True):
                db.run("CREATE INDEX ON parts (id)")
                row |= planning_times(db, data, "B-tree")
            db.run(f"CREATE INDEX ON parts USING hnswf (embedding vector_{data.metric}_ops, cat)")
            row |= planning_times(db, data, HNSWF)
            db.run("SET LOCAL enable_seqscan = off")  # or tiny partitions are not searched
            row |= planning_times(db, data, "forced")
        results.add(f"{count:,} partitions", row)
    source.drop()
