"""What a report is made of."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

#: XML allows none of these, and a cell or an axis has no use for a line break.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Table:
    #: Of its files.
    name: str
    caption: str
    rows: pd.DataFrame
    #: The columns that are shown with one decimal at most, instead of three.
    coarse: tuple[str, ...] = ("MR",)

    @property
    def is_numeric(self) -> list[bool]:
        return [kind.kind in "iuf" for kind in self.rows.dtypes]

    def lines(self) -> Iterator[list[str]]:
        """The headings and then the rows, as people read them."""
        yield [visible(name) for name in self.rows]
        coarse = self.rows.columns.isin(self.coarse)
        for row in self.rows.itertuples(index=False):
            yield [_cell(*own) for own in zip(row, coarse, strict=True)]


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    figure: Figure


#: Text is a paragraph.
Item = str | Table | Plot


@dataclass(frozen=True)
class Section:
    title: str
    items: list[Item]


def visible(text: str) -> str:
    return _CONTROL.sub(" ", text)


def _cell(value: Any, coarse: bool) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, str):
        return visible(value)
    if coarse or not isinstance(value, float):
        return f"{value:,.1f}".removesuffix(".0")
    return f"{value:.3f}"
