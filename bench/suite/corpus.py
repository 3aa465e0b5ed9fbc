"""Documents from Debian's packages, cut into chunks, and questions about them."""

import gzip
import html
import json
import random
import re
import subprocess
import tarfile
import textwrap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import PurePath

from .workdir import place, progress

CHUNK_CHARACTERS = 125  # about 30 tokens
MOST_CHUNKS = 200  # of a document
MOST_QUESTIONS = 4  # of a document, or a few long pages would supply them all
DESCRIPTIONS = "descriptions"
PACKAGES = {
    "debian": (
        "linux-doc-6.1",
        "python3.11-doc",
        "postgresql-doc-15",
        "python-django-doc",
        "python-sqlalchemy-doc",
        "cmake-doc",
        "git-doc",
        "sqlite3-doc",
        "octave-doc",
        "gimp-help-en",
        "libreoffice-help-en-us",
    ),
    "aside": ("perl-doc", "manpages-dev", "manpages"),
}

Stanza = dict[str, str]
Parsed = tuple[list[str], list[str]]  # headings, and paragraphs


@dataclass(frozen=True)
class Document:
    title: str
    source: str
    section: str
    maintainer: str
    tags: list[str]
    size: int  # in kB: the installed package's, or the page's
    questions: list[str]
    chunks: list[str]


def apt_index(kind: str) -> Iterator[Stanza]:
    """The stanzas of apt's lists of one kind."""
    listing = ["apt-get", "-o", "Acquire::Languages=en", "indextargets", "--format", "$(FILENAME)"]
    files = subprocess.check_output([*listing, f"Created-By: {kind}"], text=True).split()
    text = subprocess.check_output(["/usr/lib/apt/apt-helper", "cat-file", *files], text=True)
    for stanza in text.split("\n\n"):
        if fields := re.findall(r"^([\w-]+): (.*(?:\n .*)*)", stanza, re.MULTILINE):
            yield dict(fields)


@cache
def catalogue() -> dict[str, Stanza]:
    subprocess.run(["apt-get", "update", "-qq", "-o", "Acquire::Languages=en"], check=False)
    return {stanza["Package"]: stanza for stanza in apt_index("Packages")}


def document(package: str, headings: list[str], paragraphs: list[str]) -> Document:
    """A document with its package's metadata, in chunks of about equal length."""
    stanza = catalogue()[package]
    text = " ".join(" ".join(paragraphs).split())[: MOST_CHUNKS * CHUNK_CHARACTERS]
    width = len(text) // max(1, round(len(text) / CHUNK_CHARACTERS)) + 8
    chunks = textwrap.wrap(text, width, break_on_hyphens=False)
    phrases = (" ".join(heading.split()) for heading in headings)
    return Document(
        title=package,
        source=DESCRIPTIONS,
        section=stanza.get("Section", ""),
        maintainer=stanza.get("Maintainer", "").split(" <")[0],
        tags=stanza.get("Tag", "").replace(",", " ").split(),
        size=int(stanza.get("Installed-Size", 0)),
        questions=[each for each in phrases if 3 <= len(each.split()) <= 16][:MOST_QUESTIONS],
        chunks=[chunk for chunk in chunks if len(chunk) > CHUNK_CHARACTERS / 3],
    )


def descriptions() -> Iterator[Document]:
    known = catalogue()
    for stanza in apt_index("Translations"):
        if stanza["Package"] in known:
            short, *long = stanza["Description-en"].split("\n")
            yield document(stanza["Package"], [short], [line for line in long if line != " ."])


def parse_html(page: str) -> Parsed:
    def contents(tag: str) -> list[str]:
        found = re.findall(rf"<{tag}(?:\s[^>]*)?>(.*?)</{tag}>", page, re.DOTALL)
        return [html.unescape(re.sub(r"<[^>]*>", "", each)) for each in found]

    # Headings are numbered, and end in the mark of a link to themselves.
    return [re.sub(r"^[\d.\s]+|[¶\uf0c1]", "", each) for each in contents("h[1-3]")], contents("p")


