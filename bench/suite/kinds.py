"""The kinds of query: like the rows, questions, about an absent topic, and blends of rows."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .datasets import QUERIES, Dataset
from .workdir import Array

LIKE, QUESTION, ABSENT, BLEND = KINDS = ("like", "question", "absent", "blend")
ABSENT_CLUSTERS = 3


@dataclass(frozen=True, kw_only=True)
class Subset(Dataset):
    """Some of another data set's vectors, in a given order."""

    whole: Dataset
    chosen: Array

    def order(self, _generated: int) -> Array:
        return self.chosen

    @cached_property
    def metadata(self) -> dict[str, Array]:
        return {name: values[self.chosen] for name, values in self.whole.metadata.items()}


def without_clusters(data: Dataset) -> Dataset:
    """The rows of a few clusters leave the table, and the queries are drawn from them."""
    absent = data.clusters[: QUERIES + data.rows] < ABSENT_CLUSTERS
    shuffled = np.random.default_rng(6).permutation(np.flatnonzero(absent))
    rows = QUERIES + np.flatnonzero(~absent[QUERIES:])
    name = f"{data.name}_{ABSENT}"
    return Subset(
        name=name,
        metric=data.metric,
        rows=len(rows),
        source=name,
        source_rows=len(rows),
        generate=lambda _: data.shuffled,
        text=data.text,
        whole=data,
        # Where a small table's clusters hold too few, they repeat, under other filter values.
        chosen=np.concatenate([np.resize(shuffled, QUERIES), rows]),
    )


def blends(data: Dataset) -> Array:
    """Means of 2 to 5 rows, as recommenders send."""
    random = np.random.default_rng(7)
    groups = (random.integers(data.rows, size=size) for size in random.integers(2, 6, QUERIES))
    return np.array([data.vectors(ids).mean(axis=0) for ids in groups])


def available(data: Dataset) -> list[str]:
    return [kind for kind in KINDS if kind != QUESTION or data.questions is not None]


def with_queries(data: Dataset, kind: str) -> Dataset:
    """The data set with that kind of query.  Only "absent" changes its rows."""
    if kind == LIKE:
        return data
    if kind == ABSENT:
        return without_clusters(data)
    if kind == BLEND:
        return replace(data, kind=kind, other_queries=blends(data))
    if data.questions is None:
        sys.exit(f"{data.name} has no questions")
    return replace(data, kind=kind, other_queries=data.questions(QUERIES))
