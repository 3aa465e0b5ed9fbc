"""Calibrating an index on queries, and fitting the predictors that every index starts from."""

import io
from argparse import Namespace

import numpy as np
from psycopg.errors import Diagnostic

from . import kinds, recall
from .datasets import Dataset
from .server import Session
from .tables import HNSWF, Table
from .workdir import Array, work

# The last queries, so that a measurement on the first 200 has other ones.
CALIBRATION_QUERIES = 300
NAMES = ("HNSWF_PREDICTOR_WALK", "HNSWF_PREDICTOR_SWEEP")
HEADING = "hnswf checkpoints for predictor "
CHECKPOINTS_PER_RUN = 3000
ITERATIONS = 10


def run_calibration(table: Table, queries: Array | None) -> list[tuple[object, ...]]:
    vectors = None if queries is None else queries[-CALIBRATION_QUERIES:].tolist()
    return table.db.run("SELECT * FROM hnswf_calibrate(%s, %s::real[])", (table.index, vectors))


def calibrate(db: Session, data: Dataset, args: Namespace) -> None:
    print("strategy, selectivity, wanted, searches, recall, distances")
    for row in run_calibration(
        Table(db, data, HNSWF).ready(), None if args.reset else data.queries
    ):
        print(*row)


def save_checkpoints(table: Table, queries: Array | None, name: str) -> None:
    """Each run weighs the same, however many checkpoints its searches had."""

    def save(notice: Diagnostic) -> None:
        heading, _, lines = (notice.message_primary or "").partition(":")
        if heading.startswith(HEADING):
            checkpoints = np.loadtxt(io.StringIO(lines))
            chosen = np.random.default_rng(8).choice(checkpoints, CHECKPOINTS_PER_RUN)
            np.save(work() / "checkpoints" / f"{name}.{heading[len(HEADING) :]}.npy", chosen)

    (work() / "checkpoints").mkdir(exist_ok=True)
    session = Session(on_notice=save)
    session.configure({"client_min_messages": "debug4"})
    run_calibration(Table(session, table.data, HNSWF, table.layout), queries)


def logistic_fit(features: Array, misses: Array) -> Array:
    weights = np.zeros(features.shape[1])
    for _ in range(ITERATIONS):
        predicted = 1 / (1 + np.exp(-features @ weights))
        hessian = (features.T * predicted * (1 - predicted)) @ features
        weights += np.linalg.solve(hessian, features.T @ (misses - predicted))
    return weights


def fit(checkpoints: Array) -> Array:
    """The second fit is on the checkpoints at which a search might stop."""
    misses, features = checkpoints[:, 0], checkpoints[:, 1:]
    near_the_end = features @ logistic_fit(features, misses) < -1
    return logistic_fit(features[near_the_end], misses[near_the_end])


def predictors(db: Session, data: Dataset, args: Namespace) -> None:
    """Prints weights for src/model/evidence.c, from this and all earlier data sets."""
    for size in recall.sizes(data, args):
        for kind in kinds.available(data):
            part = kinds.with_queries(data.sized(size), kind)
            table = recall.indexed_table(db, part, recall.BUILT, rebuild=False)
            if kind != kinds.BLEND:
                save_checkpoints(table, None if kind == kinds.LIKE else part.queries, part.title)
            if kind in (kinds.QUESTION, kinds.ABSENT):
                run_calibration(table, None)
    for number, name in enumerate(NAMES):
        files = sorted((work() / "checkpoints").glob(f"*.{number}.npy"))
        weights = fit(np.vstack([np.load(file) for file in files]))
        print(f"[{name}] = {{{{{', '.join(f'{weight:.2f}f' for weight in weights)}}}}},")
