"""Writing tables to files in which labels stay text."""

import json
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from common.console import counted, say
from common.errors import UserError, require_extra
from common.progress import tracked
from common.storage import as_path
from kgkeras.out_files import creating, require_free

#: Before a label, this keeps a spreadsheet from running it.
GUARD = "'"
_FORMULA, _NUMBER = r"[=+\-@]", r"[+-]?\d*\.?\d+"
CELLS_PER_PART = 2**21
MOST_SHEET_ROWS, MEASURED_ROWS, WIDEST_COLUMN = 2**20 - 1, 200, 100
#: The formats whose cells can hold lists.
NESTING = (".parquet", ".json")


def table_writer(path: str | Path, overwrite: bool = False) -> Callable[[pd.DataFrame], None]:
    """Checks the path now, before the wait for the table. Its suffix picks the format."""
    path = as_path(path)
    if (suffix := path.suffix.lower()) not in WRITERS:
        raise UserError(f"End the name of {path} with one of {', '.join(WRITERS)}.")
    if suffix == ".xlsx":
        require_extra("xlsxwriter", "spreadsheets")
    require_free(path, overwrite)

    def write(table: pd.DataFrame) -> None:
        with creating(path, overwrite) as draft:
            WRITERS[suffix](table if suffix in NESTING else _lists_as_text(table), draft)

    return write


def _lists_as_text(table: pd.DataFrame) -> pd.DataFrame:
    def in_words(reasons: list[dict[str, Any]]) -> str:
        return " | ".join(f"{reason['path']} ({reason['rule']})" for reason in reasons)

    as_list = partial(json.dumps, ensure_ascii=False)
    texts = {
        name: table[name].map(in_words if name == "reasons" else as_list).astype("str")
        for name in table
        if table[name].dtype == object
    }
    return table.assign(**texts)


def write_lines(table: pd.DataFrame, path: Path, separator: str, first: str | None) -> None:
    """The cells as they are, under a `first` line. pandas's writer is ten times slower."""
    with path.open("wb") as file:
        file.write(b"" if first is None else f"{first}\n".encode())
        between, end, nothing = (pa.scalar(x, pa.large_string()) for x in (separator, "\n", ""))
        columns = pa.Table.from_pandas(table.rename(columns=str), preserve_index=False)
        for part in tracked(columns.to_batches(CELLS_PER_PART // table.shape[1]), "writing"):
            cells = (column.cast(pa.large_string()) for column in part)
            lines = pc.binary_join_element_wise(*cells, between, null_handling="replace")
            file.write("".join(pc.binary_join_element_wise(lines, nothing, end).tolist()).encode())


def write_delimited(table: pd.DataFrame, path: Path, separator: str, guard: bool = True) -> None:
    def field(texts: pd.Series) -> pd.Series:
        if guard:
            risky = texts.str.match(_FORMULA, na=False) & ~texts.str.fullmatch(_NUMBER, na=False)
            texts = texts.mask(risky, GUARD + texts[risky])
            if count := risky.sum():
                cells = f"{counted(count, 'cell')} of {texts.name}"
                say(f"A {GUARD} goes before {cells}, lest a spreadsheet run it as a formula.")
        # Where the list separator is another, a spreadsheet would start a new cell there.
        awkward = texts.str.contains(f'[{separator}"\r\n]|[,;\t] *{_FORMULA}', na=False)
        return texts.mask(awkward, '"' + texts[awkward].str.replace('"', '""') + '"')

    fields = {name: field(table[name]) for name in table.select_dtypes("str")}
    heading = field(pd.Series(table.columns.astype("str"), name="the header"))
    write_lines(table.assign(**fields), path, separator, separator.join(heading))


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) > MOST_SHEET_ROWS:
        raise UserError(f"A sheet holds {MOST_SHEET_ROWS:,} rows. Write .csv or .parquet instead.")
    with pd.ExcelWriter(content := BytesIO(), engine="xlsxwriter") as book:
        sheet = book.book.add_worksheet("kgkeras")
        # Left to itself, it makes formulas and links of some strings.
        sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell) if cell[2] else 0)
        table.to_excel(book, sheet_name=sheet.name, index=False, freeze_panes=(1, 0))
        rounded = book.book.add_format({"num_format": "0.000"})
        for place, (name, cells) in enumerate(table.head(MEASURED_ROWS).items()):
            look = rounded if cells.dtype.kind == "f" else None
            width = max(len(str(cell)) for cell in (name, *(["-00.000"] if look else cells)))
            sheet.set_column(place, place, min(width + 2, WIDEST_COLUMN), look)
    path.write_bytes(content.getvalue())  # xlsxwriter would hide why a disk refused it


def as_json(table: pd.DataFrame) -> str:
    return table.to_json(orient="records", indent=2, double_precision=15)


WRITERS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    ".csv": partial(write_delimited, separator=","),
    ".tsv": partial(write_delimited, separator="\t"),
    ".txt": partial(write_delimited, separator="\t"),
    ".xlsx": _write_workbook,
    ".parquet": lambda table, path: table.rename(columns=str).to_parquet(path, index=False),
    ".json": lambda table, path: path.write_text(as_json(table), "ascii"),
}
