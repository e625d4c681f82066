"""Folders of splits, as the papers, PyKEEN, LibKGE and OpenKE lay them out."""

import re
from pathlib import Path

from common.errors import UserError
from common.graph import COLUMNS
from common.reading.files import kind_of
from common.reading.options import Format
from common.reading.triples import Triples, read_pairs, read_triples

# A split may have a prefix, as wordnet-mlj12-train.txt has. neg_test.txt holds false triples.
PREFIX = r"(?!neg(?:ative)?s?[-_]|false[-_])(.*[-_])?"
STEMS = {
    "train": PREFIX + "(train|training)(2id)?",
    "valid": PREFIX + "(valid|validation|val|dev)(2id)?",
    "test": PREFIX + "(test|testing)(2id)?",
    "names": r"entity_names|entity2text|entity_strings",
    "descriptions": r"entity_descriptions|entity2textlong",
}
NO_DATA = (".py", ".sh", ".log", ".yaml", ".json", ".md", ".pckl", ".pkl", ".pt", ".pth", ".npy")
PYKEEN_TRIPLES = "numeric_triples.tsv.gz"


def files_in(folder: Path) -> dict[str, Path]:
    """The file of each role in STEMS that has one."""
    paths = [
        path
        for path in sorted(folder.glob("[!.~]*"))
        if (path.is_file() and kind_of(path) not in NO_DATA) or (path / PYKEEN_TRIPLES).is_file()
    ]
    files = {}
    for role, pattern in STEMS.items():
        matches = {path: re.fullmatch(pattern, path.name.lower().split(".")[0]) for path in paths}
        # Labelled files come before numbered copies, and plain names before longer ones.
        ranks = {p: (_is_numbered(p), bool(m.re.groups and m[1])) for p, m in matches.items() if m}
        found = [path for path, rank in ranks.items() if rank == min(ranks.values())]
        if len(found) > 1:
            raise UserError(f"{found[0]} and {found[1]} could both be the {role} file. Keep one.")
        if found:
            files[role] = found[0] / PYKEEN_TRIPLES if found[0].is_dir() else found[0]
    return files


def read_split_file(path: Path, given: Format, whole_graph: bool) -> Triples:
    """Triples of numbers get their labels from the lists beside them."""
    if path.name == PYKEEN_TRIPLES:
        lists, layout = ("entity_to_id.tsv.gz", "relation_to_id.tsv.gz"), Format()
    elif kind_of(path) == ".del":
        lists, layout = ("entity_ids.del", "relation_ids.del"), Format(columns=("1", "2", "3"))
    elif _is_numbered(path):
        lists, layout = ("entity2id.txt", "relation2id.txt"), Format(columns=("1", "3", "2"))
    else:
        return read_triples(path, given, whole_graph)
    triples = read_triples(path, layout)
    entities, relations = (path.with_name(name) for name in lists)
    for role, listing in zip(COLUMNS, (entities, relations, entities), strict=True):
        if listing.exists():
            numbers = triples.rows[role].astype("str")
            triples.rows[role] = labels = numbers.map(_labels_by_number(listing))
            for line, number in numbers[labels.isna()].items():
                raise UserError(f"{path}, line {line}: {listing.name} lacks the number {number}.")
    return triples


def _is_numbered(path: Path) -> bool:
    return path.is_dir() or kind_of(path) == ".del" or path.stem.lower().endswith("2id")


def _labels_by_number(listing: Path) -> dict[str, str]:
    pairs = read_pairs(listing)
    if listing.name.endswith("2id.txt"):
        return {number: label for label, number in pairs.items()}
    return pairs
