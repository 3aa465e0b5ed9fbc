"""The queries that real clients send, each selecting one tenant's 1% of the rows."""

import json
import uuid
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from . import cases
from .cases import CASES, Case, Workload
from .datasets import Dataset
from .measure import Configuration, Unprepared, compare
from .search import both_tables, compare_with_peer, result_table
from .server import Session
from .statements import statements
from .tables import Layout, Table
from .workdir import Record

LAST = 99  # the tenant of the shapes that take no parameter
QUERIES = 100

DOCUMENT = (
    "json_build_object('k', 't' || tenant, 'n', tenant, 'five', five, 'l', ARRAY['t' || tenant])"
)
SCALARS = (
    "tenant",
    "half",
    "flag",
    "deleted",
    "collection",
    "((meta ->> 'n')::integer)",
    "((doc ->> 'n')::float)",
)
CONTAINERS = ("tags", "meta", "(doc::jsonb)")
LAYOUT = Layout(
    "shapes",
    indexes=(*(f"({c})" for c in SCALARS), *(f"USING gin ({c})" for c in (*CONTAINERS, "body"))),
    filters=SCALARS + CONTAINERS,
    select=f"""id, tenant, tenant AS unindexed, 2 * tenant + id % 2 AS half,
        tenant = {LAST} AS flag, nullif(tenant, {LAST}) AS deleted,
        lpad(to_hex(tenant), 32, '0')::uuid AS collection,
        ARRAY['t' || tenant, 'c' || cat] AS tags, {DOCUMENT}::jsonb AS meta, {DOCUMENT} AS doc,
        to_tsvector('simple', 'w' || tenant || 'x' || cat || five) AS body, embedding""",
    before="""CREATE TABLE IF NOT EXISTS collections (name text PRIMARY KEY, uuid uuid UNIQUE);
        CREATE TABLE IF NOT EXISTS members (name text, tenant integer, PRIMARY KEY (name, tenant));
        TRUNCATE collections, members;
        INSERT INTO collections
            SELECT 't' || t, lpad(to_hex(t), 32, '0')::uuid FROM generate_series(0, 99) t;
        INSERT INTO members SELECT 't' || t, t FROM generate_series(0, 99) t;
        ANALYZE collections, members;
        DO $$BEGIN IF to_regrole('by_setting') IS NULL THEN
            CREATE ROLE by_setting; CREATE ROLE by_subquery; END IF; END$$""",
    after="""GRANT SELECT ON {table}, members TO by_setting, by_subquery;
        ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
        CREATE POLICY setting ON {table} TO by_setting
            USING (tenant = current_setting('app.tenant')::integer);
        CREATE POLICY subquery ON {table} TO by_subquery
            USING (tenant IN (SELECT tenant FROM members
                              WHERE name = current_setting('app.user')))""",
)

MATCH = "SELECT id FROM {table} WHERE {where} ORDER BY {distance} LIMIT $4"
FUNCTION = (
    "CREATE FUNCTION pg_temp.{name}(vector, jsonb, float, integer) RETURNS SETOF integer STABLE"
)
CALL = "SELECT * FROM pg_temp.{name}($1, $2, $3, $4)"
SUPABASE = "meta @> $2 AND embedding {operator} $1 < 1 - $3"
HYBRID = """WITH text AS (
        SELECT id, rank() OVER (ORDER BY ts_rank(body, $3::tsquery) DESC) FROM {table}
        WHERE body @@ $3::tsquery ORDER BY 2 LIMIT {limit}),
    semantic AS (
        SELECT id, rank() OVER (ORDER BY {distance}) FROM {table}
        WHERE {where} ORDER BY {distance} LIMIT {limit})
    SELECT id FROM text FULL JOIN semantic USING (id)
    ORDER BY coalesce(1.0 / (60 + text.rank), 0) + coalesce(1.0 / (60 + semantic.rank), 0) DESC"""


def shape(name: str, where: str, bind: Callable[[int], Sequence[object]], **more: Any) -> Case:
    return replace(CASES["eq 1%"], name=name, where=where, bind=lambda key: bind(key[0]), **more)


def fixed(name: str, where: str, *values: object, **more: Any) -> Case:
    return shape(name, where, lambda _: values, draw=lambda *_: (LAST,), **more)


def array(values: Sequence[object]) -> str:
    return "{" + ",".join(map(str, values)) + "}"


def others(tenant: int) -> list[int]:
    return [other for other in range(100) if other != tenant]


def supabase(name: str, language: str, body: str) -> Case:
    """The threshold is one that every row meets."""
    setup = f"{FUNCTION} LANGUAGE {language} AS $${body}$$"
    return shape(
        name, SUPABASE, lambda t: [json.dumps({"k": f"t{t}"}), "-1e9", 10], sql=CALL, setup=setup
    )


