"""The text sets, and the files that hold their embeddings."""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import corpus
from .workdir import Array, cached_array, place

QUESTIONS = 500
COLUMNS = ("document", "source", "section", "maintainer", "size")
# Version 1 of tokenizers has no Tokenizer.encode().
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

    def vectors(self, start: int, count: int) -> Array:
        if self.embedded() < start + count:
            sys.exit(
                f"{self.name} has {max(0, self.embedded() - QUESTIONS):,} chunks so far, queries "
                f'included; give fewer --rows, or run "bench/run embed {self.name}"'
            )
        return np.memmap(self.path, np.float32, "r", shape=(start + count, self.dimensions))[start:]

    def questions(self, count: int) -> Array:
        return self.vectors(0, count)

    def chunks(self, count: int) -> Array:
        return self.vectors(QUESTIONS, count)

    def columns(self) -> dict[str, Array]:
        """The metadata of each chunk.  Names are replaced by numbers, as foreign keys would be."""

        def compute() -> Array:
            documents = self.corpus.documents
            names = ([getattr(each, column) for each in documents] for column in COLUMNS[1:-1])
            numbers = (np.unique(values, return_inverse=True)[1] for values in names)
            table = np.array([range(len(documents)), *numbers, [each.size for each in documents]])
            return table.repeat([len(each.chunks) for each in documents], axis=1)

        values = cached_array(f"{self.corpus_name}.metadata", compute)
        return dict(zip(COLUMNS, values, strict=True))


TEXT_SETS = {
    each.name: each
    for each in [
        TextSet("text384", 300_000, "debian", "sentence-transformers/all-MiniLM-L6-v2", 384),
        TextSet("text768", 60_000, "debian", "sentence-transformers/all-mpnet-base-v2", 768),
        # Another model and corpus, to check a finished design on data that it was not tuned on.
        TextSet("text_aside", 40_000, "aside", "intfloat/e5-small-v2", 384, "query: ", "passage: "),
    ]
}
