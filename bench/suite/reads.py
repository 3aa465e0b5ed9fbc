"""Searches whose pages are not in shared buffers.  No query is repeated."""

import re
import time
from argparse import Namespace
from pathlib import Path

from . import cases, peer, server
from .cases import Workload
from .datasets import QUERIES, Dataset
from .measure import Answer, Configuration, Statement, summarize
from .metadata import cases_of
from .search import both_tables, result_table
from .server import Session, Settings
from .tables import HNSWF, MAIN, PGVECTOR, Table
from .workdir import Record

STOCK: Settings = {"shared_buffers": "128MB"}
CONDITIONS: dict[str, Settings] = {"cache": STOCK, "disk": {**STOCK, "debug_io_direct": "data"}}
USUAL_CASES = ("none", "eq 10%", "eq 1%", "near 10%", "far 10%")

# For warming the buffers, and again for timing.
SECONDS = 3
FEWEST_QUERIES = 10


def pages_read(db: Session) -> int:
    db.run("SELECT pg_stat_force_next_flush()")
    return int(db.value("SELECT pg_stat_get_db_blocks_fetched(oid) - pg_stat_get_db_blocks_hit(oid)"
                        " FROM pg_database WHERE datname = current_database()"))  # fmt: skip


def sleeps(db: Session) -> int:
    status = Path(f"/proc/{db.connection.info.backend_pid}/status").read_text()
    return int(re.findall(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.MULTILINE)[0])


def run_for_a_while(statement: Statement, queries: range) -> list[Answer]:
    answers: list[Answer] = []
    deadline = time.monotonic() + SECONDS
    for query in queries:
        if len(answers) >= FEWEST_QUERIES and time.monotonic() > deadline:
            break
        answers.append(statement.run(query))
    return answers


def measure(workload: Workload, config: Configuration, queries: int) -> Record:
    """Other queries fill the buffers first.  A backend also sleeps once between two queries."""
    db = config.table.db
    statement = Statement(workload, config)
    db.run("SELECT pg_buffercache_evict_all()")
    run_for_a_while(statement, range(queries, QUERIES))
    pages, waits = pages_read(db), sleeps(db)
    answers = run_for_a_while(statement, range(queries))
    waits, pages = sleeps(db) - waits, pages_read(db) - pages
    result = summarize(workload, answers)
    result |= {"pages": pages / len(answers), "waits": max(waits / len(answers) - 1, 0)}
    return result | (statement.scan_summary() if config.table.system == HNSWF else {})


def compare(workload: Workload, db: Session, choices: list[Record], args: Namespace) -> Record:
    queries = min(args.queries, QUERIES // 2)
    ours = measure(workload, Configuration(Table(db, workload.data, HNSWF), args.set), queries)
    row = {name: ours[name] for name in ("recall", "mean", "pages", "waits", "strategy")}
    table = Table(db, workload.data, PGVECTOR)
    theirs = {
        peer.describe(choice): measure(workload, peer.configuration(table, choice), queries)
        for choice in choices
    }
    if method := min(theirs, key=lambda name: theirs[name]["mean"], default=None):
        row |= {"peer": method}
        row |= {f"peer {name}": theirs[method][name] for name in ("mean", "pages", "waits")}
        row["times faster"] = theirs[method]["mean"] / ours["mean"]
    return row


def reads(db: Session, data: Dataset, args: Namespace) -> None:
    """pgvector is tuned with all in memory; then each of its methods is tried here."""
    _, theirs = both_tables(db, data, MAIN, args)
    db.create_extension("pg_buffercache")
    chosen = cases.select(args.cases or USUAL_CASES, cases_of(data))
    workloads = [Workload(data, case) for case in chosen]
    choices = [peer.cold_methods(theirs, each) if theirs else [] for each in workloads]
    results = result_table("reads", data, args, 18)
    for condition in args.parts or CONDITIONS:
        with server.restarted(CONDITIONS[condition]) as session:
            for workload, methods in zip(workloads, choices, strict=True):
                row = compare(workload, session, methods, args)
                results.add(f"{condition}, {workload.case.name}", row)
