"""Pretrained word vectors: the shipped subset, a GloVe release, or any text file."""

import io
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from common.arrays import Bools, Floats
from common.downloads import SHIPPED, Download, data_folders, download
from common.errors import UserError
from common.progress import waiting
from common.storage import as_path

GLOVE_6B = Download(
    url="https://nlp.stanford.edu/data/glove.6B.zip",
    sha256="617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
)
RELEASES = {f"glove.6B.{dim}d": GLOVE_6B for dim in (50, 100, 200, 300)}
_PIECE = re.compile(r"[^\W_]+")


def look_up(source: str, words: list[str]) -> tuple[Floats, Bools]:
    """Vectors of lower-case `words`, zero where unknown, and which of them are known.

    A word that the source lacks (`yes-man`) takes the mean of its known pieces. Private words,
    which start with a space, have no vector.
    """
    pieces = {word: [] if word.startswith(" ") else _PIECE.findall(word) for word in words}
    wanted = set(words).union(*pieces.values())
    path = None if source == "builtin" else _locate(source)
    with waiting("reading word vectors"):
        found, dim = _read(path, wanted) if path else _builtin(wanted)
    vectors, known = np.zeros((len(words), dim), np.float32), np.zeros(len(words), bool)
    for row, word in enumerate(words):
        parts = [word] if word in found else [piece for piece in pieces[word] if piece in found]
        if parts:
            vectors[row], known[row] = sum(found[part] for part in parts) / len(parts), True
    return vectors, known


def _builtin(wanted: Collection[str]) -> tuple[dict[str, Floats], int]:
    with np.load(SHIPPED / "glove.6B.100d.subset.npz") as stored:
        words, vectors = stored["words"].tolist(), stored["codes"] * stored["scales"][:, None]
    return {w: v for w, v in zip(words, vectors, strict=True) if w in wanted}, vectors.shape[1]


def _locate(source: str) -> Path:
    if (path := as_path(source)).is_file():
        return path
    if source not in RELEASES:
        choices = ", ".join(["builtin", "none", *RELEASES])
        raise UserError(f"Word vectors {source!r} are no file, and not one of: {choices}.")
    local = (path for folder in data_folders() for path in folder.glob(f"glove/{source}.txt*"))
    return next(local, None) or download(RELEASES[source], f"glove/{source}.txt", f"{source}.txt")


def _read(path: Path, wanted: Collection[str]) -> tuple[dict[str, Floats], int]:
    """Parse only the wanted lines: a full release has millions."""
    found: dict[str, Floats] = {}
    dim = 0
    for number, word, rest in _entries(path):
        lower = word.lower()
        # Of several spellings the lower-case one wins, then the first.
        needed = lower in wanted and (word == lower or lower not in found)
        if dim and not needed:
            continue
        values = rest.split()
        if not dim and len(values) == 1 and (word + values[0]).isdigit():
            continue  # word2vec starts with its counts
        dim = dim or len(values)
        if len(values) > dim:
            continue  # a phrase with spaces, as GloVe 840B has
        try:
            vector = np.asarray_chkfinite(values, np.float32).reshape(dim)
        except ValueError as error:
            raise UserError(
                f"{path}, line {number}: expected a word and its numbers, as in GloVe's, Turian's "
                "or word2vec's text format."
            ) from error
        if needed:
            found[lower] = vector
    if not dim:
        raise UserError(f"{path} holds no word vectors.")
    return found, dim


def _entries(path: Path) -> Iterator[tuple[int, str, str]]:
    try:
        with io.TextIOWrapper(pa.input_stream(path), "utf-8-sig", "replace") as lines:
            for number, line in enumerate(lines, 1):
                if len(parts := line.split(maxsplit=1)) == 2:
                    yield number, parts[0], parts[1]
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error}") from error
