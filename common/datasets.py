"""From DATA (a benchmark's name, a folder or one file) to a graph."""

import hashlib
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from common.arrays import Bools
from common.console import say
from common.descriptions import LAYOUTS, read_descriptions
from common.downloads import SHIPPED, Download, data_folders, download
from common.errors import UserError, require_seed, unknown
from common.graph import SPLITS, Graph, Split, build_graph, encode, training_labels_first
from common.index import AnswerIndex
from common.progress import waiting
from common.reading.files import read_bytes
from common.reading.folders import files_in, read_split_file
from common.reading.misreads import refuse_foreign_split
from common.reading.options import FOUND_OUT, DataOptions
from common.reading.tables import name_of
from common.reading.triples import Triples, read_pairs, read_triples
from common.settings import Strict
from common.spelling import by_merged_label, merge_variants, respelt, spelt_alike
from common.splitting import hold_out
from common.storage import as_path

type Data = str | Path | pd.DataFrame


class Descriptions(Download):
    #: A key of `LAYOUTS`.
    layout: str


class Benchmark(Strict):
    splits: dict[str, Download]
    names: Download | None = None
    #: A shipped set with the same entities.
    names_of: str | None = None
    descriptions: Descriptions | None = None
    notice: str | None = None


BENCHMARKS = TypeAdapter(dict[str, Benchmark]).validate_json(
    (SHIPPED / "benchmarks.json").read_bytes()
)


def load_graph(
    data: Data, seed: int = 0, options: DataOptions = FOUND_OUT, seen: pd.DataFrame | None = None
) -> Graph:
    """Read DATA. Without a validation file, `seed` decides which rows are held out.

    `seen` are labelled facts that a model has learned already, and that therefore stay in train.
    """
    require_seed(seed)
    graph, names, missing = read_graph(data, options)
    if seen is not None and options.merge_variants:
        graph, seen = spelt_alike(graph, seen)
        names = by_merged_label(names, graph)
    if seen is not None:
        graph = _with_seen_in_train(graph, seen)
    if "valid" in missing:
        say(f"No {' or '.join(missing)} file, so rows of the data are held out.")
        pinned = None if seen is None else _among(graph.train, seen, graph)
        with waiting("splitting"):
            parts = hold_out(graph.train, missing, seed, graph.targets, pinned)
        graph = replace(graph, **parts)  # type: ignore[arg-type]
    graph = training_labels_first(graph)
    return graph.named(names) if names else graph


def read_graph(data: Data, options: DataOptions) -> tuple[Graph, dict[str, str], list[str]]:
    """The graph as its files have it, its entities' names, and the splits that have no file."""
    files, asked = _find_files(data)
    with waiting("reading the data"):
        return _read_files(data, files, asked, options)


def _read_files(
    data: Data, files: Mapping[str, Path], asked: str | None, options: DataOptions
) -> tuple[Graph, dict[str, str], list[str]]:
    if isinstance(data, pd.DataFrame) or not files:
        parts = {"train": read_triples(data, options, whole_graph=True)}
    else:
        splits = [split for split in SPLITS if split in files]
        parts = {name: read_split_file(files[name], options, name == "train") for name in splits}
    train = parts["train"]
    if not train.rows["truth"].any():
        raise UserError(f"{train.source} has no true triple to learn from.")
    for part in list(parts.values())[1:]:
        refuse_foreign_split(part.rows, part.source, train.rows, options.header is None)
    graph = build_graph({name: part.rows for name, part in parts.items()})
    aimed_at = list(options.target_relation)
    if options.merge_variants:
        graph = merge_variants(graph)
        aimed_at = respelt(aimed_at, graph.relations)
    targets = tuple(_target(graph, label) for label in aimed_at)
    benchmark = _identify(files)
    if asked and benchmark != asked:
        say(f"The splits in {files['train'].parent} are not {asked} as it was published.")
    names = read_names(graph, parts, options.entity_names or files.get("names"), options)
    graph = replace(graph, benchmark=None if targets else benchmark, targets=targets)
    return graph, names, [split for split in SPLITS if split not in parts]


