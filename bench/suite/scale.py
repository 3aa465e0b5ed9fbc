"""A large data set beside its first tenth: searches, their memory, writes, and few buffers."""

from argparse import Namespace

import numpy as np

from . import cases, server
from .cases import Workload
from .datasets import SPARE_ROWS, Dataset
from .measure import SAMPLED_QUERIES, Configuration, Statement, compare, in_turns
from .search import result_table, row_of
from .server import Session
from .tables import BUILD_SETTINGS, HNSWF, Table
from .workdir import Record
from .writes import a_quarter_of, timed


def tables(db: Session, data: Dataset) -> tuple[Table, Table]:
    return Table(db, data, HNSWF).ready(), Table(db, data.head(data.rows // 10), HNSWF).ready()


def warm(db: Session, data: Dataset, args: Namespace) -> None:
    both = tables(db, data)
    results = result_table("scale", data, args)
    for case in cases.select(args.cases):
        large, small = (
            Statement(
                Workload(table.data, case, most_queries=args.queries),
                Configuration(table, args.set),
            )
            for table in both
        )
        measured = in_turns({HNSWF: large, "tenth": small}, args.queries)
        tenth = measured.pop("tenth")
        row = row_of(measured) | {
            "scan kB": max(map(large.scan_memory, range(SAMPLED_QUERIES))) >> 10
        }
        row |= {"a tenth": tenth["mean"], "growth": row["mean"] / tenth["mean"]}
        results.add(case.name, row)


def cold(db: Session, data: Dataset, args: Namespace) -> None:
    """The pages that miss shared buffers come from the kernel's cache."""
    buffers = a_quarter_of(Table(db, data, HNSWF).ready().index_mb())
    results = result_table("cold", data, args)
    with server.restarted({"shared_buffers": buffers}) as session:
        config = Configuration(Table(session, data, HNSWF), args.set)
        for case in cases.select(args.cases):
            workload = Workload(data, case, most_queries=args.queries)
            results.add(case.name, row_of(compare(workload, {HNSWF: config}, args.queries)))


def add_and_remove(table: Table) -> Record:
    """Leaves the table with the rows that it had."""
    db, spare = table.db, np.arange(table.data.source_rows)[-SPARE_ROWS:]
    table.prewarm()
    with db.connection.transaction(force_rollback=True):
        added = timed(db, len(spare), lambda: table.copy(spare))
    db.configure(BUILD_SETTINGS)
    seconds = db.seconds(f"VACUUM (INDEX_CLEANUP on) {table.name}")
    db.configure({})
    return {"COPY, rows/s": added["rows/s"], "VACUUM of those, seconds": seconds}


def inserts(db: Session, data: Dataset, args: Namespace) -> None:
    results = result_table("inserts", data, args)
    for table in tables(db, data):
        results.add(f"{table.data.rows:,} rows", add_and_remove(table))


PARTS = {part.__name__: part for part in (warm, inserts, cold)}
