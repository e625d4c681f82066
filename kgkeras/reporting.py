"""Writing the report of some runs, and its plots and tables as files."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from common.errors import UserError, require_extra
from common.progress import tracked, waiting
from common.runtime import start_tensorflow
from common.storage import as_path
from experiments.own_models import is_address
from experiments.registry import Model
from kgkeras.api import load
from kgkeras.labels import Vocabularies
from kgkeras.out_files import creating, require_free
from kgkeras.run import Run
from kgkeras.table_files import WRITERS

if TYPE_CHECKING:
    from experiments.report.items import Item

Runs = str | Path | Run | Sequence[str | Path | Run]


def report(
    runs: Runs,
    out: str | Path,
    *,
    figures: str | Path | None = None,
    query: Sequence[str] | None = None,
    model: Model | None = None,
    overwrite: bool = False,
) -> None:
    """Write one HTML file that analyses the runs, and needs nothing else to be read.

    Args:
        figures: a folder for each plot as SVG and PDF, and each table as CSV and LaTeX.
        query: an entity and one or more relations, as in `Run.query`, to draw and to follow.
        model: your own model, for those runs that hold one.
    """
    out, folder = as_path(out), as_path(figures) if figures else None
    require_free(out, overwrite)
    if folder and (folder.is_file() or (any(folder.glob("*")) and not overwrite)):
        raise UserError(f"{folder} is in use. Choose another --figures, or add --overwrite.")
    given = [runs] if isinstance(runs, str | Path | Run) else runs
    stored = [(own if isinstance(own, Run) else _load(own, model)).stored for own in given]
    if not stored:
        raise UserError("Give at least one run.")
    if query is not None and (isinstance(query, str) or len(query) < 2):
        raise UserError("A query is an entity and then at least one relation.")
    for module in ("jinja2", "matplotlib", "networkx", "sklearn"):
        require_extra(module, "report")
    start_tensorflow()
    from experiments.report import cohort, drawing, formats, sections

    cohorts, queries = cohort.cohorts_of(stored), []
    for labels in (Vocabularies(own.graph) for own in cohorts):
        asked = query and cohort.Query(labels.entities.find(query[0]), labels.steps(query[1:]))
        queries.append(asked or None)
    with drawing.style():
        parts = sections.sections_of(cohorts, queries)
        title = "Report on " + ", ".join(dict.fromkeys(own.data for own in cohorts))
        with creating(out, overwrite) as draft, waiting("drawing"):
            draft.write_text(formats.as_html(title, parts), "utf-8")
        if folder:
            for item in tracked([item for part in parts for item in part.items], "writing figures"):
                _write_item(item, folder, overwrite)


def _load(path: str | Path, model: Model | None) -> Run:
    run = load(path)
    return load(path, model) if is_address(run.config["model"]) else run


def _write_item(item: Item, folder: Path, overwrite: bool) -> None:
    from experiments.report import drawing, formats, items

    if isinstance(item, items.Plot):
        for format in ("svg", "pdf"):
            with creating(folder / f"{item.name}.{format}", overwrite) as draft:
                draft.write_bytes(drawing.rendered(item.figure, format))
    elif isinstance(item, items.Table):
        with creating(folder / f"{item.name}.csv", overwrite) as draft:
            WRITERS[".csv"](item.rows, draft)
        with creating(folder / f"{item.name}.tex", overwrite) as draft:
            draft.write_text(formats.as_latex(item), "utf-8")