def find_descriptions(
    data: Data, benchmark: str | None, options: DataOptions = FOUND_OUT
) -> dict[str, str]:
    """Descriptions by label, from DATA's folder or for a benchmark. Empty if there are none."""
    if options.entity_descriptions:
        return read_descriptions(as_path(options.entity_descriptions))
    folders = [] if isinstance(data, pd.DataFrame) else [as_path(data)]
    if benchmark:
        folders += [folder / benchmark for folder in data_folders()]
    for folder in folders:
        if path := files_in(folder).get("descriptions"):
            return read_descriptions(path)
    if benchmark and (source := BENCHMARKS[benchmark].descriptions):
        return LAYOUTS[source.layout](download(source, f"{benchmark}/entity_descriptions.tsv"))
    return {}


def _find_files(data: Data) -> tuple[dict[str, Path], str | None]:
    """The files of a folder or a benchmark, and the latter's name. One table has none."""
    if isinstance(data, pd.DataFrame) or (path := as_path(name_of(data))).is_file():
        return {}, None
    if "train" in (files := files_in(path)):
        return files, None
    if (name := str(data).lower()) in BENCHMARKS:
        return _benchmark_files(name), name
    if path.is_dir():
        raise UserError(f"{path} has no train file. Name its splits train, valid and test (.txt).")
    raise UserError(f"{data} is no file, folder or benchmark ({', '.join(BENCHMARKS)}).")


def _benchmark_files(name: str) -> dict[str, Path]:
    benchmark, files = BENCHMARKS[name], {}
    if benchmark.notice:
        say(benchmark.notice)
    if benchmark.names_of:
        files["names"] = files_in(SHIPPED / benchmark.names_of)["names"]
    for folder in reversed(data_folders()):
        files |= files_in(folder / name)
    for split, source in benchmark.splits.items():
        if split not in files:
            files[split] = download(source, f"{name}/{split}.txt")
    if benchmark.names and "names" not in files:
        files["names"] = download(benchmark.names, f"{name}/entity_names.tsv")
    return files


def _identify(files: Mapping[str, Path]) -> str | None:
    """The benchmark whose published splits these are, wherever they lie."""
    if not files.keys() >= set(SPLITS):
        return None
    found = {split: hashlib.sha256(read_bytes(files[split])).hexdigest() for split in SPLITS}
    for name, benchmark in BENCHMARKS.items():
        if found == {split: source.sha256 for split, source in benchmark.splits.items()}:
            return name
    return None


def _target(graph: Graph, label: str) -> int:
    label = unicodedata.normalize("NFC", label.strip())
    if label not in graph.relations:
        raise unknown("target relation", label, graph.relations.tolist())
    return int(graph.relations.get_loc(label))


def read_names(
    graph: Graph, parts: Mapping[str, Triples], path: str | Path | None, options: DataOptions
) -> dict[str, str]:
    names = {label: name for part in parts.values() for label, name in part.names.items()}
    listed = read_pairs(path, options.encoding) if path else {}
    if options.merge_variants:
        names, listed = by_merged_label(names, graph), by_merged_label(listed, graph)
    if options.entity_names and listed.keys().isdisjoint(graph.entities.tolist()):
        raise UserError(
            f"{path} names no entity of the graph. Its first column must hold labels, such as "
            f"{graph.entities[0]!r}."
        )
    return names | listed


def _among(rows: Split, facts: pd.DataFrame, graph: Graph) -> Bools:
    triples = encode(facts.assign(truth=True), graph.entities, graph.relations).triples
    return AnswerIndex(triples[(triples >= 0).all(axis=1)], len(graph.entities)).contains(
        rows.triples
    )


def _with_seen_in_train(graph: Graph, seen: pd.DataFrame) -> Graph:
    valid, test = (_among(rows, seen, graph) for rows in (graph.valid, graph.test))
    if not (moved := valid.sum() + test.sum()):
        return graph
    say(f"The earlier run has learned {moved:,} of the held-out rows, so they join train.")
    train = graph.train + graph.valid[valid] + graph.test[test]
    parts = {"train": train, "valid": graph.valid[~valid], "test": graph.test[~test]}
    return replace(graph, benchmark=None, **parts)  # type: ignore[arg-type]
