"""Drizzle, with the migration that drizzle-kit makes from the manual's schema."""

from typing import Any

from harness import DOCS, LIMIT, Case, NodeTest, recipe

CONFIG = """export default {
  dialect: "postgresql",
  schema: "schema.ts",
  out: "migrations",
  dbCredentials: { url: "postgresql://" },
};"""

IN_INDEX: list[Case] = [
    (["eq", "tenant", 7], lambda d: d.tenant == 7),
    (["ne", "owner", "ann"], lambda d: d.owner == "bob"),
    (["gt", "tenant", 48], lambda d: d.tenant > 48),
    (["gte", "tenant", 48], lambda d: d.tenant >= 48),
    (["lt", "tenant", 1], lambda d: d.tenant < 1),
    (["lte", "tenant", 1], lambda d: d.tenant <= 1),
    (["between", "tenant", 7, 8], lambda d: 7 <= d.tenant <= 8),
    (["notBetween", "tenant", 1, 48], lambda d: d.tenant in (0, 49)),
    (["inArray", "kind", ["kind04", "kind05"]], lambda d: d.kind in ("kind04", "kind05")),
    (["notInArray", "tenant", list(range(49))], lambda d: d.tenant == 49),
    (["isNull", "owner"], lambda d: d.owner is None),
    (["like", "kind", "kind04%"], lambda d: d.kind == "kind04"),
    (["arrayContains", "tags", ["all", "tag5"]], lambda d: "tag5" in d.tags),
    (["arrayContained", "tags", ["all", "tag5"]], lambda d: "tag5" in d.tags),
    (["arrayOverlaps", "tags", ["none", "tag5"]], lambda d: "tag5" in d.tags),
    (["arrayContains", "meta", {"city": "city3"}], lambda d: d.city == "city3"),
    (
        ["or", ["eq", "tenant", 7], ["and", ["isNotNull", "owner"], ["eq", "kind", "kind04"]]],
        lambda d: d.tenant == 7 or (d.owner and d.kind == "kind04"),
    ),
    (["not", ["gt", "tenant", 0]], lambda d: d.tenant == 0),
]
ANYWHERE: list[Case] = [
    (["ilike", "kind", "KIND0%"], lambda d: d.kind.startswith("kind0")),
    (["notLike", "kind", "kind0%"], lambda d: not d.kind.startswith("kind0")),
]


class Drizzle(NodeTest):
    @classmethod
    def load(cls) -> None:
        cls.link_packages()
        (cls.project / "schema.ts").write_text(recipe("Drizzle"))
        (cls.project / "drizzle.config.js").write_text(CONFIG)
        cls.command("node_modules/.bin/drizzle-kit", "generate")
        cls.command("node_modules/.bin/drizzle-kit", "migrate")
        cls.start("drizzle.mjs")
        cls.call("insert", [{**vars(d), "embedding": d.embedding, "meta": d.meta} for d in DOCS])

    def search(self, condition: Any, query: list[float]) -> list[int]:
        return [row["id"] for row in self.call("byDistance", condition, query, LIMIT)]

    def test_filters(self) -> None:
        self.check(IN_INDEX, ANYWHERE)

    def test_similarity(self) -> None:
        def search(condition: Any, query: list[float]) -> list[int]:
            return [row["id"] for row in self.call("bySimilarity", condition, query, LIMIT)]

        self.check(IN_INDEX, search=search)

    def test_push_keeps_the_index(self) -> None:
        identity = "SELECT 'docs_search'::regclass::oid"
        before = self.sql(identity)
        self.assertIn("No changes", self.command("node_modules/.bin/drizzle-kit", "push"))
        self.assertEqual(self.sql(identity), before)
