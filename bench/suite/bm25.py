"""The chunks and questions of a corpus as sparse vectors, whose inner product is BM25."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .texts import TextSet
from .workdir import Array, cached_array

K1, B = 1.2, 0.75
MOST_TERMS = 64


def words(text: str) -> Counter[str]:
    """With no stemming and no stop words."""
    return Counter(re.findall(r"[a-z0-9]+", text.lower()))


@dataclass(frozen=True)
class Weights:
    """A chunk has its words' whole weights, and a question has ones."""

    text: TextSet

    @cached_property
    def counts(self) -> list[Counter[str]]:
        chunks = [chunk for document in self.text.corpus.documents for chunk in document.chunks]
        return [
            words(chunk) for chunk in chunks[: self.text.rows + len(self.text.corpus.questions)]
        ]

    @cached_property
    def frequencies(self) -> Counter[str]:
        return Counter(word for chunk in self.counts for word in chunk)

    def vectors(self, weighted: Iterable[Mapping[str, float]], count: int) -> Array:
        numbers = {word: number for number, word in enumerate(sorted(self.frequencies))}
        result = np.zeros((count, 2, MOST_TERMS), np.float32)
        for row, weights in zip(result, weighted, strict=False):
            known = sorted(weights.keys() & numbers.keys())[:MOST_TERMS]
            row[:, : len(known)] = [numbers[w] for w in known], [weights[w] for w in known]
        return result.reshape(count, -1)

    def chunks(self, count: int) -> Array:
        total = len(self.counts)
        usual = np.mean([chunk.total() for chunk in self.counts])
        rarity = {w: np.log1p((total - n + 0.5) / (n + 0.5)) for w, n in self.frequencies.items()}

        def weigh(chunk: Counter[str]) -> dict[str, float]:
            half = K1 * (1 - B + B * chunk.total() / usual)
            return {word: rarity[word] * n * (K1 + 1) / (n + half) for word, n in chunk.items()}

        return self.vectors(map(weigh, self.counts), count)

    def questions(self, count: int) -> Array:
        def compute() -> Array:
            questions = self.text.corpus.questions
            return self.vectors((dict.fromkeys(words(each), 1.0) for each in questions), count)

        return cached_array(f"{self.text.name}.terms.questions{count}", compute)
