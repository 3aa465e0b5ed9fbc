#!/usr/bin/python3
"""Sends the queries that applications send, through their drivers.

Python works out each answer by itself.  Every filter matches about one row in a
hundred, so a scan that left it to the heap would read a hundred rows for each result.
"""

import json
import math
import random
import unittest
import uuid
from functools import partial
from types import SimpleNamespace

import psycopg
import sqlalchemy as sa
from psycopg.types.json import Jsonb
from sqlalchemy.dialects import postgresql as pg

LIMIT = 10
COLLECTIONS = [uuid.UUID(int=n) for n in range(100)]
RANDOM = random.Random(1)


def random_vector():
    return [RANDOM.randrange(-4096, 4096) / 4096 for _ in range(16)]  # exact as a real


def random_doc(number):
    k, n = RANDOM.randrange(100), RANDOM.randrange(100)
    return SimpleNamespace(
        id=number,
        embedding=random_vector(),
        tenant=RANDOM.randrange(100),
        kind=f"kind{RANDOM.randrange(10)}",
        starred=RANDOM.random() < 0.01,
        owner=None if RANDOM.random() < 0.01 else number,
        collection=RANDOM.choice(COLLECTIONS),
        tags=[f"tag{RANDOM.randrange(200)}" for _ in range(2)],
        meta={"k": f"v{k}", "n": n},
        notes={"k": f"v{n}", "list": [f"x{k}"]},
    )


DOCS = [random_doc(number) for number in range(20000)]
QUERY = random_vector()
NEAREST_FIRST = sorted(DOCS, key=lambda doc: math.dist(doc.embedding, QUERY))


class Load(unittest.TestCase):
    def test_load(self):
        with psycopg.connect() as db:
            db.execute("""
                CREATE TABLE docs (id int, embedding real[], tenant int, kind text, starred bool,
                    owner int, collection uuid, tags text[], meta jsonb, notes json)""")
            with db.cursor().copy("COPY docs FROM STDIN") as copy:
                for doc in DOCS:
                    *plain, meta, notes = vars(doc).values()
                    copy.write_row([*plain, json.dumps(meta), json.dumps(notes)])
            db.execute("""
                CREATE INDEX docs_index ON docs USING hnswf (embedding, tenant, kind, starred,
                    owner, collection, tags, meta, ((meta ->> 'n')::integer), (notes::jsonb));
                ANALYZE docs""")
            self.assertEqual(db.execute("SELECT count(*) FROM docs").fetchone(), (len(DOCS),))


class ClientTest(unittest.TestCase):
    def check(self, search, execute, matches):
        """Holds a search to the exact answer, and to being filtered in the index."""
        ranked = [doc.id for doc in NEAREST_FIRST if matches(doc)]
        self.assertGreater(len(ranked), LIMIT)

        found = [row[0] for row in search()]
        self.assertEqual(len(found), LIMIT)
        self.assertEqual(found, [number for number in ranked if number in found])
        [(fetches,)] = execute("SELECT heap_fetches FROM hnswf_last_scan()")
        self.assertLessEqual(fetches, 10 * LIMIT)

        execute("SET hnswf.target_recall = 1")
        self.assertEqual([row[0] for row in search()], ranked[:LIMIT])


class Psycopg(ClientTest):
    """Parameters are bound by the server."""

    plans = "force_custom_plan"
    shapes = [
        ("tenant = %s", [7], lambda d: d.tenant == 7),
        ("tenant = ANY(%s)", [[7, 500]], lambda d: d.tenant == 7),
        ("tenant <> ALL(%s)", [list(range(99))], lambda d: d.tenant == 99),
        ("tenant BETWEEN %s AND %s", [7, 8], lambda d: 7 <= d.tenant <= 8),
        ("collection = %s", [COLLECTIONS[3]], lambda d: d.collection == COLLECTIONS[3]),
        ("%s = ANY(tags)", ["tag5"], lambda d: "tag5" in d.tags),
        ("meta @> %s", [Jsonb({"k": "v4"})], lambda d: d.meta["k"] == "v4"),
        ("(meta -> 'k') = %s", [Jsonb("v4")], lambda d: d.meta["k"] == "v4"),
        ("meta ->> 'k' IN (%s, %s)", ["v4", "none"], lambda d: d.meta["k"] == "v4"),
        ("(meta ->> 'n')::integer > %s", [98], lambda d: d.meta["n"] > 98),
        (
            "jsonb_path_match(meta, %s, %s)",
            ["$.k == $value", Jsonb({"value": "v4"})],
            lambda d: d.meta["k"] == "v4",
        ),
        ("notes ->> 'k' = %s", ["v4"], lambda d: d.notes["k"] == "v4"),
        ("notes::jsonb -> 'list' @> %s", ['["x4"]'], lambda d: "x4" in d.notes["list"]),
        ("notes::jsonb -> 'list' ?| %s", [["x4", "y"]], lambda d: "x4" in d.notes["list"]),
        (
            "embedding <-> %s::real[] < %s AND meta::jsonb @@ %s::jsonpath",
            [QUERY, 100.0, '$.k == "v4" && ($.n < 90 || $.n > 95)'],
            lambda d: d.meta["k"] == "v4" and not 90 <= d.meta["n"] <= 95,
        ),
    ]

    def test_shapes(self):
        for condition, values, matches in self.shapes:
            # Each is the first query of its connection.
            with self.subTest(condition), psycopg.connect(autocommit=True) as db:
                db.execute(f"SET plan_cache_mode = {self.plans}")
                db.execute("SET hnsw.ef_search = 40")
                sql = (
                    "SELECT id, embedding <-> %s::real[] AS distance FROM docs "
                    f"WHERE {condition} ORDER BY distance LIMIT %s"
                )
                search = partial(db.execute, sql, [QUERY, *values, LIMIT], prepare=True)
                self.check(search, db.execute, matches)


class PsycopgGenericPlans(Psycopg):
    plans = "force_generic_plan"


class SQLAlchemy(ClientTest):
    """SQLAlchemy writes the SQL, and psycopg2 puts the values into its text."""

    def test_shapes(self):
        engine = sa.create_engine("postgresql+psycopg2://", poolclass=sa.pool.NullPool)
        c = sa.Table("docs", sa.MetaData(), autoload_with=engine).c
        query = sa.cast(QUERY, pg.ARRAY(sa.REAL))
        distance = c.embedding.op("<->", return_type=sa.Float)(query).label("distance")
        for condition, matches in [
            (c.tenant.in_([7, 500]), lambda d: d.tenant == 7),
            (c.tenant.not_in(range(99)), lambda d: d.tenant == 99),
            (c.starred, lambda d: d.starred),
            (c.owner.is_(None), lambda d: d.owner is None),
            (c.tags.any("tag5"), lambda d: "tag5" in d.tags),
            (c.meta.contains({"k": "v4"}), lambda d: d.meta["k"] == "v4"),
            (c.meta["k"].astext == "v4", lambda d: d.meta["k"] == "v4"),
            (c.meta["n"].astext.cast(sa.Integer) > 98, lambda d: d.meta["n"] > 98),
            (
                ~((c.kind != "kind1") | (c.tenant >= 5)) | (c.starred & (c.tenant < 50)),
                lambda d: (d.kind == "kind1" and d.tenant < 5) or (d.starred and d.tenant < 50),
            ),
        ]:
            statement = sa.select(c.id, distance).where(condition).order_by(distance).limit(LIMIT)
            with self.subTest(str(condition)), engine.connect() as db:
                self.check(partial(db.execute, statement), db.exec_driver_sql, matches)


if __name__ == "__main__":
    unittest.main()
