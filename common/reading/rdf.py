"""N-Triples, Turtle and their kin."""

from pathlib import Path
from typing import Any

import pandas as pd

from common.console import say
from common.errors import UserError, require_extra
from common.graph import COLUMNS
from common.reading.cells import tidy
from common.reading.files import kind_of, read_text
from common.reading.tables import Source
from common.storage import as_path

KINDS = (".nt", ".ttl", ".nq", ".trig", ".n3")
LABEL = "http://www.w3.org/2000/01/rdf-schema#label"
# A relative address needs some base, which its label then loses again.
BASE = "relative:/"


def is_rdf(source: Source) -> bool:
    return not isinstance(source, pd.DataFrame) and kind_of(Path(source)) in KINDS


def read_rdf(source: str, encoding: str | None) -> tuple[pd.DataFrame, dict[str, str]]:
    """The statements that link two things, and names from `rdfs:label`, in English if given."""
    rdf, path = require_extra("pyoxigraph", "rdf"), as_path(source)
    blanks: dict[str, str] = {}

    def label(term: Any) -> str:
        if isinstance(term, rdf.BlankNode):  # the parser names some at random
            return blanks.setdefault(term.value, f"_:b{len(blanks)}")
        return term.value.removeprefix(BASE)

    links, names, left_out = [], [], 0
    kind, things = rdf.RdfFormat.from_extension(kind_of(path)[1:]), (rdf.NamedNode, rdf.BlankNode)
    try:
        # Published graphs often have addresses that the standard would refuse.
        statements = rdf.parse(read_text(path, encoding), kind, base_iri=BASE, lenient=True)
        for head, relation, tail, _ in statements:
            if isinstance(tail, things):
                links.append((label(head), label(relation), label(tail)))
                continue
            left_out += 1
            if relation.value == LABEL and isinstance(tail, rdf.Literal):
                english = (tail.language or "en").split("-")[0] == "en"
                names.append((english, label(head), tail.value))
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}") from error
    if not links:
        raise UserError(f"{path} has no statement that links two things, and {left_out} literals.")
    if left_out:
        say(f"{path}: left out {left_out:,} literals, of which {len(names):,} give names.")
    rows = pd.DataFrame(links, range(1, len(links) + 1), COLUMNS, "str").apply(tidy)
    named = pd.DataFrame(sorted(names), columns=["english", "label", "name"], dtype="str")
    return rows, dict(zip(tidy(named["label"]), tidy(named["name"]), strict=True))