SHAPES = {
    case.name: case
    for case in [
        CASES["eq 1%"],
        shape("IN", "half IN ($2, $3)", lambda t: [2 * t, 2 * t + 1]),
        shape("= ANY", "half = ANY($2)", lambda t: [array([2 * t, 2 * t + 1])]),
        shape("<> ALL", "tenant <> ALL($2)", lambda t: [array(others(t))]),
        shape("NOT IN", f"tenant NOT IN ({', '.join(f'${n}' for n in range(2, 101))})", others),
        shape("BETWEEN", "half BETWEEN $2 AND $3", lambda t: [2 * t, 2 * t + 1]),
        fixed("boolean", "flag"),
        fixed("IS NULL", "deleted IS NULL"),
        shape("= ANY(tags)", "$2 = ANY(tags)", lambda t: [f"t{t}"]),
        shape("AND, OR, NOT", "half = $2 OR (tenant = $3 AND NOT half = $2)", lambda t: [2 * t, t]),
        shape("jsonb ->", "(meta -> 'k') = $2", lambda t: [f'"t{t}"']),
        fixed("expression", "(meta ->> 'n')::integer > $2", LAST - 1),
        shape(
            "alias",
            "tenant = $2",
            lambda t: [t],
            sql="SELECT id, {distance} AS d FROM {table} WHERE {where} ORDER BY d LIMIT {limit}",
        ),
        shape(
            "uuid with join",
            "collection = $2",
            lambda t: [str(uuid.UUID(int=t))],
            sql=cases.SELECT.replace("{table}", "{table} JOIN collections ON collection = uuid"),
        ),
        shape(
            "jsonb_path_match",
            "jsonb_path_match(meta, $2, $3)",
            lambda t: ["$.k == $value", json.dumps({"value": f"t{t}"})],
        ),
        shape("jsonb ->> IN", "meta ->> 'k' IN ($2, $3)", lambda t: [f"t{t}", "none"]),
        fixed("json ->>", f"doc ->> 'k' = 't{LAST}'"),
        fixed("json expression", f"(doc ->> 'n')::float > {LAST - 1}"),
        shape("json -> @>", "doc::jsonb -> 'l' @> $2", lambda t: [f'["t{t}"]']),
        shape("json -> ?|", "doc::jsonb -> 'l' ?| $2", lambda t: [array([f"t{t}", "none"])]),
        shape("json -> ?&", "doc::jsonb -> 'l' ?& $2", lambda t: [array([f"t{t}"])]),
        shape(
            "jsonpath, threshold",
            "embedding {operator} $2 < $3 AND doc::jsonb @@ $4::jsonpath",
            lambda t: [..., "1e9", f'$.k == "t{t}" && ($.n == {t} || $.five == 9)'],
        ),
        supabase("SQL function", "sql", MATCH),
        supabase("PL/pgSQL function", "plpgsql", f"BEGIN RETURN QUERY {MATCH}; END"),
        fixed("policy on a setting", "true", settings={"app.tenant": LAST, "role": "by_setting"}),
        fixed(
            "policy on a subquery", "true", settings={"app.user": f"t{LAST}", "role": "by_subquery"}
        ),
        shape("hybrid", "tenant = $2", lambda t: [t, f"w{t}x00"], sql=HYBRID),
        shape("unindexed column", "unindexed = $2", lambda t: [t]),
    ]
}


UNINDEXED = {
    "B-tree query": "SELECT id FROM {table} WHERE {where} ORDER BY price LIMIT {limit}",
    "three levels": """SELECT max(id) FROM (SELECT id, rank() OVER (ORDER BY price)
        FROM (SELECT * FROM {table} WHERE {where} LIMIT {limit}) a ORDER BY 2 LIMIT {limit}) b""",
    "join of four": """SELECT a.id FROM {table} a JOIN {table} b USING (price)
        JOIN {table} c USING (price) JOIN {table} d USING (price)
        WHERE {where} ORDER BY price LIMIT 1""",
}


def hook_overhead(table: Table, sql: str) -> Record:
    """A cheap query that is planned each time, in backends with and without the library."""
    workload = Workload(table.data, replace(CASES["range 0.01%"], sql=sql))
    medians = []
    for _ in range(9):
        plain, hooked = (replace(table, db=Session()) for _ in range(2))
        hooked.db.run("LOAD 'hnswf'")
        configs = {"without": Configuration(plain), "with": Configuration(hooked)}
        measured = compare(workload, configs, workload.queries, Unprepared)
        medians.append([result["p50"] for result in measured.values()])
        for each in (plain, hooked):
            each.db.connection.close()
    without, loaded = np.array(medians).T
    return {
        "without": np.median(without),
        "with": np.median(loaded),
        "ratio": f"{np.median(loaded / without):.3f}",
    }


def hooks(db: Session, data: Dataset, args: Namespace) -> None:
    if args.cases:
        return
    layout = Layout("plain", indexes=("(price)",), select="id, price")
    table = Table(db, data, "postgres", layout).load()
    results = result_table("hooks", data, args)
    for name, sql in UNINDEXED.items():
        results.add(name, hook_overhead(table, sql))


def filters(db: Session, data: Dataset, args: Namespace) -> None:
    ours, theirs = both_tables(db, data, LAYOUT, args)
    db.run(f"ANALYZE {ours.name}")  # for the statistics of the index's expressions
    results = result_table("shapes", data, args, 20)
    baseline = None
    for case in cases.select(args.cases and ["eq 1%", *args.cases], SHAPES):
        row = compare_with_peer(Workload(data, case, most_queries=QUERIES), ours, theirs, args)
        baseline = baseline or row["mean"]
        results.add(case.name, row | {"/ eq 1%": row["mean"] / baseline})


PARTS = {"filters": filters, "statements": statements, "hooks": hooks}
