"""Embeds text sets, going on from where an earlier run stopped.

"bench/run embed" runs this module in a virtual environment that has its packages.
"""

import fcntl
import sys

from .datasets import QUERIES
from .encoder import Encoder
from .texts import TEXT_SETS, TextSet
from .workdir import progress

BLOCK = 2000  # texts between writes


def embed(text: TextSet) -> None:
    chunks = [chunk for document in text.corpus.documents for chunk in document.chunks]
    texts = [text.question_prefix + question for question in text.corpus.questions]
    texts += [text.chunk_prefix + chunk for chunk in chunks[: text.rows + QUERIES]]
    encoder = Encoder(text.model)
    with text.path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        # An interrupted write may have left part of a vector.
        file.truncate(text.embedded() * 4 * text.dimensions)
        for start in range(text.embedded(), len(texts), BLOCK):
            file.write(encoder.encode(texts[start : start + BLOCK]).tobytes())
            file.flush()
            progress(f"{text.name}: {text.embedded():,} of {len(texts):,} texts")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        embed(TEXT_SETS[name])
