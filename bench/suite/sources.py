"""Where vectors come from: packages, seeded generators and public file formats."""

import gzip
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from . import packages
from .workdir import Array, progress, work

WALLPAPERS = [
    "plasma-workspace-wallpapers",
    "mate-backgrounds",
    "lomiri-wallpapers-16.04",
    "lomiri-wallpapers-20.04",
    "ukui-wallpapers",
]
WIDE_DIMENSIONS = 1536


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))


def photographs() -> list[Path]:
    listing = subprocess.check_output(["dpkg", "--listfiles", *WALLPAPERS], text=True)
    paths = (Path(line) for line in listing.splitlines())
    return sorted({path.resolve() for path in paths if path.suffix.lower() in (".jpg", ".jpeg")})


def descriptors(scale: float, degrees: float) -> Iterator[Array]:
    """The SIFT descriptors of each photograph, after rescaling and rotating it."""
    import cv2

    detector = cv2.SIFT_create(nfeatures=80_000, contrastThreshold=0.007)
    paths = photographs()
    for number, path in enumerate(paths, 1):
        if number % 10 == 0:
            progress(f"SIFT descriptors of photograph {number} of {len(paths)}")
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        factor = scale * min(1.0, 3400 / max(image.shape))
        image = cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        if degrees:
            height, width = image.shape
            turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1.0)
            image = cv2.warpAffine(image, turn, (width, height))
        _, found = detector.detectAndCompute(image, None)
        if found is not None:
            yield found[:80_000].astype(np.uint8)


def sift(count: int) -> Array:
    """Distinct descriptors; rescaled and rotated copies make up any shortfall."""
    packages.require("python3-opencv", *WALLPAPERS)
    random = np.random.default_rng(1)
    found = np.empty((0, 128), np.uint8)
    scale, degrees = 1.0, 0.0
    while len(found) < count:
        found = np.concatenate([found, *descriptors(scale, degrees)])
        found = np.unique(found.view("V128")).view(np.uint8).reshape(-1, 128)
        progress(f"{len(found):,} distinct descriptors; {count:,} are needed")
        scale, degrees = random.uniform(0.7, 1.0), random.uniform(5, 85)
    return found


def words(_count: int = 0) -> Array:
    """HNSWF_BENCH_SPACY may name a conda prefix that already holds the model."""
    prefix = Path(os.environ.get("HNSWF_BENCH_SPACY", work() / "spacy"))
    if not prefix.exists():
        packages.conda(prefix, "--no-deps", "spacy-model-en_core_web_lg")
    path = next(prefix.glob("**/vocab/vectors"), None)
    if path is None:
        sys.exit(f"{prefix} does not hold spaCy's en_core_web_lg model")
    vectors = np.load(path)
    return np.asarray(vectors[vectors.any(axis=1)])


def wide(count: int) -> Array:
    """Words through one random layer; sums of two words once single ones run out."""
    random = np.random.default_rng(2)
    seeds = unit(random.permutation(words()))[:count]
    pairs = random.integers(len(seeds), size=(2, count - len(seeds)))
    seeds = np.concatenate([seeds, unit(seeds[pairs[0]] + seeds[pairs[1]])])
    layer = random.standard_normal((seeds.shape[1], WIDE_DIMENSIONS), np.float32)
    offset = 0.5 * random.standard_normal(WIDE_DIMENSIONS, np.float32)
    parts = np.array_split(seeds, count // 10_000 + 1)
    return np.concatenate([unit(np.tanh(1.5 * part @ layer) + offset) for part in parts])


def fashion(_count: int) -> Array:
    packages.require("dataset-fashion-mnist")
    files = sorted(Path("/usr/share/datasets/fashion-mnist").glob("*-images-*.gz"))
    pixels = b"".join(gzip.decompress(path.read_bytes())[16:] for path in files)
    return np.frombuffer(pixels, np.uint8).reshape(-1, 784)


def fvecs(path: Path) -> Array:
    """Each row is its length, as a 32-bit integer, and then that many floats."""
    raw = np.fromfile(path, "<i4")
    width = int(raw[0]) + 1 if len(raw) else 0
    if width < 2 or len(raw) % width or (raw[::width] != width - 1).any():
        sys.exit(f"{path} is not an .fvecs file")
    return raw.reshape(-1, width)[:, 1:].view("<f4")


def hdf5(path: Path) -> Array:
    packages.require("python3-h5py")
    import h5py

    with h5py.File(path) as file:
        return np.asarray(file["train"], np.float32)


def hdf5_metric(path: Path) -> str:
    packages.require("python3-h5py")
    import h5py

    with h5py.File(path) as file:
        distance = file.attrs["distance"]
    metrics = {"euclidean": "l2", "angular": "cosine", "dot": "ip"}
    if distance not in metrics:
        sys.exit(f"{path} uses the {distance} distance, which is not supported")
    return metrics[distance]
