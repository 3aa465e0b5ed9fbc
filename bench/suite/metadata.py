"""Filter cases on the text sets' real metadata, which is skewed and follows the topics."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from .cases import CASES, Case, Key, equal
from .corpus import Document
from .datasets import Dataset
from .workdir import Array

VARIES = math.nan  # the selectivity, from one query to the next


def same(data: Dataset, column: str) -> Case:
    """The value is that of a random row, so that common values are asked for more often."""

    def draw(random: np.random.Generator, _own: int) -> Key:
        return (int(data.columns[column][random.integers(data.rows)]),)

    return equal(column, VARIES, draw, **{column: 0})


def size_range(data: Dataset) -> Case:
    """From a random row's size up to twice that."""
    case = same(data, "size")

    def matches(columns: Mapping[str, Array], key: Key) -> Array:
        return (columns["size"] >= key[0]) & (columns["size"] <= 2 * key[0])

    where = "size BETWEEN $2 AND $3"
    return replace(case, where=where, matches=matches, bind=lambda key: [key[0], 2 * key[0]])


def tagged(documents: list[Document]) -> Case:
    """A join to the table of documents.  The tag is that of a random tagging."""
    tags = [tag for document in documents for tag in document.tags]

    @cache
    def has(tag: str) -> Array:
        return np.array([tag in document.tags for document in documents])

    return Case(
        "tag",
        "document IN (SELECT id FROM {table}_documents WHERE tags @> ARRAY[$2::text])",
        VARIES,
        draw=lambda random, _: (int(random.integers(len(tags))),),
        matches=lambda columns, key: has(tags[key[0]])[columns["document"]],
        bind=lambda key: [tags[key[0]]],
    )


def cases_of(data: Dataset) -> dict[str, Case]:
    """The usual cases, and those of the data set's metadata."""
    if data.text is None:
        return CASES
    own = [same(data, column) for column in ("source", "section", "maintainer")]
    own += [size_range(data), tagged(data.documents)]
    return CASES | {case.name: case for case in own}
