"""Throughput under pgbench, from the scripts in bench/pgbench."""

import os
import re
import statistics
import subprocess
import sys
from argparse import Namespace

from . import cases, peer, server, workdir
from .cases import Workload
from .datasets import OPERATORS, QUERIES, Dataset
from .measure import Configuration
from .search import both_tables, result_table
from .server import Session
from .tables import MAIN
from .workdir import ROOT, Record

SCRIPTS = {"none": "none.sql", "eq 10%": "cat.sql", "eq 1%": "tenant.sql"}


def throughput(config: Configuration, script: str, clients: int, seconds: int) -> float:
    """The first half of the run warms the new backends up, and does not count."""
    data = config.table.data
    distance = config.distance.format(operator=OPERATORS[data.metric])
    vector = "(SELECT embedding FROM queries WHERE id = :query)"
    text = (ROOT / "bench" / "pgbench" / script).read_text()
    path = workdir.place("pgbench", script)
    path.write_text(text.format(table=config.table.name, distance=distance.replace("$1", vector)))
    command = [str(server.program("pgbench")), "--no-vacuum", "--protocol=prepared", "--progress=1"]
    command += [f"--file={path}", f"--client={clients}", f"--time={seconds}", "--random-seed=1"]
    options = " ".join(f"-c {name}={value}" for name, value in config.settings.items())
    environment = os.environ | {"PGOPTIONS": options}
    done = subprocess.run(
        [*command, server.conninfo()], env=environment, capture_output=True, text=True, check=False
    )
    rates = [float(rate) for rate in re.findall(r"s, ([\d.]+) tps", done.stderr)]
    if done.returncode or not rates:
        sys.exit(f"pgbench failed:\n{done.stderr}")
    return statistics.mean(rates[len(rates) // 2 :])


def pgbench(db: Session, data: Dataset, args: Namespace) -> None:
    ours, theirs = both_tables(db, data, MAIN, args)
    db.run("CREATE TABLE IF NOT EXISTS queries (id integer PRIMARY KEY, embedding vector)")
    db.run("TRUNCATE queries")
    rows = zip(range(QUERIES), map(str, data.queries.tolist()), strict=True)
    db.connection.cursor().executemany("INSERT INTO queries VALUES (%s, %s)", rows)
    db.run("ANALYZE queries")
    results = result_table("pgbench", data, args, 20)
    for case in cases.select(args.cases, {name: cases.CASES[name] for name in SCRIPTS}):
        for clients in (1, 2, 32):
            load = (SCRIPTS[case.name], clients, args.seconds)
            row: Record = {"queries/s": throughput(Configuration(ours, args.set), *load)}
            if theirs:
                config = peer.configuration(
                    theirs, peer.best_methods(theirs, Workload(data, case))[0]
                )
                row["peer queries/s"] = throughput(config, *load)
                row["times faster"] = row["queries/s"] / row["peer queries/s"]
            results.add(f"{case.name}, clients {clients}", row)
