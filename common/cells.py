"""Reading a delimited text file as a grid of strings."""

import csv
import io
import re
from collections import Counter
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa

from common.errors import UserError

SEPARATORS = "\t,;|"
SAMPLED_LINES = 200
MOST_COLUMNS = 256


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if its name ends as a compressed file's does."""
    try:
        with pa.input_stream(path) as stream:
            return bytes(stream.read())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error}") from error


def read_text(path: Path) -> str:
    encodings = ["utf_8", "utf_16", "cp1252"]
    decoded = charset_normalizer.from_bytes(read_bytes(path), cp_isolation=encodings).best()
    if decoded is None:
        raise UserError(f"{path} is not a text file. Save it as tab-separated UTF-8 text.")
    return str(decoded)


def parse_cells(text: str, source: str, columns: int) -> pd.DataFrame:
    """The cells of a text of at least `columns` columns, indexed by line number.

    Cells are trimmed and NFC-normalised. Empty rows and columns are left out, and short rows end
    in empty cells. `source` names the text in messages.
    """
    separator = _find_separator(text, columns)
    lines, rows = [1], []
    reader = _reader(text, separator)
    try:
        for row in reader:
            lines.append(reader.line_num + 1)
            rows.append(row)
    except csv.Error as error:
        raise UserError(
            f"{source}, line {lines[-1]}: a quoted field is broken ({error})."
        ) from error
    if max(map(len, rows), default=0) > MOST_COLUMNS:
        raise UserError(f"{source} has over {MOST_COLUMNS} columns. Keep only the triples.")
    grid = pd.DataFrame(dict(enumerate(zip_longest(*rows, fillvalue=""))), lines[:-1], dtype=object)
    cells = grid.apply(_tidy, unquote=separator == "\t")
    filled = cells != ""
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]
    if cells.empty:
        raise UserError(f"{source} is empty.")
    return cells.set_axis(range(cells.shape[1]), axis=1)


def _reader(text: str, separator: str, strict: bool = True) -> Any:
    # Tabs need no quoting, so between them a lone quote is text.
    quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    source = io.StringIO(text, newline="")
    return csv.reader(
        source, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict
    )


def _find_separator(text: str, columns: int) -> str:
    """The separator that cuts most of the first lines into one number of cells."""
    lines = (line[0][:1000] for line in re.finditer(r"\S[^\r\n]*", text))
    sample = list(islice(lines, SAMPLED_LINES))

    def agreeing_lines(separator: str) -> int:
        widths = Counter(len(next(_reader(line, separator, strict=False))) for line in sample)
        return max((count for width, count in widths.items() if width >= columns), default=0)

    # Labels hold spaces and commas far more often than tabs, so the order decides.
    fitting = (s for s in SEPARATORS if 2 * agreeing_lines(s) >= len(sample))
    on_every_line = (s for s in SEPARATORS if all(s in line for line in sample))
    spaced = 2 * agreeing_lines(" ") >= len(sample)
    return next(chain(fitting, on_every_line), " " if spaced else "\t")


def _tidy(column: pd.Series, unquote: bool) -> pd.Series:
    codes, distinct = pd.factorize(column)
    labels = pd.Series(distinct, dtype="str").str.strip()
    if unquote:
        quoted = labels.str.fullmatch(r'"(?:[^"]|"")*"')
        labels[quoted] = labels[quoted].str[1:-1].str.replace('""', '"').str.strip()
    return labels.str.normalize("NFC").take(np.asarray(codes)).set_axis(column.index)
