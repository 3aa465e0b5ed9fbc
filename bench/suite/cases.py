"""Filter cases, the queries drawn for them, and their exact answers."""

import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from .datasets import CLUSTERS, PRICES, QUERIES, Dataset
from .server import Settings
from .workdir import Array, cached_array, progress

Key = tuple[int, ...]
Draw = Callable[[np.random.Generator, int], Key]

SELECT = "SELECT id FROM {table} WHERE {where} ORDER BY {distance} LIMIT {limit}"


@dataclass(frozen=True)
class Case:
    """A query whose values change from one run to the next.

    "draw" picks a key, given the query vector's own cluster; "matches" says which
    rows that key selects; "bind" turns it into the parameters from $2 on, where an
    Ellipsis stands for the query vector once more.
    """

    name: str
    where: str
    selectivity: float
    draw: Draw
    matches: Callable[[Mapping[str, Array], Key], Array]
    bind: Callable[[Key], Sequence[object]] = list
    sql: str = SELECT
    setup: str = ""
    settings: Settings = field(default_factory=dict)


def equal(name: str, selectivity: float, draw: Draw | None = None, **values: int) -> Case:
    """Equality on each named column, which has that many values."""

    def uniform(random: np.random.Generator, _own: int) -> Key:
        return tuple(int(random.integers(count)) for count in values.values())

    def matches(columns: Mapping[str, Array], key: Key) -> Array:
        tests = [columns[column] == value for column, value in zip(values, key, strict=True)]
        return np.asarray(np.logical_and.reduce(tests))

    where = " AND ".join(f"{column} = ${number}" for number, column in enumerate(values, 2))
    return Case(name, where, selectivity, draw or uniform, matches)


def between(name: str, selectivity: float) -> Case:
    width = round(PRICES * selectivity)

    def draw(random: np.random.Generator, _own: int) -> Key:
        low = int(random.integers(PRICES - width))
        return low, low + width - 1

    def matches(columns: Mapping[str, Array], key: Key) -> Array:
        return (columns["price"] >= key[0]) & (columns["price"] <= key[1])

    return Case(name, "price BETWEEN $2 AND $3", selectivity, draw, matches)


def another_cluster(random: np.random.Generator, own: int) -> Key:
    return ((own + int(random.integers(1, CLUSTERS))) % CLUSTERS,)


CASES = {
    case.name: case
    for case in [
        Case("none", "true", 1, lambda *_: (), lambda columns, _: columns["five"] >= 0),
        between("range 50%", 0.5),
        equal("eq 20%", 0.2, five=5),
        equal("eq 10%", 0.1, cat=10),
        equal("and 2%", 0.02, five=5, cat=10),
        equal("eq 1%", 0.01, tenant=100),
        between("range 1%", 0.01),
        equal("and 0.1%", 0.001, tenant=100, cat=10),
        between("range 0.01%", 0.0001),
        equal("near 10%", 0.1, lambda _, own: (own,), cluster=CLUSTERS),
        equal("far 10%", 0.1, another_cluster, cluster=CLUSTERS),
    ]
}


# The cases of the headline figure.
FILTERED = [name for name in CASES if name not in ("none", "range 0.01%")]


def select(names: Sequence[str] | None, cases: Mapping[str, Case] = CASES) -> list[Case]:
    """Cases by name, in which spaces and percent signs are optional; all by default."""

    def plain(name: str) -> str:
        return name.replace(" ", "").replace("%", "")

    known = {plain(name): case for name, case in cases.items()}
    for name in names or ():
        if plain(name) not in known:
            sys.exit(f"{name} is not one of the cases: {', '.join(known)}")
    return [known[plain(name)] for name in names or cases]


