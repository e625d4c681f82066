"""Entity descriptions: the files that hold them, and their vectors."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import scipy.sparse

from common.name_vectors import TextVectors
from common.reading.delimited import parse_cells
from common.reading.files import kind_of, read_text
from common.reading.options import FOUND_OUT
from common.reading.tables import PARQUET, WORKBOOKS, read_cells
from common.word_vectors import look_up
from common.words import prose_words

# How a spreadsheet saves a cell of several lines.
_QUOTED_AFTER_TAB = re.compile(r'(?<=\t)"(?:[^"\t]|"")*"')


def read_descriptions(path: Path) -> dict[str, str]:
    """From lines of a label and its text. Only the words count, so further cells join the text."""
    if kind_of(path) in (*WORKBOOKS, *PARQUET):
        rows = read_cells(path, 2, FOUND_OUT).to_numpy()
    else:
        text = _QUOTED_AFTER_TAB.sub(lambda cell: " ".join(cell[0].splitlines()), read_text(path))
        rows = parse_cells(text, str(path), 2).to_numpy()
    return {label: " ".join(cells).strip() for label, *cells in rows if any(cells)}


def _after_the_name(path: Path) -> dict[str, str]:
    return {label: text.partition(",")[2] for label, text in read_descriptions(path).items()}


def _from_wikidata(path: Path) -> dict[str, str]:
    records = json.loads(path.read_bytes())
    return {label: record.get("description") or "" for label, record in records.items()}


#: Readers of the files that benchmarks' descriptions are published in.
LAYOUTS: dict[str, Callable[[Path], dict[str, str]]] = {
    "name, gloss": _after_the_name,
    "wikidata": _from_wikidata,
}


def description_vectors(texts: Sequence[str], source: str, trained: int) -> TextVectors:
    """The mean of each text's known words, weighted by their rarity in the first `trained`."""
    ids: dict[str, int] = {}
    uses = [
        (row, ids.setdefault(word, len(ids)))
        for row, text in enumerate(texts)
        for word in dict.fromkeys(prose_words(text))
    ]
    rows, words = np.array(uses, int).reshape(-1, 2).T
    vectors, known = look_up(source, list(ids))
    texts_with = np.bincount(words[rows < trained], minlength=len(ids))
    weights = (known * np.log1p(trained / (1 + texts_with)))[words]
    totals = np.bincount(rows, weights, len(texts))
    shares = (weights / np.where(totals > 0, totals, 1)[rows]).astype(np.float32)
    means = scipy.sparse.csr_array((shares, (rows, words)), (len(texts), len(ids)))
    return TextVectors(means @ vectors, totals > 0, trained)
