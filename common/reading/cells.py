"""Cells: a table of tidy strings, whatever it was read from.

Its index holds line numbers, and its columns their places from 0. All columns share one
categorical type, so that work on the strings is done once for each distinct one.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from common.arrays import Ints
from common.errors import UserError

MOST_COLUMNS = 256


def tidy(texts: pd.Series) -> pd.Series:
    """Labels lose their surrounding space, and are NFC-normalised."""
    array = pc.utf8_trim_whitespace(pa.array(texts, pa.large_string()))
    return pd.Series(pc.utf8_normalize(array, "NFC"), texts.index, "str")


def cells_of_rows(
    flat: pa.Array, widths: Ints, lines: Ints, source: str, unquote: bool = False
) -> pd.DataFrame:
    """From the cells of all rows in turn. Empty rows and columns are left out."""
    if (width := widths.max(initial=0)) > MOST_COLUMNS:
        raise UserError(f"{source} has over {MOST_COLUMNS} columns. Keep only the triples.")
    encoded = flat.dictionary_encode()
    labels = tidy(pd.Series(encoded.dictionary, dtype="str"))
    if unquote:
        quoted = labels.str.fullmatch(r'"(?:[^"]|"")*"')
        labels[quoted] = tidy(labels[quoted].str[1:-1].str.replace('""', '"'))
    renumbered, distinct = pd.factorize(pd.concat([pd.Series([""], dtype="str"), labels]))
    codes = np.zeros((len(widths), width), np.int32)  # 0 is the empty cell
    codes[np.arange(width) < widths[:, None]] = renumbered[1:][encoded.indices.to_numpy()]
    filled = codes.any(1)
    if not filled.any():
        raise UserError(f"{source} is empty.")
    kind, codes = pd.CategoricalDtype(distinct), codes[filled]
    columns = {
        place: pd.Categorical.from_codes(column, dtype=kind, validate=False)
        for place, column in enumerate(codes.T)
        if column.any()
    }
    return pd.DataFrame(columns, lines[filled])


def cells_of_columns(columns: Iterable[pd.Series], source: str, first_line: int) -> pd.DataFrame:
    """From equally long columns of strings, in which a missing value is an empty cell."""
    arrays = [pa.table({"": own.fillna("")})[0].cast(pa.large_string()) for own in columns]
    if not arrays:
        raise UserError(f"{source} is empty.")
    rows, width = len(arrays[0]), len(arrays)
    joined = pa.concat_arrays([array.combine_chunks() for array in arrays])
    by_row = joined.take(np.arange(rows * width).reshape(width, rows).T.ravel())
    return cells_of_rows(by_row, np.full(rows, width), np.arange(rows) + first_line, source)
