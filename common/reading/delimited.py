"""Cutting delimited text into cells."""

import csv
import io
import re
from collections import Counter
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from common.errors import UserError
from common.reading.cells import cells_of_rows

SEPARATORS = "\t,;|"
SAMPLED_LINES = 200
MARK = "\x1f"


def parse_cells(text: str, source: str, columns: int, separator: str | None = None) -> pd.DataFrame:
    """The cells of a text of at least `columns` columns. `source` names it in messages."""
    separator = separator or _find_separator(text, columns)
    lines = _lines(text)
    # Tabs need no quoting, so between them a lone quote is text.
    if separator != "\t" and '"' in text:
        cell = f' *"([^"]|"")*"|[^"{separator}]*'
        row = f"^({cell})([{separator}]({cell}))*$"
        is_regular = separator in SEPARATORS and MARK not in text
        if not (is_regular and pc.all(pc.match_substring_regex(lines, row)).as_py()):
            return _parse_quoted(text, source, separator)
        lines, separator = _lines(_marked(text, separator)), MARK
    if separator == " ":
        rows = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
    else:
        rows = pc.split_pattern(lines, separator)
    widths, numbers = pc.list_value_length(rows).to_numpy(), np.arange(len(rows)) + 1
    return cells_of_rows(rows.flatten(), widths, numbers, source, unquote='"' in text)


def _lines(text: str) -> pa.Array:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()


def _marked(text: str, separator: str) -> str:
    """With MARK for each separator that stands outside quotes."""
    data = np.frombuffer(bytearray(text, "utf-8"), np.uint8)
    data[(data == ord(separator)) & ~np.logical_xor.accumulate(data == ord('"'))] = ord(MARK)
    return data.tobytes().decode()


def _parse_quoted(text: str, source: str, separator: str) -> pd.DataFrame:
    """The slower way, for cells of several lines and for stray quotes."""
    flat: list[str] = []
    lines, widths, reader = [0], [], _reader(text, separator)
    try:
        for row in reader:
            flat += row
            widths.append(len(row))
            lines.append(reader.line_num)
    except csv.Error as error:
        problem = f"line {lines[-1] + 1}: a quoted field is broken ({error})"
        raise UserError(f"{source}, {problem}.") from error
    cells = pa.array(flat, pa.large_string())
    return cells_of_rows(cells, np.array(widths), np.array(lines[:-1]) + 1, source)


def _reader(text: str, separator: str, strict: bool = True) -> Any:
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
