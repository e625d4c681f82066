"""The commands that ask a run."""

import json
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING

import kgkeras
from kgkeras.cli.parser import FORMAT, Commands, Flags, Parser, picked

if TYPE_CHECKING:
    import pandas as pd

LISTS = "labels or names, or a file of them"
NOTHING_NEW = "Every candidate is a known fact."
EVIDENCE = ("evidence", "explain")


def evaluate(flags: Flags) -> None:
    """Measure a run on its test split, or on a file of triples."""
    from kgkeras.cli.path_tables import print_path_figures
    from kgkeras.cli.summary import print_metrics

    run = kgkeras.load(flags.run, flags.model)
    metrics = run.evaluate(flags.file, **picked(flags, "completion", "evidence", *FORMAT))
    if flags.json:
        print(json.dumps(metrics, indent=2))
    else:
        by_relation = metrics.get("accuracy_by_relation", {}).items()
        parts = {f"  {relation}": {"accuracy": share} for relation, share in by_relation}
        label = (flags.file or "test") + " with evidence" * (flags.evidence and run.has_evidence)
        print_metrics({label: metrics, **parts})
        if "paths" in metrics:
            print_path_figures({"COMP": metrics["paths"]}, "test")


def predict(flags: Flags) -> None:
    """Given two of --head, --relation and --tail, rank the third."""
    from common.runtime import for_one_question

    names = ("head", "relation", "tail", "top", "include_known", "candidates", "queries", *FORMAT)
    empty = f"{NOTHING_NEW} --include_known shows them."
    with nullcontext() if flags.queries else for_one_question():
        _answer(flags, lambda run: run.predict(**picked(flags, *names, *EVIDENCE)), empty)


def score(flags: Flags) -> None:
    """Check the triples of a file or, without one, list the graph's least plausible facts."""
    _answer(flags, lambda run: run.score(flags.file, **picked(flags, "top", "evidence", *FORMAT)))


def complete(flags: Flags) -> None:
    """List the likeliest new facts of the whole graph, or of some relations, heads and tails."""
    names = ("relation", "heads", "tails", "top", "questions")
    _answer(flags, lambda run: run.complete(**picked(flags, *names, *EVIDENCE)), NOTHING_NEW)


def query(flags: Flags) -> None:
    """Follow relations from an entity: first what known facts prove, then what is predicted."""
    from common.runtime import for_one_question
    from kgkeras.cli.path_tables import print_path_answers, print_reconstruction

    path, options = (flags.start, flags.relations), picked(flags, "top", "proved")
    with for_one_question():
        if flags.reconstruction:
            _answer(flags, lambda run: run.reconstruction(*path), printer=print_reconstruction)
        else:
            printer = partial(print_path_answers, relations=flags.relations)
            _answer(flags, lambda run: run.query(*path, **options), "No answer is left.", printer)


def similar(flags: Flags) -> None:
    """List the entities whose vectors are nearest to one's."""
    _answer(flags, lambda run: run.similar(flags.entity, top=flags.top))


def rules(flags: Flags) -> None:
    """List the rules that hold for each relation, or that a neural-lp run has learned."""
    options = picked(flags, "relation", "top", "mined")
    _answer(flags, lambda run: run.rules(**options), "No rule holds more than once.")


def export(flags: Flags) -> None:
    """Write labelled embeddings, or a SavedModel that takes and returns labels."""
    from common.console import say

    kgkeras.load(flags.run, flags.model).export(
        **picked(flags, "out", "format", "relations", "overwrite")
    )
    say(f"Wrote {flags.out}")


def register(commands: Commands) -> None:
    def add(command: Callable[[Flags], None], has_result: bool = True) -> Parser:
        own = commands.add(command, has_result)
        own.add_argument("run", metavar="RUN", help="a run folder")
        own.add_own_model()
        return own

    def add_listing(command: Callable[[Flags], None], top: int) -> Parser:
        own = add(command)
        own.add_argument("--top", type=int, default=top, metavar="K", help=f"default: {top}")
        own.add_argument("--out", metavar="FILE", help="write .csv, .tsv, .xlsx, .parquet or .json")
        own.add_switch("overwrite", False, "replace --out if it exists")
        return own

    def add_evidence(own: Parser, explains: bool) -> None:
        own.add_switch("evidence", True, "use the model alone")
        if explains:
            own.add_switch("explain", False, "give each answer's strongest reasons")

    own = add(evaluate)
    add_evidence(own, explains=False)
    own.add_argument("file", metavar="FILE", nargs="?", help="default: the run's test split")
    own.add_switch("completion", False, "also the precision of complete at 100 and 1,000")
    own.add_format()

    own = add_listing(predict, 10)
    add_evidence(own, explains=True)
    own.add_argument("--head", help="an entity's label or name")
    own.add_argument("--relation", help="a relation's label")
    own.add_argument("--tail", help="an entity's label or name")
    own.add_argument("--queries", metavar="FILE", help="triples with one cell empty, or ?")
    own.add_argument("--candidates", nargs="+", action="extend", metavar="LABEL", help=LISTS)
    own.add_switch("include_known", False, "list known facts too")
    own.add_format()

    own = add_listing(score, 20)
    add_evidence(own, explains=False)
    own.add_argument("file", metavar="FILE", nargs="?", help="claimed triples")
    own.add_format()

    own = add_listing(complete, 100)
    add_evidence(own, explains=True)
    own.add_argument("--relation", action="append", metavar="R", help="may be repeated")
    for name in ("--heads", "--tails"):
        own.add_argument(name, nargs="+", action="extend", metavar="LABEL", help=LISTS)
    own.add_argument("--questions", type=int, metavar="N", help="the most to ask of the model")

    own = add_listing(query, 20)
    own.add_argument("start", metavar="START", help="an entity's label or name")
    own.add_argument("relations", metavar="RELATION", nargs="+", help="^relation walks backwards")
    own.add_switch("proved", True, "list predicted answers alone")
    own.add_switch("reconstruction", False, "show how well the vectors follow each step (--paths)")

    own = add_listing(similar, 10)
    own.add_argument("entity", metavar="ENTITY", help="a label or name")

    own = add_listing(rules, 5)
    own.add_switch("mined", False, "for neural-lp, the graph's rules instead of the model's")
    own.add_argument("--relation", action="append", metavar="R", help="may be repeated")

    own = add(export, has_result=False)
    own.add_argument("--out", metavar="PATH", required=True)
    own.add_argument("--format", help="numpy, tsv, csv, parquet, word2vec or savedmodel")
    own.add_switch("relations", False, "the relations' vectors instead of the entities'")
    own.add_switch("overwrite", False, "replace the file if it exists")


def _answer(
    flags: Flags,
    ask: Callable[[kgkeras.Run], pd.DataFrame],
    empty: str = "",
    printer: Callable[[pd.DataFrame], None] | None = None,
) -> None:
    from common.console import say
    from kgkeras.cli.screen import print_answers
    from kgkeras.table_files import as_json, table_writer

    run = kgkeras.load(flags.run, flags.model)
    write = table_writer(flags.out, flags.overwrite) if flags.out else None
    table = ask(run)
    if table.empty and empty:
        say(empty)
    if write:
        write(table)
        say(f"Wrote {len(table):,} rows to {flags.out}")
    if flags.json:
        print(as_json(table))
    elif len(table) and not write:
        (printer or print_answers)(table)
