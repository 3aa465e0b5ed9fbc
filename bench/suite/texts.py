"""The text sets, and the files that hold their embeddings."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import corpus
from .workdir import Array, place

QUESTIONS = 500
REQUIREMENTS = ["huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers<1"]


@dataclass(frozen=True)
class TextSet:
    name: str
    rows: int
    corpus_name: str
    model: str
    dimensions: int
    question_prefix: str = ""
    chunk_prefix: str = ""

    @property
    def corpus(self) -> corpus.Corpus:
        return corpus.load(self.corpus_name, QUESTIONS)

    @property
    def path(self) -> Path:
        """Bare floats: the questions' vectors, and then those of the chunks embedded so far."""
        return place("text", f"{self.name}.f32")

    def embedded(self) -> int:
        return self.path.stat().st_size // (4 * self.dimensions) if self.path.exists() else 0

    def vectors(self) -> Array:
        return np.memmap(self.path, np.float32, "r", shape=(self.embedded(), self.dimensions))


TEXT_SETS = {
    each.name: each
    for each in [
        TextSet("text384", 300_000, "debian", "sentence-transformers/all-MiniLM-L6-v2", 384),
        TextSet("text768", 60_000, "debian", "sentence-transformers/all-mpnet-base-v2", 768),
        # Another model and corpus, to check a finished design on data that it was not tuned on.
        TextSet("text_aside", 40_000, "aside", "intfloat/e5-small-v2", 384, "query: ", "passage: "),
    ]
}
