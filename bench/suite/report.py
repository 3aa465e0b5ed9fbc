"""Writes the saved results into docs/benchmarks.md, between its markers."""

import os
import re
from pathlib import Path

from . import plots, recall, workdir
from .cases import CASES, FILTERED
from .measure import geometric_mean
from .results import cell, columns
from .server import MEMORY_MB, Session
from .tables import HNSWF, PGVECTOR
from .workdir import ROOT, Record, progress

DOCS = ROOT / "docs"
SECTION = re.compile(r"(<!-- bench: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

# Only the main comparison shows these; the saved results have them all.
DETAILS = ("p50", "p95", "indexed", "generic", "distances", "peer recall", "peer seconds")


def note_machine(db: Session) -> None:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = "SELECT max(default_version) FROM pg_available_extensions WHERE name = 'vector'"
    facts = {
        "processor": processor[1] if processor else os.uname().machine,
        "cores": os.cpu_count(),
        "memory MB": MEMORY_MB,
        "PostgreSQL": db.value("SHOW server_version"),
        "pgvector": db.value(versions),
    }
    workdir.save("machine", "this", facts)


def table(rows: dict[str, Record]) -> str:
    names = list(dict.fromkeys(name for row in rows.values() for name in columns(row)))
    lines = [["", *names], ["---", *("---:" for _ in names)]]
    lines += [
        [label, *(cell(name, row.get(name)) for name in names)] for label, row in rows.items()
    ]
    escaped = ([text.replace("|", r"\|") for text in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in escaped)


def complete_searches() -> dict[str, Record]:
    return {
        name: rows for name, rows in workdir.saved("search").items() if rows.keys() >= CASES.keys()
    }


def summary() -> dict[str, Record]:
    return {
        name: {
            "unfiltered, times faster": rows["none"]["times faster"],
            "filtered, times faster": geometric_mean(
                rows[case]["times faster"] for case in FILTERED
            ),
            "lowest recall": min(row["recall"] for row in rows.values()),
            "short answers": sum(row["short"] for row in rows.values()),
            "highest p99 / mean": max(row["p99"] / row["mean"] for row in rows.values()),
        }
        for name, rows in complete_searches().items()
    }


def builds() -> dict[str, Record]:
    return {
        name: both[HNSWF]
        | {f"peer {figure}": value for figure, value in both[PGVECTOR].items()}
        | {
            "times faster": both[PGVECTOR]["seconds"] / both[HNSWF]["seconds"],
            "size / peer": both[HNSWF]["size MB"] / both[PGVECTOR]["size MB"],
        }
        if PGVECTOR in both
        else both[HNSWF]
        for name, both in workdir.saved("build").items()
        if HNSWF in both
    }


def interfaces() -> dict[str, Record]:
    """One table, with a pair of columns for each size of table."""
    merged: dict[str, Record] = {}
    sizes = workdir.saved("interfaces")
    # A data set's name alone stands for all its rows, and so comes last.
    for name in sorted(sizes, key=lambda name: ("_" not in name, name)):
        rows = sizes[name]
        for label, row in rows.items():
            figures = {name: row["mean"], f"{name}, times faster": row.get("times faster")}
            merged.setdefault(label, {}).update(figures)
    return merged


def lowest_recalls() -> dict[str, Record]:
    return {
        name: {f"{kind} recall": low for kind, low in recall.lowest(list(rows.values())).items()}
        | {"short": sum(row["short"] for row in rows.values()), "figures": len(rows)}
        for name, rows in workdir.saved("recall").items()
    }


def brief(rows: dict[str, Record]) -> dict[str, Record]:
    return {
        label: {name: value for name, value in row.items() if name not in DETAILS}
        for label, row in rows.items()
    }


SINGLE_TABLES = {
    "summary": summary,
    "build": builds,
    "interfaces": interfaces,
    "recall": lowest_recalls,
}


def section(experiment: str) -> str:
    """The Markdown for one marker; empty if nothing of that experiment has been measured."""
    if experiment == "machine":
        facts = workdir.load("machine", "this")
        return table({"machine": facts}) if facts else ""
    if experiment in SINGLE_TABLES:
        rows = SINGLE_TABLES[experiment]()
        return table(rows) if rows else ""
    parts = []
    if experiment == "search" and complete_searches():
        parts.append(plots.latency(complete_searches(), DOCS / "latency.png"))
    for name, rows in workdir.saved(experiment).items():
        parts.append(f"**{name}**\n\n{table(rows if experiment == 'search' else brief(rows))}")
        if experiment == "strategies":
            parts.append(
                plots.throughput(name, rows, DOCS / f"strategies-{name.replace(' ', '-')}.png")
            )
    return "\n".join(filter(None, parts))


def write() -> None:
    """A section with no saved results keeps the figures that it has."""

    def fill(match: re.Match[str]) -> str:
        text = section(match[2])
        return f"{match[1]}\n{text}\n{match[3]}" if text else match[0]

    for page in (DOCS / "benchmarks.md", ROOT / "README.md"):
        if page.exists():
            page.write_text(SECTION.sub(fill, page.read_text()))
    progress(f"updated {DOCS / 'benchmarks.md'}")
