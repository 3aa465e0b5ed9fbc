"""The SQL types of vectors: how to send them, and their exact distances."""

import struct

import numpy as np

from . import sources
from .workdir import Array


class Dense:
    """Each type's vectors are the rows of an array of floats."""

    name = "vector"
    metrics: tuple[str, ...] = ("l2", "cosine", "ip", "l1")

    def column(self, floats: int) -> str:
        return f"{self.name}({floats})"

    def binary(self, vector: Array) -> bytes:
        return struct.pack(">hh", len(vector), 0) + vector.astype(">f4").tobytes()

    def literal(self, vector: Array) -> str:
        return str(vector.tolist())

    def distances(self, metric: str, vectors: Array, queries: Array) -> Array:
        """A row for each query, which orders the vectors as the operator does."""
        if metric == "cosine":
            return np.asarray(1 - sources.unit(queries) @ sources.unit(vectors).T)
        if metric == "l1":
            # Parts that stay in the CPU's cache.
            parts = np.array_split(vectors, len(vectors) // 500 + 1)
            return np.hstack([[abs(part - q).sum(axis=1) for q in queries] for part in parts])
        products = queries @ vectors.T
        if metric == "ip":
            return np.asarray(-products)
        squares = (queries**2).sum(axis=1)[:, None]
        return np.asarray(squares - 2 * products + (vectors**2).sum(axis=1))


class Bits(Dense):
    """Zeros and ones."""

    name = "bit"
    metrics = ("hamming", "jaccard")

    def binary(self, vector: Array) -> bytes:
        return struct.pack(">i", len(vector)) + np.packbits(vector > 0).tobytes()

    def literal(self, vector: Array) -> str:
        return "".join("1" if bit else "0" for bit in vector)

    def distances(self, metric: str, vectors: Array, queries: Array) -> Array:
        both = queries @ vectors.T
        either = queries.sum(axis=1)[:, None] + vectors.sum(axis=1) - both
        return np.asarray(either - both if metric == "hamming" else 1 - both / either.clip(1))


class Sparse(Dense):
    """Rising indexes in the first half and their weights in the second, padded with zeros."""

    name = "sparsevec"
    metrics = ("ip", "cosine", "l2")
    dimensions = 1_000_000  # so that a float holds any index

    def column(self, floats: int) -> str:  # noqa: ARG002
        return f"{self.name}({self.dimensions})"

    def terms(self, vector: Array) -> tuple[Array, Array]:
        indexes, weights = vector.reshape(2, -1)
        return indexes[weights != 0].astype(">i4"), weights[weights != 0].astype(">f4")

    def binary(self, vector: Array) -> bytes:
        indexes, weights = self.terms(vector)
        header = struct.pack(">iii", self.dimensions, len(indexes), 0)
        return header + indexes.tobytes() + weights.tobytes()

    def literal(self, vector: Array) -> str:
        terms = (f"{index + 1}:{weight}" for index, weight in zip(*self.terms(vector), strict=True))
        return f"{{{','.join(terms)}}}/{self.dimensions}"

    def distances(self, metric: str, vectors: Array, queries: Array) -> Array:
        """As dense vectors: of the queries' indexes, and then the norm of all others."""
        used = np.unique(np.hsplit(queries, 2)[0])

        def dense(sparse: Array) -> Array:
            indexes, weights = np.hsplit(sparse, 2)
            places = np.searchsorted(used, indexes).clip(max=len(used) - 1)
            known = used[places] == indexes
            rows, columns = np.nonzero(known * weights)
            result = np.zeros((len(sparse), len(used) + 1), sparse.dtype)
            result[rows, places[rows, columns]] = weights[rows, columns]
            result[:, -1] = np.linalg.norm(~known * weights, axis=1)
            return result

        return super().distances(metric, dense(vectors), dense(queries))


DENSE, BITS, SPARSE = Dense(), Bits(), Sparse()
