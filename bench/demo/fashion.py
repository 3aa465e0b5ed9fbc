#!/usr/bin/python3
"""Filtered search over Fashion-MNIST, beside the exact answer.  Run by "make demo"."""

import gzip
import time
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
import psycopg

DATA = Path("/usr/share/datasets/fashion-mnist")
KINDS = [
    "t-shirt",
    "trouser",
    "pullover",
    "dress",
    "coat",
    "sandal",
    "shirt",
    "sneaker",
    "bag",
    "boot",
]
QUERIES = 50
EXACT_QUERIES = 5  # a sequential scan is slow, and its time varies little
LIMIT = 10

CREATE_INDEX = "CREATE INDEX clothes_index ON clothes USING hnswf (pixels, kind, price)"
FILTERS = [
    "true",
    "kind = 'sneaker'",
    "kind IN ('coat', 'dress') AND price < 500",
    "kind = 'bag' OR price > 990",
    "price BETWEEN 100 AND 109",
    "kind = 'sandal' AND price < 10",
]

Connection = psycopg.Connection[tuple[Any, ...]]


def read_images(name: str) -> np.ndarray:
    raw = gzip.decompress((DATA / f"{name}-images-idx3-ubyte.gz").read_bytes())
    return np.frombuffer(raw, np.uint8, offset=16).reshape(-1, 28 * 28).astype(np.float32)


def read_labels(name: str) -> list[str]:
    raw = gzip.decompress((DATA / f"{name}-labels-idx1-ubyte.gz").read_bytes())
    return [KINDS[label] for label in raw[8:]]


def real_array(image: np.ndarray) -> str:
    return "{" + ",".join(map(str, image.astype(int).tolist())) + "}"


def load(db: Connection, images: np.ndarray) -> None:
    print(f"Loading {len(images):,} pictures of clothes, with their kind and a made-up price ...")
    prices = np.random.default_rng(1).integers(0, 1000, len(images)).tolist()
    db.execute("CREATE EXTENSION hnswf")
    db.execute("CREATE TABLE clothes (id int, kind text, price int, pixels real[])")
    db.execute("ALTER TABLE clothes ALTER pixels SET STORAGE plain")
    with db.cursor().copy("COPY clothes FROM STDIN") as copy:
        for number, (kind, image) in enumerate(zip(read_labels("train"), images, strict=True)):
            copy.write_row((number, kind, prices[number], real_array(image)))
    db.execute("VACUUM ANALYZE clothes")


def build(db: Connection) -> None:
    print(f"\n{CREATE_INDEX};")
    start = time.perf_counter()
    db.execute(CREATE_INDEX)
    seconds = time.perf_counter() - start
    [(size,)] = db.execute("SELECT pg_size_pretty(pg_relation_size('clothes_index'))")
    print(f"built in {seconds:.1f} s, {size}")


def search_sql(condition: str, vector: str = "%s") -> str:
    return f"SELECT id FROM clothes WHERE {condition} ORDER BY pixels <-> {vector} LIMIT {LIMIT}"


def show_plan(db: Connection, condition: str, query: np.ndarray) -> None:
    print(f"\n{search_sql(condition, '$1')};\n")
    vector = real_array(query)
    explain = "EXPLAIN (ANALYZE, COSTS off, TIMING off, SUMMARY off) "
    for (line,) in db.execute(explain + search_sql(condition, f"'{vector}'")):
        print("  " + line.replace(f"'{vector}'::real[]", "$1"))


def search(db: Connection, condition: str, queries: np.ndarray) -> tuple[list[list[int]], float]:
    """Returns each query's answer, and the mean time in milliseconds."""
    sql = search_sql(condition, "%s::real[]")
    vectors = [real_array(query) for query in queries]
    start = time.perf_counter()
    answers = [[row[0] for row in db.execute(sql, [vector])] for vector in vectors]
    return answers, (time.perf_counter() - start) * 1000 / len(queries)


def nearest(images: np.ndarray, ids: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """The true answers, found without PostgreSQL."""
    rows = images[ids].astype(np.float64)
    distances = (rows * rows).sum(axis=1) - 2 * queries @ rows.T
    return ids[np.argsort(distances, axis=1)[:, :LIMIT]]


def compare(db: Connection, condition: str, images: np.ndarray, queries: np.ndarray) -> None:
    ids = np.array([row[0] for row in db.execute(f"SELECT id FROM clothes WHERE {condition}")])
    answers, index_ms = search(db, condition, queries)
    [(strategy,)] = db.execute("SELECT final_strategy FROM hnswf_last_scan()")
    truths = nearest(images, ids, queries)
    recall = mean(len(set(a) & set(t)) / LIMIT for a, t in zip(answers, truths, strict=True))
    with db.transaction(force_rollback=True):
        db.execute("DROP INDEX clothes_index")
        _, scan_ms = search(db, condition, queries[:EXACT_QUERIES])
    print(
        f"{condition:<42}{len(ids) / len(images):>8.1%}  {strategy:<9}"
        f"{recall:>6.3f}{index_ms:>10.2f}{scan_ms:>13.1f}"
    )


def show_answer(db: Connection, condition: str, query: np.ndarray) -> None:
    [found], _ = search(db, condition, query[None])
    with db.transaction(force_rollback=True):
        db.execute("DROP INDEX clothes_index")
        [exact], _ = search(db, condition, query[None])
    print(f"\n  hnswf: {found}\n  exact: {exact}")


def main() -> None:
    images, queries = read_images("train"), read_images("t10k")[:QUERIES]
    with psycopg.connect(autocommit=True) as db:
        load(db, images)
        build(db)
        show_plan(db, FILTERS[2], queries[0])
        show_answer(db, FILTERS[2], queries[0])
        print(f"\nThe {LIMIT} nearest to each of {QUERIES} other pictures, at default settings:\n")
        print(f"{'WHERE':<42}{'matches':>8}  strategy recall  hnswf ms  no index ms")
        for condition in FILTERS:
            compare(db, condition, images, queries)


if __name__ == "__main__":
    main()
