"""Seeded vectors in tight groups: a row's neighbors are easy to find, and a question's are not."""

from dataclasses import dataclass

import numpy as np

from .workdir import Array


def around(centres: Array, spread: float, seed: int) -> Array:
    noise = np.random.default_rng(seed).standard_normal(centres.shape, np.float32)
    return np.asarray(centres + spread * noise)


def topic_centres(topics: int, dimensions: int, count: int, seed: int) -> Array:
    """That many centres, which cycle through the topics."""
    centres = around(np.zeros((topics, dimensions), np.float32), 1, seed)
    return np.asarray(centres[np.arange(count) % topics])


@dataclass(frozen=True)
class Documents:
    """Chunks lie around their document, and documents around one of 60 topics."""

    chunks: int

    @staticmethod
    def generate(count: int, chunks: int, seed: int) -> Array:
        documents = around(topic_centres(60, 24, count // chunks + 1, seed=10), 0.7, seed)
        return around(documents.repeat(chunks, axis=0)[:count], 0.3, seed + 1)

    def rows(self, count: int) -> Array:
        return self.generate(count, self.chunks, seed=11)

    def questions(self, count: int) -> Array:
        """Each is about one of the topics, and about no stored document."""
        return self.generate(count, 1, seed=13)


def topics(count: int) -> Array:
    """Rows around 70 topics that do not overlap."""
    return around(topic_centres(70, 32, count, seed=15), 0.6, seed=16)


def other_topics(count: int) -> Array:
    return around(topic_centres(count, 32, count, seed=17), 0.6, seed=18)
