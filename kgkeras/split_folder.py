"""Writing a graph's splits as a folder that `train`, and other libraries, can read."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from common.datasets import Data, load_graph
from common.errors import UserError
from common.graph import SPLITS, Graph
from common.reading.options import DataOptions
from common.storage import DRAFT, as_path
from experiments.folders import LOCK, require_unused, writing_to
from kgkeras.table_files import write_delimited, write_lines


def split(data: Data, out: str | Path, *, seed: int = 0, **options: Any) -> dict[str, int]:
    """Write the split that `train` makes with this seed, and return the rows in each part.

    The files are tab-separated with no header, as the papers' are. If the labels would not be read
    back from those as they are, the files are CSV with a header.
    """
    folder = as_path(out)
    require_unused(folder)
    graph = load_graph(data, seed, DataOptions.of(options))
    with writing_to(folder), TemporaryDirectory(prefix=DRAFT, dir=folder) as draft:
        require_unused(folder)  # another command may have been quicker
        _write(graph, Path(draft))
        # A folder without its train file is taken for no data.
        for file in sorted(Path(draft).iterdir(), key=lambda own: own.stem == "train"):
            file.rename(folder / file.name)
    (folder / LOCK).unlink(missing_ok=True)
    return {name: len(getattr(graph, name)) for name in SPLITS}


def _write(graph: Graph, folder: Path) -> None:
    tables = _tables(graph)
    for name, table in tables.items():
        write_lines(table, folder / f"{name}.txt", "\t", None)
    if not _holds(folder, graph):
        for name, table in tables.items():
            write_delimited(table, folder / f"{name}.csv", ",", guard=False)
            (folder / f"{name}.txt").unlink()


def _tables(graph: Graph) -> dict[str, pd.DataFrame]:
    tables = {}
    for name in SPLITS:
        if len(rows := getattr(graph, name)):
            truth = {} if graph.rows.truth.all() else {"truth": 2 * rows.truth - 1}
            tables[name] = graph.labelled(rows.triples).assign(**truth)
    if graph.names is not None:
        tables["entity_names"] = pd.DataFrame({"label": graph.entities, "name": graph.names})
    return tables


def _holds(folder: Path, graph: Graph) -> bool:
    try:
        read = load_graph(folder)
    except UserError:
        return False
    pairs = ((read.entities, graph.entities), (read.relations, graph.relations))
    alike = all(a.equals(b) for a, b in (*pairs, (read.entity_text, graph.entity_text)))
    return alike and len(read.rows) == len(graph.rows)
