"""Writing a graph's splits as a folder that `train`, and other libraries, can read."""

from pathlib import Path
from typing import Any

import pandas as pd

from common.datasets import Data, load_graph
from common.errors import UserError
from common.graph import SPLITS, Graph
from common.reading.options import DataOptions
from experiments.folders import require_unused
from kgkeras.table_files import creating, write_delimited, write_lines


def split(data: Data, out: str | Path, *, seed: int = 0, **options: Any) -> dict[str, int]:
    """Write the split that `train` makes with this seed, and return the rows in each part.

    The files are tab-separated with no header, as the papers' are. If the labels would not be read
    back from those as they are, the files are CSV with a header.
    """
    folder = Path(out).expanduser()
    require_unused(folder)
    graph = load_graph(data, seed, DataOptions.of(options))
    tables = _tables(graph)
    for name, table in tables.items():
        with creating(folder / f"{name}.txt") as draft:
            write_lines(table, draft, "\t", None)
    if not _holds(folder, graph):
        for name, table in tables.items():
            with creating(folder / f"{name}.csv") as draft:
                write_delimited(table, draft, ",", guard=False)
            (folder / f"{name}.txt").unlink()
    return {name: len(getattr(graph, name)) for name in SPLITS}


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
