"""The cells of anything that is a table: text, a workbook, Parquet or a DataFrame."""

import datetime
import io
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from common.errors import UserError, require_extra, unknown
from common.reading.cells import cells_of_columns
from common.reading.delimited import parse_cells
from common.reading.files import kind_of, read_bytes, read_text
from common.reading.options import Format
from common.storage import as_path

FRAME = "DataFrame"
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
#: The line of a DataFrame's or Parquet file's column names. Its rows count from 1.
NAMES_LINE = 0

type Source = str | Path | pd.DataFrame


def name_of(source: Source) -> str:
    if not isinstance(source, str | Path | pd.DataFrame):
        raise UserError(f"Give a path or a DataFrame, not a {type(source).__name__}.")
    return FRAME if isinstance(source, pd.DataFrame) else str(source)


def read_cells(source: Source, columns: int, layout: Format) -> pd.DataFrame:
    """`columns` is the least that a row is expected to have."""
    if isinstance(source, pd.DataFrame):
        return _frame_cells(source, FRAME)
    path = as_path(source)
    if kind_of(path) in WORKBOOKS:
        return _sheet_cells(path, layout.sheet)
    if kind_of(path) in PARQUET:
        try:
            frame = pd.read_parquet(io.BytesIO(read_bytes(path)), dtype_backend="numpy_nullable")
        except (pa.ArrowException, OSError) as error:
            raise UserError(f"{path} is no Parquet file, or is damaged.") from error
        return _frame_cells(frame, str(path))
    return parse_cells(read_text(path, layout.encoding), str(path), columns, layout.separator)


def _frame_cells(frame: pd.DataFrame, source: str) -> pd.DataFrame:
    def as_text(column: pd.Series) -> pd.Series:
        # convert_dtypes turns the 7.0 that dropna leaves behind back into 7.
        return (column.convert_dtypes() if column.dtype.kind == "f" else column).astype("str")

    if all(frame.index.names):  # as set_index leaves it
        frame = frame.reset_index(allow_duplicates=True)
    columns = (
        pd.concat([pd.Series([str(name)], dtype="str"), as_text(column)], ignore_index=True)
        for name, column in frame.items()
    )
    return cells_of_columns(columns, source, NAMES_LINE)


def _sheet_cells(path: Path, wanted: str | None) -> pd.DataFrame:
    calamine = require_extra("python_calamine", "spreadsheets")
    try:
        book = calamine.load_workbook(io.BytesIO(read_bytes(path)))
        if wanted:
            names = [name for name in book.sheet_names if name.lower() == wanted.lower()]
            if not names:
                raise unknown("sheet", wanted, book.sheet_names)
        else:
            kind = calamine.SheetTypeEnum.WorkSheet
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == kind]
        merged = kind_of(path) != ".ods"
        loaded = (book.get_sheet_by_name(name, load_merged_cells=merged) for name in names)
        sheets = [own for own in loaded if own.height]
    except calamine.CalamineError as error:
        raise UserError(f"Cannot read {path} as a workbook: {error}") from error
    if len(sheets) > 1:
        choices = ", ".join(sheet.name for sheet in sheets)
        raise UserError(f"{path} has several sheets. Choose one with --sheet: {choices}.")
    rows = sheets[0].to_python(skip_empty_area=False) if sheets else []
    # A subject is often merged over the rows of its facts.
    for (top, column), (bottom, last) in sheets[0].merged_cell_ranges if sheets and merged else ():
        if column == last and top < len(rows) and column < len(rows[top]):
            for row in rows[top : bottom + 1]:
                row[column] = rows[top][column]
    columns = (pd.Series(map(_as_shown, own), dtype="str") for own in zip(*rows, strict=True))
    return cells_of_columns(columns, str(path), 1)


def _as_shown(value: Any) -> str:
    """A workbook stores 7 as 7.0, and a day as its midnight."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value).upper() if isinstance(value, bool) else str(value)