@dataclass(frozen=True)
class Workload:
    """A case on a data set.  "live" lists the ids of a table that has changed."""

    data: Dataset
    case: Case
    limit: int = 10
    live: Array | None = None
    most_queries: int = QUERIES
    fewest_queries: int = 20

    @property
    def queries(self) -> int:
        """Long answers are costly to check, and vary less."""
        return min(self.most_queries, max(self.fewest_queries, 20_000 // self.limit))

    @cached_property
    def keys(self) -> list[Key]:
        random = np.random.default_rng(4)
        clusters = self.data.query_clusters[: self.queries]
        return [self.case.draw(random, int(own)) for own in clusters]

    def precise(self, query: int, ids: Array) -> Array:
        vector = self.data.queries[query : query + 1].astype(np.float64)
        return np.asarray(
            self.data.type.distances(
                self.data.metric, self.data.vectors(ids).astype(float), vector
            )[0]
        )

    def last_of_best(self, query: int, candidates: Array) -> tuple[int, float]:
        best = np.sort(self.precise(query, candidates))[: self.limit]
        return len(best), best[-1] if len(best) else 0

    @cached_property
    def cache_name(self) -> str:
        """Cases that select the same rows share their answers, whatever their SQL."""
        sample = {name: values[:100_000] for name, values in self.data.columns.items()}
        selected = self.case.matches(sample, self.keys[0]).tobytes() + repr(self.keys).encode()
        digest = zlib.crc32(selected + self.data.queries.tobytes())
        return f"{self.data.title}.exact.{digest:08x}.{self.limit}"

    @cached_property
    def exact(self) -> Array:
        """For each query, how many rows the answer has, and the distance of its last."""
        if self.live is not None:
            return search_exactly([self])[0]
        return cache_exact_answers([self])[0]

    def grade(self, query: int, answer: Sequence[int]) -> tuple[float, bool]:
        """The recall of an answer, with ties as hits, and whether it is short."""
        expected, last = self.exact[query]
        ids = np.unique(np.array(answer, int))
        columns = {name: values[ids] for name, values in self.data.columns.items()}
        if not self.case.matches(columns, self.keys[query]).all() or len(ids) < len(answer):
            sys.exit(f"{self.case.name}, query {query}: a row is repeated or fails the filter")
        # The operators compute in single precision, so such near ties are ties too.
        hits = (self.precise(query, ids) <= last + 1e-6 * abs(last)).sum()
        return float(min(hits / expected, 1) if expected else 1), bool(len(ids) < expected)


class Candidates:
    """Each query's nearest matches in single precision, with some to spare for its errors."""

    def __init__(self, workload: Workload) -> None:
        self.workload, self.keep = workload, workload.limit + 32
        self.kept = [(np.zeros(0, int), np.zeros(0, np.float32))] * workload.queries

    def add(self, ids: Array, columns: Mapping[str, Array], matrix: Array) -> None:
        for query, (key, row) in enumerate(zip(self.workload.keys, matrix, strict=True)):
            best, rough = self.kept[query]
            near = row < (rough[-1] if len(rough) == self.keep else np.inf)
            found = np.flatnonzero(near & self.workload.case.matches(columns, key))
            if len(found) > self.keep:
                found = found[np.argpartition(row[found], self.keep)[: self.keep]]
            best, rough = np.append(best, ids[found]), np.append(rough, row[found])
            order = np.argsort(rough)[: self.keep]
            self.kept[query] = best[order], rough[order]

    def answers(self) -> Array:
        return np.array(
            [self.workload.last_of_best(n, ids) for n, (ids, _) in enumerate(self.kept)]
        )


def search_exactly(workloads: Sequence[Workload]) -> list[Array]:
    """The workloads differ only in their cases, so they share the distances."""
    first, data = workloads[0], workloads[0].data
    names = ", ".join(workload.case.name for workload in workloads)
    progress(f"exact answers for {data.title}, {names}, LIMIT {first.limit}")
    ids = np.arange(data.rows) if first.live is None else first.live
    collectors = [Candidates(workload) for workload in workloads]
    for part in np.array_split(ids, len(ids) // 20_000 + 1):
        columns = {name: values[part] for name, values in data.columns.items()}
        matrix = data.type.distances(data.metric, data.vectors(part), data.queries[: first.queries])
        for collector in collectors:
            collector.add(part, columns, matrix)
    return [collector.answers() for collector in collectors]


def cache_exact_answers(workloads: Sequence[Workload]) -> list[Array]:
    """The answers of such workloads, from one search if any of them is not yet kept."""
    search = cache(lambda: search_exactly(workloads))

    def answers(number: int) -> Array:
        return search()[number]

    return [cached_array(each.cache_name, partial(answers, n)) for n, each in enumerate(workloads)]
