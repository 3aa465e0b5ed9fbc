"""Data sets: shuffled vectors, held-out queries, and seeded filter columns."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from . import sources
from .workdir import Array, cached_array, progress

QUERIES = 500
PRICES = 1_000_000
CLUSTERS = 10
SPARE_ROWS = 2000  # that the largest sets keep for inserts
OPERATORS = {"l2": "<->", "cosine": "<=>", "ip": "<#>"}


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

    def head(self, rows: int | None) -> "Dataset":
        """The first rows, as a data set with tables and results of its own."""
        if rows is None or rows >= self.rows:
            return self
        return replace(self, name=f"{self.name}_{rows}", rows=rows)

    def under(self, metric: str | None) -> "Dataset":
        """The same vectors under another metric."""
        if metric is None or metric == self.metric:
            return self
        return replace(self, name=f"{self.name}_{metric}", metric=metric)

    @cached_property
    def shuffled(self) -> Array:
        def compute() -> Array:
            progress(f"preparing {self.source}")
            count = self.source_rows + QUERIES
            vectors = self.generate(count)
            return vectors.take(np.random.default_rng(0).permutation(len(vectors))[:count], axis=0)

        return cached_array(self.source, compute)

    @property
    def dimensions(self) -> int:
        return int(self.shuffled.shape[1])

    @property
    def queries(self) -> Array:
        return self.shuffled[:QUERIES].astype(np.float32)

    def vectors(self, ids: Array) -> Array:
        return np.asarray(self.shuffled[QUERIES + ids], np.float32)

    @cached_property
    def clusters(self) -> Array:
        """The nearest k-means centre of each query, and then of each row."""

        def points(vectors: Array) -> Array:
            floats = vectors.astype(np.float32)
            return sources.unit(floats) if self.metric == "cosine" else floats

        def compute() -> Array:
            sample = points(self.shuffled[QUERIES : QUERIES + 20_000])
            centres = sample[:CLUSTERS].copy()
            for _ in range(20):
                owner = nearest(sample, centres)
                for centre in np.unique(owner):
                    centres[centre] = sample[owner == centre].mean(axis=0)
            parts = np.array_split(self.shuffled, self.source_rows // 20_000 + 1)
            return np.concatenate([nearest(points(part), centres) for part in parts])

        return cached_array(f"{self.source}.{self.metric}.clusters", compute)

    @cached_property
    def columns(self) -> dict[str, Array]:
        """The filter columns of every row of the source, by id."""
        random = np.random.default_rng(3)
        values = {"five": 5, "cat": 10, "tenant": 100, "price": PRICES}
        drawn = {name: random.integers(n, size=self.source_rows) for name, n in values.items()}
        return drawn | {"cluster": self.clusters[QUERIES:]}


def whole(
    name: str, metric: str, rows: int, generate: Callable[[int], Array], spare: int = 0
) -> Dataset:
    return Dataset(name, metric, rows, name, rows + spare, generate)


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
