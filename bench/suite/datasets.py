"""Data sets: shuffled vectors, held-out queries, and seeded filter columns."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from . import bm25, sources, synthetic
from .corpus import Document
from .texts import TEXT_SETS, TextSet
from .vectortypes import BITS, DENSE, SPARSE, Dense
from .workdir import Array, cached_array, progress

QUERIES = 500
PRICES = 1_000_000
CLUSTERS = 10
SAMPLE = slice(QUERIES, QUERIES + 20_000)  # the rows that k-means sees
SPARE_ROWS = 2000  # that the largest sets keep for inserts
SYNTHETIC_ROWS = 200_000
OPERATORS = {
    "l2": "<->",
    "cosine": "<=>",
    "ip": "<#>",
    "l1": "<+>",
    "hamming": "<~>",
    "jaccard": "<%>",
}


def nearest(vectors: Array, centres: Array) -> Array:
    return np.asarray(((centres**2).sum(axis=1) - 2 * vectors @ centres.T).argmin(axis=1))


@dataclass(frozen=True)
class Dataset:
    """The first QUERIES shuffled vectors are the queries; row i is the one after them."""

    name: str
    metric: str
    rows: int
    source: str
    source_rows: int
    generate: Callable[[int], Array]
    questions: Callable[[int], Array] | None = None
    text: TextSet | None = None
    # Queries of another kind, in place of those that are held out.
    kind: str = ""
    other_queries: Array | None = None
    type: Dense = DENSE

    @property
    def title(self) -> str:
        """Names what depends on the queries as well as the rows."""
        return f"{self.name} {self.kind}".strip()

    def head(self, rows: int | None) -> "Dataset":
        """The first rows, as a data set with tables and results of its own."""
        if rows is None or rows >= self.rows:
            return self
        return replace(self, name=f"{self.name}_{rows}", rows=rows)

    def sized(self, rows: int | None) -> "Dataset":
        """A smaller data set, whose queries bear the same relation to its rows."""
        return self.head(rows)

    def under(self, metric: str | None) -> "Dataset":
        """The same vectors under another metric."""
        if metric is None or metric == self.metric:
            return self
        if metric not in self.type.metrics:
            sys.exit(f"{self.name} takes only the metrics {', '.join(self.type.metrics)}")
        return replace(self, name=f"{self.name}_{metric}", metric=metric)

    def order(self, generated: int) -> Array:
        """Which of the generated vectors are the queries, and then the rows."""
        return np.random.default_rng(0).permutation(generated)[: self.source_rows + QUERIES]

    @cached_property
    def shuffled(self) -> Array:
        def compute() -> Array:
            progress(f"preparing {self.source}")
            vectors = self.generate(self.source_rows + QUERIES)
            return vectors.take(self.order(len(vectors)), axis=0)

        return cached_array(self.source, compute)

    @property
    def dimensions(self) -> int:
        return int(self.shuffled.shape[1])

    @cached_property
    def queries(self) -> Array:
        chosen = self.shuffled[:QUERIES] if self.other_queries is None else self.other_queries
        return np.array(chosen, np.float32)

    def vectors(self, ids: Array) -> Array:
        return np.asarray(self.shuffled[QUERIES + ids], np.float32)

    def points(self, vectors: Array) -> Array:
        """Vectors as k-means should see them."""
        floats = vectors.astype(np.float32)
        return sources.unit(floats) if self.metric == "cosine" else floats

    def first_centres(self, sample: Array) -> Array:
        return sample[:CLUSTERS]

    @cached_property
    def clusters(self) -> Array:
        """The nearest k-means centre of each held-out query, and then of each row."""

        def compute() -> Array:
            sample = self.points(self.shuffled[SAMPLE])
            centres = self.first_centres(sample).copy()
            for _ in range(20):
                owner = nearest(sample, centres)
                for centre in np.unique(owner):
                    centres[centre] = sample[owner == centre].mean(axis=0)
            parts = np.array_split(self.shuffled, self.source_rows // 20_000 + 1)
            return np.concatenate([nearest(self.points(part), centres) for part in parts])

        return cached_array(f"{self.source}.{self.metric}.clusters", compute)

    @cached_property
    def query_clusters(self) -> Array:
        if self.other_queries is None:
            return self.clusters[:QUERIES]
        sample, owner = self.points(self.shuffled[SAMPLE]), self.clusters[SAMPLE]
        used = np.unique(owner)
        centres = np.array([sample[owner == cluster].mean(axis=0) for cluster in used])
        return np.asarray(used[nearest(self.points(self.queries), centres)])

    @cached_property
    def metadata(self) -> dict[str, Array]:
        """A text set's real filter columns, for each held-out query and then each row."""
        if self.text is None:
            return {}
        order = self.order(self.source_rows + QUERIES)
        return {name: values[order] for name, values in self.text.columns().items()}

    @property
    def documents(self) -> list[Document]:
        """Those that a text set's "document" column refers to."""
        if self.text is None:
            return []
        return self.text.corpus.documents[: self.metadata["document"].max() + 1]

    @cached_property
    def columns(self) -> dict[str, Array]:
        """The filter columns of every row of the source, by id."""
        random = np.random.default_rng(3)
        values = {"five": 5, "cat": 10, "tenant": 100, "price": PRICES}
        drawn = {name: random.integers(n, size=self.source_rows) for name, n in values.items()}
        derived = {"cluster": self.clusters} | self.metadata
        return drawn | {name: column[QUERIES:] for name, column in derived.items()}


