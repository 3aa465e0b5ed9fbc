"""Inserts, updates, VACUUM, churn, and builds in little memory."""

import time
from argparse import Namespace
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from . import server, workdir
from .cases import CASES, Workload
from .datasets import Dataset
from .measure import Configuration, compare
from .search import result_table
from .server import Session
from .tables import BUILD_SETTINGS, HNSWF, PGVECTOR, Layout, Table
from .workdir import Record, progress

LAYOUT = Layout("writes", indexes=("(id)", "(price)"))
CHURN_ROWS = 100_000


def each_row(db: Session, staging: str, ids: range, statement: str, writers: int) -> None:
    """One transaction a row, from loops in the server, which leave the cores to the writers."""

    def write(session: Session, number: int) -> None:
        session.run(
            f"""DO $$DECLARE r {staging}; BEGIN
                FOR r IN SELECT * FROM {staging}
                         WHERE id >= {ids.start} AND id < {ids.stop} AND id % {writers} = {number}
                LOOP {statement}; COMMIT; END LOOP; END$$"""
        )

    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        extra = [Session() for _ in range(writers - 1)]
        for session in extra:
            stack.enter_context(session.connection)
        list(pool.map(write, [db, *extra], range(writers)))


def timed(db: Session, rows: int, action: Callable[[], object]) -> Record:
    before, started = db.value("SELECT pg_current_wal_insert_lsn()"), time.perf_counter()
    action()
    seconds = time.perf_counter() - started
    logged = db.value("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", before)
    return {"seconds": seconds, "rows/s": rows / seconds, "WAL/row": float(logged) / rows}


def change(table: Table) -> Record:
    """Seconds, and bytes of WAL a row, for each kind of change to one system's table."""
    db, rows = table.db, table.data.rows
    batch = min(2000, rows // 10)
    one, two, bulk = (range(rows - n * batch, rows - (n - 1) * batch) for n in (3, 2, 1))
    staging = Table(db, table.data, table.system, Layout("staging"))
    staging.create()
    staging.copy(np.arange(one.start, rows))
    db.run(f"VACUUM FREEZE {staging.name}")  # or else reading it would log hint bits
    # Every page is written after this, so no change below logs a first image of one.
    db.run("CHECKPOINT")
    table.load(one.start).build()
    table.prewarm()

    progress(f"changing {table.name}")
    insert = f"INSERT INTO {table.name} VALUES (r.*)"
    update = f"UPDATE {table.name} SET price = price + 1 WHERE id = r.id"
    results = {
        "insert, 1 writer": timed(db, batch, lambda: each_row(db, staging.name, one, insert, 1)),
        "insert, 2 writers": timed(db, batch, lambda: each_row(db, staging.name, two, insert, 2)),
        "COPY": timed(db, batch, lambda: table.copy(np.array(bulk))),
        "update of price": timed(db, batch, lambda: each_row(db, staging.name, one, update, 1)),
    }
    progress(f"vacuuming {table.name}")
    db.run(f"DELETE FROM {table.name} WHERE id % 10 = 0")
    db.configure(BUILD_SETTINGS)
    results["VACUUM of 10%"] = timed(db, rows // 10, lambda: db.run(f"VACUUM {table.name}"))
    db.configure({})
    staging.drop()
    table.drop()
    return results


def changes(db: Session, data: Dataset, args: Namespace) -> None:
    """pgvector's side takes minutes, so it is measured once unless --full is given."""
    if not args.no_peer and (args.full or not workdir.load("peer-writes", data.name)):
        workdir.save("peer-writes", data.name, change(Table(db, data, PGVECTOR, LAYOUT)))
    theirs = workdir.load("peer-writes", data.name)
    results = result_table("writes", data, args, 18)
    for label, row in change(Table(db, data, HNSWF, LAYOUT)).items():
        if theirs:
            row |= {f"peer {name}": value for name, value in theirs[label].items()}
            row["times faster"] = row["peer seconds"] / row["seconds"]
        results.add(label, row)


def churn(db: Session, data: Dataset, args: Namespace) -> None:
    """Each round replaces a random fifth of the rows with ones that are not in the table."""
    data = data.head(min(CHURN_ROWS, data.source_rows // 2))
    table = Table(db, data, HNSWF, Layout("churn")).load()
    table.build()
    random, live, fifth = np.random.default_rng(5), np.arange(data.rows), data.rows // 5
    results = result_table("churn", data, args)
    for turn in range(11):
        if turn:
            fresh = random.choice(np.setdiff1d(np.arange(data.source_rows), live), fifth, False)
            gone, kept = np.split(random.permutation(live), [fifth])
            db.run(
                f"DELETE FROM {table.name} WHERE id IN (SELECT unnest(%s::integer[]))",
                [gone.tolist()],
            )
            db.run(f"VACUUM ANALYZE {table.name}")
            table.copy(fresh)
            live = np.concatenate([kept, fresh])
        row: Record = {"size MB": table.index_mb()}
        for name in ("none", "eq 10%", "eq 1%"):
            workload = Workload(data, CASES[name], live=live, most_queries=args.queries)
            result = compare(workload, {"": Configuration(table, args.set)}, args.queries)[""]
            row |= {f"{name} {figure}": result[figure] for figure in ("recall", "mean")}
        results.add(f"round {turn}", row)
    table.drop()


def a_quarter_of(megabytes: float) -> str:
    return f"{max(1, int(megabytes / 4))}MB"


def memory(db: Session, data: Dataset, args: Namespace) -> None:
    """This restarts the server twice, so it comes last."""
    layout = Layout("memory")
    ample = Table(db, data, HNSWF, layout).load().build()
    buffers = a_quarter_of(ample["size MB"])
    with server.restarted({"shared_buffers": buffers}) as session:
        table = Table(session, data, HNSWF, layout)
        scarce = table.build(settings={"maintenance_work_mem": "16MB"})
        table.drop()
    results = result_table("memory", data, args, 20)
    for label, row in {"ample": ample, f"16MB, {buffers} shared": scarce}.items():
        results.add(label, row | {"/ ample": row["seconds"] / ample["seconds"]})


PARTS = {part.__name__: part for part in (changes, churn, memory)}
