"""From DATA (a benchmark's name, a folder or one file) to a graph."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter

from common.cells import read_bytes
from common.console import say
from common.descriptions import LAYOUTS, read_descriptions
from common.downloads import SHIPPED, Source, data_folders, download
from common.errors import UserError
from common.graph import SPLITS, Graph, build_graph
from common.misreads import refuse_foreign_split
from common.settings import Strict
from common.splitting import hold_out
from common.triple_files import read_names, read_triples

FILE_STEMS = {
    "train": ("train", "training"),
    "valid": ("valid", "validation", "val", "dev"),
    "test": ("test", "testing"),
    "names": ("entity_names",),
}
DESCRIPTION_STEMS = {"descriptions": ("entity_descriptions",)}


class Descriptions(Source):
    #: A key of `LAYOUTS`.
    layout: str


class Benchmark(Strict):
    splits: dict[str, Source]
    names: Source | None = None
    #: A shipped set with the same entities.
    names_of: str | None = None
    descriptions: Descriptions | None = None
    notice: str | None = None


BENCHMARKS = TypeAdapter(dict[str, Benchmark]).validate_json(
    (SHIPPED / "benchmarks.json").read_bytes()
)


def load_graph(data: str | Path | pd.DataFrame, seed: int = 0) -> Graph:
    """Read DATA. Without a validation file, `seed` decides which rows are held out."""
    if isinstance(data, pd.DataFrame):
        return _read_graph({"train": data}, seed)
    path = Path(data).expanduser()
    files = {"train": path} if path.is_file() else _files_in(path)
    if "train" in files:
        return _read_graph(files, seed)
    if str(data).lower() in BENCHMARKS:
        return _load_benchmark(str(data).lower(), seed)
    if path.is_dir():
        raise UserError(f"{path} has no train file. Name its splits train, valid and test (.txt).")
    raise UserError(f"{data} is no file, folder or benchmark ({', '.join(BENCHMARKS)}).")


def find_descriptions(data: str | Path | pd.DataFrame, benchmark: str | None) -> dict[str, str]:
    """Descriptions by label, from DATA's folder or for a benchmark. Empty if there are none."""
    folders = [] if isinstance(data, pd.DataFrame) else [Path(data).expanduser()]
    if benchmark:
        folders += [folder / benchmark for folder in data_folders()]
    for folder in folders:
        if path := _files_in(folder, DESCRIPTION_STEMS).get("descriptions"):
            return read_descriptions(path)
    if benchmark and (source := BENCHMARKS[benchmark].descriptions):
        return LAYOUTS[source.layout](download(source, f"{benchmark}/entity_descriptions.tsv"))
    return {}


def _load_benchmark(name: str, seed: int) -> Graph:
    benchmark, files = BENCHMARKS[name], {}
    if benchmark.notice:
        say(benchmark.notice)
    folders = [folder / name for folder in data_folders()]
    if benchmark.names_of:
        files["names"] = _files_in(SHIPPED / benchmark.names_of)["names"]
    for folder in reversed(folders):
        files |= _files_in(folder)
    for split, source in benchmark.splits.items():
        if split not in files:
            files[split] = download(source, f"{name}/{split}.txt")
    if benchmark.names and "names" not in files:
        files["names"] = download(benchmark.names, f"{name}/entity_names.tsv")
    graph = _read_graph(files, seed)
    if graph.benchmark != name:
        say(f"The splits in {files['train'].parent} are not {name} as it was published.")
    return graph


def _identify(files: Mapping[str, Path]) -> str | None:
    """The benchmark whose published splits these are, wherever they lie."""
    if not files.keys() >= set(SPLITS):
        return None
    found = {split: hashlib.sha256(read_bytes(files[split])).hexdigest() for split in SPLITS}
    for name, benchmark in BENCHMARKS.items():
        if found == {split: source.sha256 for split, source in benchmark.splits.items()}:
            return name
    return None


def _files_in(folder: Path, roles: Mapping[str, tuple[str, ...]] = FILE_STEMS) -> dict[str, Path]:
    files = {}
    paths = sorted(path for path in folder.glob("*") if path.is_file())
    for role, stems in roles.items():
        found = [path for path in paths if path.name.lower().split(".")[0] in stems]
        if len(found) > 1:
            raise UserError(f"{found[0]} and {found[1]} could both be the {role} file. Keep one.")
        if found:
            files[role] = found[0]
    return files


def _read_graph(files: Mapping[str, Path | pd.DataFrame], seed: int) -> Graph:
    train = read_triples(files["train"], whole_graph=True)
    if not train["truth"].any():
        raise UserError(f"{train.attrs['source']} has no true triple to learn from.")
    tables = {split: read_triples(files[split]) for split in ("valid", "test") if split in files}
    for rows in tables.values():
        refuse_foreign_split(rows, train)
    if "valid" not in tables:
        missing = [split for split in ("valid", "test") if split not in tables]
        say(f"No {' or '.join(missing)} file, so rows of {train.attrs['source']} are held out.")
        tables |= hold_out(train, missing, seed)
    names = read_names(files["names"]) if "names" in files else None
    return build_graph({"train": train, "test": train[:0]} | tables, names, _identify(files))
