"""The command line: flags in, one call of the Python API, results out."""

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from absl.flags import argparse_flags

import kgkeras

USER_MISTAKE, INTERRUPTED = 2, 130


class Parser(argparse_flags.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_MISTAKE, f"{self.prog}: {message}. See {self.prog} --help.\n")

    def add_switch(self, name: str, default: bool | None, help: str) -> None:
        """A boolean in absl's style, --name and --noname. `help` is for the one that matters."""
        helps = (argparse.SUPPRESS, help) if default else (help, argparse.SUPPRESS)
        self.add_argument(f"--{name}", action="store_true", default=default, help=helps[0])
        self.add_argument(f"--no{name}", action="store_false", dest=name, help=helps[1])


def main(arguments: Sequence[str] | None = None) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    flags = _parser().parse_args(arguments)
    try:
        flags.command(flags)
    except (kgkeras.UserError, OSError) as error:
        print(f"kgkeras: {error}", file=sys.stderr)
        sys.exit(USER_MISTAKE)
    except KeyboardInterrupt:
        print("kgkeras: interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)


def train(flags: argparse.Namespace) -> None:
    """Train a model, evaluate it and write the run folder."""
    from kgkeras.summary import print_run

    run = kgkeras.train(
        flags.data,
        flags.model,
        recipe=flags.recipe,
        settings=dict(flags.set),
        words=flags.words,
        descriptions=flags.descriptions,
        seed=flags.seed,
        out=flags.out,
        test=flags.test,
    )
    if flags.json:
        print(json.dumps({"run": str(run.path), **run.metrics}, indent=2))
    else:
        print_run(str(run.path), run.config, run.metrics)


def evaluate(flags: argparse.Namespace) -> None:
    """Measure a run on its test split, or on a file of triples."""
    from kgkeras.summary import print_metrics

    metrics = kgkeras.load(flags.run).evaluate(flags.file)
    if flags.json:
        print(json.dumps(metrics, indent=2))
    else:
        by_relation = metrics.get("accuracy_by_relation", {}).items()
        parts = {f"  {relation}": {"accuracy": share} for relation, share in by_relation}
        print_metrics({flags.file or "test": metrics, **parts})


def predict(flags: argparse.Namespace) -> None:
    """Given two of --head, --relation and --tail, rank the third."""
    from kgkeras.summary import print_predictions

    frame = kgkeras.load(flags.run).predict(
        flags.head, flags.relation, flags.tail, top=flags.top, include_known=flags.include_known
    )
    if flags.json:
        print(frame.to_json(orient="records", indent=2, double_precision=15))
    else:
        print_predictions(frame)


def _parser() -> Parser:
    parser = Parser(prog="kgkeras", description="Find the facts that a knowledge graph is missing.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Callable[[argparse.Namespace], None]) -> Parser:
        about = command.__doc__
        own = commands.add_parser(command.__name__, help=about, description=about)
        own.set_defaults(command=command)
        own.add_switch("json", False, "print the result as JSON")
        return own

    own = add(train)
    own.add_argument("data", metavar="DATA", help="a benchmark, a folder of splits or one file")
    own.add_argument("--model", default="hyper-plus", help="hyper-plus (default), hyper or ntn")
    own.add_argument(
        "--recipe", default="fast", help="fast (default), paper, best (HypER), paper-baseline (NTN)"
    )
    own.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="KEY=VALUE",
        help="change one setting of the recipe, such as epochs=10; may be repeated",
    )
    own.add_argument("--words", help="builtin, none, glove.6B.200d (50d, 100d, 300d) or a file")
    own.add_switch(
        "descriptions", None, "use entity descriptions too, as best does unless --nodescriptions"
    )
    own.add_argument("--seed", type=int, default=0, help="default: 0")
    own.add_argument("--out", metavar="RUN", help="default: a new folder under runs/")
    own.add_switch("test", True, "leave the test split unscored, as when tuning")

    own = add(evaluate)
    own.add_argument("run", metavar="RUN", help="a run folder")
    own.add_argument("file", metavar="FILE", nargs="?", help="default: the run's test split")

    own = add(predict)
    own.add_argument("run", metavar="RUN", help="a run folder")
    own.add_argument("--head", help="an entity's label or name")
    own.add_argument("--relation", help="a relation's label")
    own.add_argument("--tail", help="an entity's label or name")
    own.add_argument("--top", type=int, default=10, metavar="K", help="default: 10")
    own.add_switch("include_known", False, "list known facts too")
    return parser


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip().lower() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return name.replace("-", "_"), None if value in ("none", "null") else value
