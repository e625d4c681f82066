"""The commands that show runs: a report, a rerun table, and the explorer."""

from typing import Any

import kgkeras
from kgkeras.cli.parser import Commands, Flags, picked, settings_of


def report(flags: Flags) -> None:
    """Analyse one or more runs, in one HTML file that works offline."""
    from common.console import say

    kgkeras.report(**picked(flags, "runs", "out", "figures", "query", "model", "overwrite"))
    say(f"Wrote {flags.out}" + (f" and {flags.figures}" if flags.figures else ""))


def reproduce(flags: Flags) -> None:
    """Rerun a published table or an ablation, and print it beside the published figures."""
    from kgkeras.cli.reproduced import print_reproduced
    from kgkeras.cli.screen import print_answers
    from kgkeras.table_files import as_json

    options = picked(flags, "table", "seeds", "data", "models", "recipe", "out", "dry_run")
    figures = kgkeras.reproduce(settings=settings_of(flags), **options)
    if flags.json:
        print(as_json(figures))
    elif flags.dry_run:
        print_answers(figures)
    else:
        print_reproduced(figures, flags.markdown)


def serve(flags: Flags) -> None:
    """Serve a page on which to question a run, and its JSON API."""
    kgkeras.serve(kgkeras.load(flags.run, flags.model), **picked(flags, "host", "port"))


def register(commands: Commands) -> None:
    own = commands.add(report, has_result=False)
    own.add_argument("runs", metavar="RUN", nargs="+", help="run folders")
    own.add_own_model()
    own.add_argument("--out", metavar="FILE", required=True, help="such as report.html")
    own.add_argument("--figures", metavar="DIR", help="also write SVG, PDF, CSV and LaTeX files")
    own.add_argument(
        "--query", nargs="+", metavar="LABEL", help="an entity, then relations, to draw and follow"
    )
    own.add_switch("overwrite", False, "replace files that exist")

    own = commands.add(reproduce)
    own.add_argument(
        "table",
        metavar="TABLE",
        help="ntn, link-prediction, comparison, paths, word-vectors, evidence, ablation-hyper or "
        "ablation-words",
    )
    own.add_argument("--seeds", type=int, metavar="N", help="default: 1, and 3 for an ablation")
    several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    own.add_argument("--data", metavar="D", help="benchmarks in place of the table's", **several)
    own.add_argument("--model", dest="models", metavar="M", help="their rows alone", **several)
    own.add_recipe()
    own.add_argument("--out", metavar="DIR", default="runs/reproduce", help="default: %(default)s")
    own.add_switch("dry_run", False, "only list the runs, and state their cost")
    own.add_switch("markdown", False, "print the table as Markdown")

    own = commands.add(serve, has_result=False)
    own.add_argument("run", metavar="RUN", help="a run folder")
    own.add_own_model()
    own.add_argument("--port", type=int, default=8000, metavar="P", help="default: 8000; 0: any")
    own.add_argument(
        "--host", default="127.0.0.1", help="default: this machine alone. There is no password"
    )