class Chunked(Dataset):
    """Rows that come document by document, and stay in that order."""

    def order(self, generated: int) -> Array:
        queries, rows = np.split(super().order(generated), [QUERIES])
        return np.concatenate([queries, np.sort(rows)])

    def first_centres(self, sample: Array) -> Array:
        """The first rows would all be of one document."""
        return super().first_centres(np.random.default_rng(8).permutation(sample))

    def head(self, rows: int | None) -> Dataset:
        """Its queries are not those of sized(), so it needs another name."""
        first = super().head(rows)
        return self if first is self else replace(first, name=f"{self.name}_first{rows}")

    def sized(self, rows: int | None) -> Dataset:
        """The first documents.  The queries are held out of these, so they have siblings here."""
        first = super().head(rows)
        return self if first is self else replace(first, source=first.name, source_rows=first.rows)


class TermWeights(Chunked):
    """Sparse vectors of the chunks of text384, whose topics they take for their clusters."""

    @cached_property
    def embedded(self) -> Dataset:
        return BUILT_IN["text384"].sized(self.source_rows)

    @cached_property
    def clusters(self) -> Array:
        return self.embedded.clusters

    @cached_property
    def query_clusters(self) -> Array:
        questions = TEXT384.questions(QUERIES) if self.kind == "question" else None
        return replace(self.embedded, other_queries=questions).query_clusters


def whole(
    name: str, metric: str, rows: int, generate: Callable[[int], Array], spare: int = 0
) -> Dataset:
    return Dataset(name, metric, rows, name, rows + spare, generate)


def documents(name: str, chunks: int) -> Dataset:
    generator, rows = synthetic.Documents(chunks), SYNTHETIC_ROWS
    return Chunked(name, "cosine", rows, name, rows, generator.rows, generator.questions)


def text_set(text: TextSet) -> Dataset:
    name, rows = text.name, text.rows
    return Chunked(name, "cosine", rows, name, rows, text.chunks, text.questions, text)


def sign_bits(text: TextSet) -> Dataset:
    def signs(vectors: Callable[[int], Array]) -> Callable[[int], Array]:
        return lambda count: (vectors(count) > 0).astype(np.uint8)

    name, rows = f"{text.name}_bits", text.rows
    chunks, questions = signs(text.chunks), signs(text.questions)
    return Chunked(name, "hamming", rows, name, rows, chunks, questions, type=BITS)


def term_weights(name: str, text: TextSet) -> Dataset:
    weights, rows = bm25.Weights(text), text.rows
    return TermWeights(name, "ip", rows, name, rows, weights.chunks, weights.questions, type=SPARSE)


TEXT384 = TEXT_SETS["text384"]
TOPICS = whole("topics", "cosine", SYNTHETIC_ROWS, synthetic.topics)
WORDS = whole("words", "cosine", 340_000, sources.words)
BUILT_IN = {
    data.name: data
    for data in [
        whole("sift", "l2", 1_000_000, sources.sift),
        WORDS,
        WORDS.under("ip"),
        whole("wide", "cosine", 100_000, sources.wide),
        whole("fashion", "l2", 60_000, sources.fashion),
        whole("sift10m", "l2", 10_000_000, sources.sift, SPARE_ROWS),
        whole("wide1m", "cosine", 1_000_000, sources.wide, SPARE_ROWS),
        documents("documents", 20),
        documents("long_documents", 100),
        replace(TOPICS, questions=synthetic.other_topics),
        *map(text_set, TEXT_SETS.values()),
        sign_bits(TEXT384),
        term_weights("bm25", TEXT384),
    ]
}


def find(name: str) -> Dataset:
    """A built-in data set by its name, or an .fvecs or HDF5 file by its path."""
    path = Path(name)
    readers = {".fvecs": sources.fvecs, ".hdf5": sources.hdf5, ".h5": sources.hdf5}
    if name in BUILT_IN:
        return BUILT_IN[name]
    if path.suffix in readers and path.is_file():
        vectors = readers[path.suffix](path)
        if len(vectors) <= 2 * QUERIES:
            sys.exit(f"{path} must hold more than {2 * QUERIES} vectors")
        # The name becomes part of table names, so it must be a short identifier.
        name = "file_" + re.sub(r"[^a-z0-9]", "_", path.stem.lower())[:22]
        own_metric = "l2" if path.suffix == ".fvecs" else sources.hdf5_metric(path)
        return whole(name, own_metric, len(vectors) - QUERIES, lambda _: vectors)
    sys.exit(f"{name} is not one of {', '.join(BUILT_IN)}, nor an .fvecs or .hdf5 file")
