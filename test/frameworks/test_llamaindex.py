"""LlamaIndex's PostgreSQL store, through its blocking and its asynchronous driver."""

import asyncio
from typing import Any

from harness import DIMENSIONS, DOCS, LIMIT, Case, FrameworkTest, recipe
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores import (
    FilterOperator,
    MetadataFilter,
    MetadataFilters,
    VectorStoreQuery,
)
from llama_index.vector_stores.postgres import PGVectorStore


def where(key: str, operator: str, value: Any = None) -> Any:
    test = MetadataFilter(key=key, operator=FilterOperator[operator], value=value)
    return MetadataFilters(filters=[test])


def combined(condition: str, *filters: Any) -> Any:
    return MetadataFilters(condition=condition, filters=list(filters))


IN_INDEX: list[Case] = [
    (None, lambda d: True),
    (where("city", "EQ", "city3"), lambda d: d.city == "city3"),
    (where("year", "EQ", 2000), lambda d: d.year == 2000),
    (where("year", "GT", 2022), lambda d: d.year > 2022),
    (where("year", "GTE", 2023), lambda d: d.year >= 2023),
    (where("year", "LT", 1927), lambda d: d.year < 1927),
    (where("year", "LTE", 1926), lambda d: d.year <= 1926),
    (where("tenant", "IN", [7, 500]), lambda d: d.tenant == 7),
    (where("owner", "NE", "ann"), lambda d: d.owner == "bob"),
    (where("owner", "NIN", ["ann", "eve"]), lambda d: d.owner == "bob"),
    (where("owner", "IS_EMPTY"), lambda d: d.owner is None),
    (where("tags", "CONTAINS", "tag5"), lambda d: "tag5" in d.tags),
    (where("tags", "ANY", ["tag5", "none"]), lambda d: "tag5" in d.tags),
    (where("tags", "ALL", ["tag5", "all"]), lambda d: "tag5" in d.tags),
    (
        combined(
            "or",
            where("city", "EQ", "city3"),
            combined("and", where("owner", "EQ", "ann"), where("year", "GT", 2023)),
        ),
        lambda d: d.city == "city3" or (d.owner == "ann" and d.year > 2023),
    ),
]
ANYWHERE: list[Case] = [
    (where("kind", "TEXT_MATCH", "d0"), lambda d: "d0" in d.kind),
    (where("kind", "TEXT_MATCH_INSENSITIVE", "D0"), lambda d: "d0" in d.kind),
    (where("tenant", "EQ", 7), lambda d: d.tenant == 7),
]


def request(condition: Any, query: list[float]) -> Any:
    return VectorStoreQuery(query_embedding=query, similarity_top_k=LIMIT, filters=condition)


class LlamaIndex(FrameworkTest):
    store: Any

    @classmethod
    def load(cls) -> None:
        cls.store = PGVectorStore.from_params(
            connection_string="postgresql+psycopg2://",
            async_connection_string="postgresql+asyncpg://",
            table_name="docs",
            embed_dim=DIMENSIONS,
        )
        cls.store.add(
            [
                TextNode(id_=str(d.id), text=d.text, embedding=d.embedding, metadata=d.meta)
                for d in DOCS
            ]
        )
        cls.sql(recipe("LlamaIndex"))

    def search(self, condition: Any, query: list[float]) -> list[int]:
        return [int(id) for id in self.store.query(request(condition, query)).ids]

    def test_filters(self) -> None:
        self.check(IN_INDEX, ANYWHERE)

    def test_asynchronous(self) -> None:
        def search(condition: Any, query: list[float]) -> list[int]:
            return [int(id) for id in loop.run(self.store.aquery(request(condition, query))).ids]

        with asyncio.Runner() as loop:
            self.check(IN_INDEX, search=search)
            loop.run(self.store.close())