def parse_pod(page: str) -> Parsed:
    blocks = re.sub(r"[A-Z]<+ ?(.*?) ?>+", r"\1", page).split("\n\n")
    headings = [block[6:] for block in blocks if block.startswith("=head")]
    return headings, [block for block in blocks if block[:1].isalpha()]


def parse_roff(page: str) -> Parsed:
    page = re.sub(r"\\f[A-Z]|\\[&%]|\\\[\w+\]", "", page).replace("\\-", "-")
    summary = re.findall(r"^\.SH NAME\n[^.]*? -\s(.*)", page, re.MULTILINE)
    body = re.sub(r"(?s)\n\.EX.*?\n\.EE", "", page.partition(".SH DESCRIPTION")[2])
    lines = re.sub(r"(?m)^\.[BIR]{1,2} ", "", body).splitlines()
    return summary, [line for line in lines if not line.startswith(".")]


def parser_for(path: PurePath) -> Callable[[str], Parsed] | None:
    if {"translations", "_modules"} & set(path.parts):
        return None
    if re.fullmatch(r"man[2457]", path.parent.name) or path.name.endswith(".3.gz"):
        return parse_roff
    return {".html": parse_html, ".pod": parse_pod}.get(path.suffix)


def files(package: str) -> Iterator[tuple[PurePath, bytes]]:
    """The files of a package, which is downloaded and not installed."""
    folder = place("text", "packages")
    folder.mkdir(exist_ok=True)
    if not any(folder.glob(f"{package}_*.deb")):
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
    unpack = ["dpkg-deb", "--fsys-tarfile", str(max(folder.glob(f"{package}_*.deb")))]
    with (
        subprocess.Popen(unpack, stdout=subprocess.PIPE) as process,
        tarfile.open(fileobj=process.stdout, mode="r|") as archive,
    ):
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield PurePath(member.name), file.read()


def pages(package: str) -> Iterator[Document]:
    progress(f"reading {package}")
    for path, content in files(package):
        if parse := parser_for(path):
            raw = gzip.decompress(content) if path.suffix == ".gz" else content
            page = document(package, *parse(raw.decode(errors="replace")))
            yield replace(
                page, title=path.name, source=package, section=path.parent.name, size=len(raw) >> 10
            )


def without_repeats(documents: Iterable[Document]) -> Iterator[Document]:
    """Sibling packages share paragraphs, and pages share headings and footers."""
    seen: set[str] = set()

    def new(texts: list[str]) -> list[str]:
        fresh = [text for text in dict.fromkeys(texts) if text not in seen]
        seen.update(fresh)
        return fresh

    for each in documents:
        if chunks := new(each.chunks):
            yield replace(each, chunks=chunks, questions=new(each.questions))


def collect(name: str) -> list[Document]:
    documents = [page for package in PACKAGES[name] for page in pages(package)]
    if name == "debian":
        documents += descriptions()
    random.Random(5).shuffle(documents)
    return list(without_repeats(documents))


@dataclass(frozen=True)
class Corpus:
    """Documents in a seeded random order, so that the first few are a fair sample.

    Half of the questions are about the first documents, which even a small table
    holds.  The others are about documents that are left out.
    """

    documents: list[Document]
    questions: list[str]


def first_questions(documents: list[Document], count: int) -> tuple[list[str], int]:
    """That many questions, and the number of documents that they come from."""
    questions: list[str] = []
    used = 0
    while len(questions) < count:
        questions += documents[used].questions
        used += 1
    return questions[:count], used


@cache
def load(name: str, questions: int) -> Corpus:
    """The corpus is kept, since embeddings refer to it and packages change."""
    path = place("text", f"{name}.json")
    if not path.exists():
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps([asdict(each) for each in collect(name)]))
        partial.rename(path)
    documents = [Document(**fields) for fields in json.loads(path.read_text())]
    outside, left_out = first_questions(documents, questions // 2)
    inside, _ = first_questions(documents[left_out:], questions // 2)
    pairs = zip(inside, outside, strict=True)
    return Corpus(documents[left_out:], [question for pair in pairs for question in pair])
