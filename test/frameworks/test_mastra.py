"""Mastra's PgVector, which sorts by a score and wraps most filters in CASE."""

from typing import Any

from harness import DIMENSIONS, DOCS, LIMIT, Case, NodeTest, cosine_distances, embed, recipe

TABLE = {"indexName": "docs"}

IN_INDEX: list[Case] = [
    (None, lambda d: True),
    ({"city": "city3"}, lambda d: d.city == "city3"),
    ({"tenant": 7}, lambda d: d.tenant == 7),
    ({"starred": True}, lambda d: d.starred),
    ({"place.city": "city3"}, lambda d: d.city == "city3"),
    ({"owner": None}, lambda d: d.owner is None),
    ({"owner": {"$ne": "ann"}}, lambda d: d.owner == "bob"),
    ({"year": {"$gt": 2022}}, lambda d: d.year > 2022),
    ({"year": {"$lt": 1927}}, lambda d: d.year < 1927),
    ({"year": {"$gte": 1990, "$lte": 1991}}, lambda d: 1990 <= d.year <= 1991),
    ({"kind": {"$in": ["kind04", "kind05"]}}, lambda d: d.kind in ("kind04", "kind05")),
    ({"tags": {"$in": ["tag5", "none"]}}, lambda d: "tag5" in d.tags),
    ({"tags": {"$all": ["tag5", "all"]}}, lambda d: "tag5" in d.tags),
    ({"tags": {"$contains": ["tag5"]}}, lambda d: "tag5" in d.tags),
    ({"award": {"$exists": True}}, lambda d: d.award),
    (
        {"$or": [{"tenant": 7}, {"$and": [{"owner": "ann"}, {"year": {"$gt": 2023}}]}]},
        lambda d: d.tenant == 7 or (d.owner == "ann" and d.year > 2023),
    ),
    ({"$nor": [{"owner": "ann"}]}, lambda d: d.owner == "bob"),
]
ANYWHERE: list[Case] = [
    ({"tags": {"$nin": ["tag5"]}}, lambda d: "tag5" not in d.tags),
    ({"tags": {"$size": 2}}, lambda d: len(d.tags) == 2),
    ({"stops": {"$elemMatch": {"city": "city3"}}}, lambda d: d.city == "city3"),
    ({"kind": {"$regex": "0$"}}, lambda d: d.kind.endswith("0")),
    ({"kind": {"$contains": "D0"}}, lambda d: "d0" in d.kind),
    ({"award": {"$exists": False}}, lambda d: not d.award),
    ({"$not": {"year": {"$gt": 1930}}}, lambda d: d.year <= 1930),
]


class Mastra(NodeTest):
    @classmethod
    def load(cls) -> None:
        cls.link_packages()
        cls.start("mastra.mjs")
        cls.call("createIndex", TABLE | {"dimension": DIMENSIONS, "buildIndex": False})
        cls.sql(recipe("Mastra"))
        rows = {
            "ids": [str(d.id) for d in DOCS],
            "vectors": [d.embedding for d in DOCS],
            "metadata": [d.meta | {"stops": [{"city": d.city}]} for d in DOCS],
        }
        cls.call("upsert", TABLE | rows)

    def search(self, condition: Any, query: list[float], **options: Any) -> list[int]:
        options |= {"queryVector": query, "topK": LIMIT, "filter": condition}
        return [int(row["id"]) for row in self.call("query", TABLE | options)]

    def test_filters(self) -> None:
        self.check(IN_INDEX, ANYWHERE)

    def test_least_score(self) -> None:
        query = embed("query")
        distances = cosine_distances(query)
        bound = sum(sorted(distances)[3:5]) / 2
        found = self.search(None, query, minScore=1 - bound)
        self.check_rows(found, lambda d: distances[d.id] < bound, query)

    def test_the_index_is_recognized(self) -> None:
        described = self.call("describeIndex", TABLE)
        self.assertEqual((described["type"], described["metric"]), ("hnswf", "cosine"))
