"""Recall and work for each kind of query, selectivity, size of table and history of the index."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from . import kinds, workdir
from .cases import CASES, Workload, between, cache_exact_answers
from .datasets import QUERIES, Dataset
from .measure import Configuration, Statement, checked, summarize, summarize_scans
from .results import ResultTable
from .search import result_table
from .server import Session
from .tables import HNSWF, Layout, Table
from .workdir import Record

SIZES = [digit * 10**power for power in range(3, 8) for digit in (2, 6)]
PERCENTS = (100, 30, 10, 3, 1, 0.3, 0.1)
BUILT, GROWN = HISTORIES = ("built", "grown")
LAST_SCAN = b"SELECT to_json(scan) FROM hnswf_last_scan() scan"
LABEL_WIDTH, CELL_WIDTH = 24, 18


def sizes(data: Dataset, args: Namespace) -> list[int]:
    largest = min(data.rows, args.rows or data.rows)
    wanted = args.sizes or [*(size for size in SIZES if size < largest), largest]
    return sorted({min(size, largest) for size in wanted})


def grow(table: Table) -> None:
    """The index gets its name last, so that one that was interrupted is not reused."""
    growing = replace(table, suffix="growing").load(0)
    growing.build()
    growing.copy(np.arange(table.data.rows))
    table.db.run(f"ANALYZE {table.name}; ALTER INDEX {growing.index} RENAME TO {table.index}")


def indexed_table(db: Session, data: Dataset, history: str, rebuild: bool) -> Table:
    """It has no B-trees, so that each query is the index's to answer."""
    table = Table(db, data, HNSWF, Layout(f"recall_{history}"))
    if rebuild and db.exists(table.index):
        db.run(f"DROP INDEX {table.index}")
    if history == GROWN and not db.exists(table.index):
        grow(table)
    return table.ready()


def workloads(data: Dataset, args: Namespace) -> dict[float, Workload]:
    chosen, count = {}, min(args.queries, QUERIES)
    for percent in args.selectivities:
        case = between(f"{percent:g}%", percent / 100) if percent < 100 else CASES["none"]
        chosen[percent] = Workload(data, case, args.limit, most_queries=count, fewest_queries=count)
    cache_exact_answers(list(chosen.values()))
    return chosen


def measure(workload: Workload, configuration: Configuration) -> Record:
    statement = Statement(workload, configuration)
    pgconn = statement.db.connection.pgconn
    answers, reports = [], []
    for query in range(workload.queries):
        answers.append(statement.run(query))
        report = checked(pgconn.exec_(LAST_SCAN))
        reports.append(report.get_value(0, 0) if report.ntuples else None)
    # Under another plan the reports are those of an earlier scan.
    indexed = configuration.table.index in statement.plan(0)
    scans = [json.loads(report) for report in reports if report and indexed]
    graded = summarize(workload, answers)
    return {name: graded[name] for name in ("queries", "recall", "short")} | summarize_scans(scans)


def cell(result: Record) -> str:
    if result["distances"] is None:
        return f"{result['recall']:.3f} no index"
    initial = result["strategy"].split(",")[0].split(">")[-1][0]
    return f"{result['recall']:.3f} {initial} {result['distances']:.0f}/{result['fetches']:.0f}"


def show(label: str, cells: list[str], last: object) -> None:
    print(label.ljust(LABEL_WIDTH), *(each.ljust(CELL_WIDTH) for each in cells), last, flush=True)


def lines(db: Session, data: Dataset, args: Namespace) -> Iterator[tuple[str, list[Record]]]:
    """The results for each size, kind and history, by selectivity."""
    settings = args.set | ({"hnswf.target_recall": args.target} if args.target else {})
    histories = [history for history in HISTORIES if getattr(args, history)] or HISTORIES
    tables: dict[tuple[str, str], Table] = {}
    for size in sizes(data, args):
        for kind in (kind for kind in kinds.available(data) if kind in args.kinds):
            part = kinds.with_queries(data.sized(size), kind)
            chosen = workloads(part, args)
            for history in histories:
                if (part.name, history) not in tables:
                    tables[part.name, history] = indexed_table(db, part, history, args.rebuild)
                configuration = Configuration(tables[part.name, history], settings)
                facts = {"rows": part.rows, "kind": kind, "history": history}
                results = [
                    facts | {"percent": percent} | measure(workload, configuration)
                    for percent, workload in chosen.items()
                ]
                db.configure({})
                yield f"{size:,} {kind} {history}", results


def lowest(results: list[Record]) -> Record:
    """The lowest recall of each kind of query, or None if it was not measured."""
    return {
        kind: min((each["recall"] for each in results if each["kind"] == kind), default=None)
        for kind in kinds.KINDS
    }


def destination(data: Dataset, args: Namespace) -> ResultTable:
    """Other LIMITs and targets than the defaults are saved apart."""
    table = result_table("recall", data, args)
    table.name += f", LIMIT {args.limit}" if args.limit != 10 else ""
    table.name += f", target {args.target:g}" if args.target else ""
    return table


def recall(db: Session, data: Dataset, args: Namespace) -> None:
    saved = destination(data, args)
    print(f"\n{saved.name}: recall, strategy's initial, rows scored/heap reads")
    show("", [f"{percent:g}%" for percent in args.selectivities], "short")
    measured: list[Record] = []
    for label, results in lines(db, data, args):
        entries = {f"{label} {each['percent']:g}%": each for each in results}
        workdir.save(saved.experiment, saved.name, entries)
        show(label, [cell(each) for each in results], sum(each["short"] for each in results))
        measured += results
    figures = (f"{kind} {low:.3f}" for kind, low in lowest(measured).items() if low is not None)
    print("lowest recall:", ", ".join(figures))
