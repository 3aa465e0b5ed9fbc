"""The two stores of langchain-postgres."""

import asyncio
from typing import Any

import sqlalchemy
from harness import DIMENSIONS, DOCS, LIMIT, Case, FrameworkTest, embed, recipe
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_postgres import Column, PGEngine, PGVector, PGVectorStore

# What the index tests for either store.
COMMON: list[Case] = [
    (None, lambda d: True),
    ({"tenant": 7}, lambda d: d.tenant == 7),
    ({"city": {"$eq": "city3"}}, lambda d: d.city == "city3"),
    ({"starred": True}, lambda d: d.starred),
    ({"year": {"$gt": 2022}}, lambda d: d.year > 2022),
    ({"year": {"$gte": 2023}}, lambda d: d.year >= 2023),
    ({"year": {"$lt": 1927}}, lambda d: d.year < 1927),
    ({"year": {"$lte": 1926}}, lambda d: d.year <= 1926),
    ({"year": {"$between": [1990, 1991]}}, lambda d: 1990 <= d.year <= 1991),
    ({"tenant": {"$in": [7, 500]}}, lambda d: d.tenant == 7),
    ({"city": {"$in": ["city3", "none"]}}, lambda d: d.city == "city3"),
    ({"kind": {"$nin": [f"kind{n:02}" for n in range(98)]}}, lambda d: d.kind >= "kind98"),
    ({"kind": {"$like": "kind04%"}}, lambda d: d.kind == "kind04"),
    ({"award": {"$exists": True}}, lambda d: d.award),
    ({"tenant": 7, "owner": "ann"}, lambda d: d.tenant == 7 and d.owner == "ann"),
    (
        {"$or": [{"tenant": 7}, {"$and": [{"city": "city3"}, {"owner": "ann"}]}]},
        lambda d: d.tenant == 7 or (d.city == "city3" and d.owner == "ann"),
    ),
]

# What it tests only for PGVectorStore.
NEGATIONS: list[Case] = [
    ({"owner": {"$ne": "ann"}}, lambda d: d.owner == "bob"),
    ({"owner": {"$exists": False}}, lambda d: d.owner is None),
    ({"$not": {"tenant": {"$gt": 0}}}, lambda d: d.tenant == 0),
]
ANYWHERE: list[Case] = [
    ({"kind": {"$ilike": "KIND0%"}}, lambda d: d.kind.startswith("kind0")),
    ({"city": {"$like": "%3"}}, lambda d: d.city.endswith("3")),
    ({"city": {"$ne": "city3"}}, lambda d: d.city != "city3"),
]


class SeededEmbeddings(Embeddings):
    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return [embed(text) for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return embed(text)


class LangChainTest(FrameworkTest):
    store: Any

    @classmethod
    def add_documents(cls) -> None:
        cls.store.add_documents([Document(d.text, metadata=d.meta) for d in DOCS])

    def search(self, condition: Any, query: list[float]) -> list[int]:
        found = self.store.similarity_search_by_vector(query, k=LIMIT, filter=condition)
        return [document.metadata["id"] for document in found]


class LangChainPGVector(LangChainTest):
    @classmethod
    def load(cls) -> None:
        engine = sqlalchemy.create_engine("postgresql+psycopg://")
        cls.addClassCleanup(engine.dispose)
        other = PGVector(SeededEmbeddings(), connection=engine, collection_name="other")
        other.add_texts([f"query {n}" for n in range(100)], [d.meta for d in DOCS[:100]])
        cls.store = PGVector(SeededEmbeddings(), connection=engine)
        cls.add_documents()
        cls.sql(recipe("LangChain PGVector"))

    def test_filters(self) -> None:
        self.check(COMMON, NEGATIONS + ANYWHERE)

    def test_repeated_range(self) -> None:
        """A generic plan could not see into the jsonpath, so the store must never get one."""
        self.check([({"year": {"$gt": 2022}}, lambda d: d.year > 2022)] * 14)


class LangChainPGVectorStore(LangChainTest):
    @classmethod
    def load(cls) -> None:
        types = {"tenant": "integer", "kind": "text", "starred": "boolean", "owner": "text"}
        engine = PGEngine.from_connection_string("postgresql+asyncpg://")
        cls.addClassCleanup(lambda: asyncio.run(engine.close()))
        columns = [Column(name, type) for name, type in types.items()]
        engine.init_vectorstore_table("docs", DIMENSIONS, metadata_columns=columns)
        cls.store = PGVectorStore.create_sync(
            engine, SeededEmbeddings(), "docs", metadata_columns=list(types)
        )
        cls.add_documents()
        cls.sql(recipe("LangChain PGVectorStore"))

    def test_filters(self) -> None:
        nested: Case = ({"place.city": "city3"}, lambda d: d.city == "city3")
        self.check([*COMMON, *NEGATIONS, nested], ANYWHERE)

    def test_prepared_statement(self) -> None:
        """The driver prepares each statement, which may get a generic plan from its sixth use."""
        self.check([({"year": {"$gt": 2022}}, lambda d: d.year > 2022)] * 8)
