"""A report as one HTML page, and a table as LaTeX."""

from base64 import b64encode
from collections.abc import Sequence

import jinja2

from experiments.report.drawing import rendered
from experiments.report.items import Plot, Section, Table, visible

_LATEX = str.maketrans(
    {letter: "\\" + letter for letter in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line's end, these two would be read as its options.
        "[": "{[}",
        "*": "{*}",
        "✓": r"$\surd$",
    }
)


def as_html(title: str, sections: Sequence[Section]) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("experiments.report", "."),
        autoescape=True,
        finalize=lambda value: visible(value) if isinstance(value, str) else value,
        undefined=jinja2.StrictUndefined,
    )
    return pages.get_template("page.html").render(title=title, sections=sections, image=_image)


def as_latex(table: Table) -> str:
    """A tabular for the package booktabs."""
    heading, *rows = (
        " & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in table.lines()
    )
    sides = "".join("r" if numeric else "l" for numeric in table.is_numeric)
    lines = [r"\toprule", heading, r"\midrule", *rows, r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{sides}}}", *lines, "\\end{tabular}\n"])


def _image(plot: Plot) -> str:
    return "data:image/svg+xml;base64," + b64encode(rendered(plot.figure, "svg")).decode()
