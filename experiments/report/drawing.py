"""The look of all plots, in which labels stay text."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import accumulate
from typing import Any
from unicodedata import east_asian_width

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from experiments.report.items import visible

WIDTH, GREY = 9.0, "#9a9a9a"
#: Okabe and Ito's, which stay apart for the colour-blind.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#f0e442"]
#: matplotlib's own font lacks the scripts of East and South Asia. These have some, where installed.
WIDE_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai"),
    *("Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)


@contextmanager
def style() -> Iterator[None]:
    """Plots are made and saved within this."""
    installed = [name for name in WIDE_FONTS if name in get_font_names()]
    settings: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *installed, "sans-serif"],
        "font.size": 9,
        "text.parse_math": False,
        "text.usetex": False,
        "svg.fonttype": "none",  # so the reader's browser draws the text, in any script
        "svg.hashsalt": "kgkeras",
        "pdf.fonttype": 42,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 10,
        "legend.frameon": False,
    }
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def panels(count: int, height: float, across: int = 3) -> tuple[Figure, list[Axes]]:
    across = min(across, count)
    down = -(-count // across)
    figure = Figure((WIDTH, height * down + 0.4), layout="constrained")
    return figure, [figure.add_subplot(down, across, place + 1) for place in range(count)]


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def legend(figure: Figure, handles: dict[str, Any]) -> None:
    labels = [short(name, 44) for name in handles]
    across = max(1, 100 // (max(map(len, labels)) + 8))
    figure.legend(list(handles.values()), labels, loc="outside lower center", ncols=across)


def bars(axes: Axes, values: pd.DataFrame, colours: Iterable[str]) -> dict[str, Any]:
    """A group of level bars for each row, from the top. Returns a handle for each column."""
    places, height = np.arange(len(values)), 0.8 / values.shape[1]
    handles = {
        name: axes.barh(places - 0.4 + (i + 0.5) * height, values[name], height, color=own)
        for i, (name, own) in enumerate(zip(values, colours, strict=False))
    }
    axes.set_yticks(places, [short(label) for label in values.index])
    axes.set_ylim(len(values) - 0.5, -0.5)
    return handles


def short(label: str, most: int = 36) -> str:
    """Cut in the middle, since paths and IRIs differ at their ends. A wide letter counts twice."""
    label = visible(label)
    widths = [1 + (east_asian_width(letter) in "WF") for letter in label]
    if sum(widths) <= most:
        return label
    first = sum(total <= most // 3 for total in accumulate(widths))
    last = sum(total < most - most // 3 for total in accumulate(reversed(widths)))
    return f"{label[:first]}…{label[-last:]}"


def rendered(figure: Figure, format: str) -> bytes:
    content = BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}[format]
    figure.savefig(content, format=format, metadata=undated)
    return content.getvalue()
