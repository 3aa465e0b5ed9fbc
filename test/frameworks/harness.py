"""The rows, the exact answers and the checks that the frameworks' tests share.

Plans are read from what auto_explain writes to the server's log, so a framework runs
on its own connections, with the planner's default settings.
"""

import json
import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import psycopg

HERE = Path(__file__).parent
SERVER_LOG = Path(os.environ["PGHOST"], "log")
DIMENSIONS = 64
LIMIT = 10

# Filters pass at most one row in twenty, so one left to the heap reads 200 rows or more.
MAX_HEAP_FETCHES = 100


@dataclass
class Doc:
    id: int
    tenant: int
    kind: str
    year: int
    starred: bool
    owner: str | None
    tags: list[str]
    city: str
    award: str | None

    @property
    def text(self) -> str:
        return f"doc {self.id}"

    @property
    def embedding(self) -> list[float]:
        return embed(self.text)

    @property
    def meta(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if value is not None}
        fields["place"] = {"city": self.city}
        return fields


Predicate = Callable[[Doc], object]
Case = tuple[Any, Predicate]

# Like a model's embeddings, these vary in fewer directions than they have dimensions.
DIRECTIONS = np.random.RandomState(0).normal(size=(8, DIMENSIONS))


def embed(text: str) -> list[float]:
    random = Random(text)
    return (np.array([random.gauss() for _ in DIRECTIONS]) @ DIRECTIONS).round(3).tolist()


def random_doc(number: int) -> Doc:
    random = Random(number)
    return Doc(
        id=number,
        tenant=random.randrange(50),
        kind=f"kind{random.randrange(100):02}",
        year=random.randrange(1925, 2025),
        starred=random.random() < 0.02,
        owner=random.choices(["ann", "bob", None], [96, 2, 2])[0],
        tags=["all", f"tag{random.randrange(50)}"],
        city=f"city{random.randrange(50)}",
        award="gold" if random.random() < 0.02 else None,
    )


DOCS = [random_doc(number) for number in range(3000)]
VECTORS = np.array([doc.embedding for doc in DOCS])


def cosine_distances(query: list[float]) -> Any:
    return 1 - VECTORS @ query / np.linalg.norm(VECTORS, axis=1) / np.linalg.norm(query)


def recipe(heading: str) -> str:
    """The first code under a heading of the manual's page."""
    page = (HERE / "../../docs/frameworks.md").read_text()
    return page.split(f"## {heading}\n")[1].split("```")[1].split("\n", 1)[1]


def plan_nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for child in node.get("Plans", []):
        yield from plan_nodes(child)


def plans_logged_since(offset: int) -> list[dict[str, Any]]:
    with SERVER_LOG.open() as log:
        log.seek(offset)
        entries = re.split(r" ms  plan:\s*", log.read())[1:]
    return [json.JSONDecoder().raw_decode(entry)[0] for entry in entries]


class FrameworkTest(unittest.TestCase):
    """Each class has a database, which PGDATABASE names, and a directory for a project."""

    project: Path

    @classmethod
    def setUpClass(cls) -> None:
        database = cls.__name__.lower()
        with psycopg.connect(dbname="postgres", autocommit=True) as db:
            db.execute(f"CREATE DATABASE {database}")
        os.environ["PGDATABASE"] = database
        cls.sql("CREATE EXTENSION hnswf_vector CASCADE")
        cls.project = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.load()
        cls.sql("ANALYZE")

    @classmethod
    def load(cls) -> None:
        """Creates the table and the index, and stores DOCS."""
        raise NotImplementedError

    def search(self, condition: Any, query: list[float]) -> Iterable[int]:
        """The ids of the LIMIT nearest rows."""
        raise NotImplementedError

    @staticmethod
    def sql(statement: str) -> list[tuple[Any, ...]]:
        with psycopg.connect(autocommit=True) as db:
            cursor = db.execute(statement)
            return cursor.fetchall() if cursor.description else []

    @classmethod
    def command(cls, *arguments: str) -> str:
        done = subprocess.run(arguments, cwd=cls.project, text=True, capture_output=True)
        if done.returncode != 0:
            raise AssertionError(f"{arguments} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def check_rows(self, found: list[int], matches: Predicate, query: list[float]) -> float:
        """Holds the rows to the filter, the count and the order, and returns their recall."""
        distances = cosine_distances(query)
        exact = sorted((doc.id for doc in DOCS if matches(doc)), key=lambda id: distances[id])
        self.assertTrue(exact, "no row meets the filter")
        self.assertEqual(len(set(found)), min(LIMIT, len(exact)))
        self.assertLessEqual(set(found), set(exact))
        # The server computes in single precision.
        self.assertTrue((np.diff(distances[found]) > -1e-5).all(), "the rows are out of order")
        return len(set(found) & set(exact[:LIMIT])) / len(found)

    def check_plan(self, plans: list[dict[str, Any]]) -> None:
        nodes = [node for plan in plans for node in plan_nodes(plan["Plan"])]
        searches = [node for node in nodes if node.get("Custom Plan Provider") == "hnswf"]
        shown = json.dumps(plans, indent=1)
        self.assertEqual([node["Search"] for node in searches], ["approximate"], shown)
        self.assertNotIn("Sequential Scans", searches[0], shown)
        self.assertLessEqual(searches[0]["Heap Fetches"], MAX_HEAP_FETCHES, shown)

    def check(
        self,
        in_index: list[Case],
        anywhere: Iterable[Case] = (),
        search: Callable[[Any, list[float]], Iterable[int]] | None = None,
    ) -> None:
        """Checks the rows of every case, and that the index does the work of the first kind."""
        recalls = []
        for number, (condition, matches) in enumerate([*in_index, *anywhere]):
            with self.subTest(str(condition)):
                query = embed(f"query {number}")
                offset = SERVER_LOG.stat().st_size
                found = list((search or self.search)(condition, query))
                recalls.append(self.check_rows(found, matches, query))
                if number < len(in_index):
                    self.check_plan(plans_logged_since(offset))
        self.assertGreaterEqual(np.mean(recalls), 0.9)


class NodeTest(FrameworkTest):
    """The framework runs in a program that answers each line of JSON with another."""

    program: subprocess.Popen[str]

    @classmethod
    def start(cls, script: str) -> None:
        for name in (script, "serve.mjs"):
            (cls.project / name).write_text((HERE / name).read_text())
        pipe = subprocess.PIPE
        program = subprocess.Popen(
            ["node", script], cwd=cls.project, stdin=pipe, stdout=pipe, text=True
        )
        cls.program = cls.enterClassContext(program)

    @classmethod
    def link_packages(cls) -> None:
        (cls.project / "node_modules").symlink_to(os.environ["NODE_MODULES"])
        (cls.project / "package.json").write_text('{"type": "module"}')

    @classmethod
    def call(cls, function: str, *arguments: Any) -> Any:
        assert cls.program.stdin and cls.program.stdout
        print(json.dumps([function, *arguments]), file=cls.program.stdin, flush=True)
        return json.loads(cls.program.stdout.readline())
