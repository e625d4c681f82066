"""The command line: flags in, one call of the Python API, results out."""

import argparse
import json
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from absl.flags import argparse_flags

import kgkeras

USER_MISTAKE, INTERRUPTED, TERMINATED = 2, 130, 143


class Terminated(KeyboardInterrupt):
    """SIGTERM, which gets the same orderly end as Ctrl-C."""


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
    former = signal.signal(signal.SIGTERM, _terminate)
    try:
        flags.command(flags)
    except (kgkeras.UserError, OSError) as error:
        _leave(USER_MISTAKE, str(error), error)
    except KeyboardInterrupt as error:
        _leave(TERMINATED if isinstance(error, Terminated) else INTERRUPTED, "interrupted.", error)
    finally:
        signal.signal(signal.SIGTERM, former)


def train(flags: argparse.Namespace) -> None:
    """Train a model, evaluate it and write the run folder."""
    from kgkeras.summary import print_run

    run = kgkeras.train(flags.data, flags.model, resume=flags.resume, **_job_options(flags))
    if flags.json:
        print(json.dumps({"run": str(run.path), **run.metrics}, indent=2))
    else:
        print_run(str(run.path), run.config, run.metrics)


def tune(flags: argparse.Namespace) -> None:
    """Search for better settings on validation data. The winner is the run DIR/best."""
    from kgkeras.summary import print_run, print_trials

    own = ("trials", "workers", "tuner", "space", "max_time", "listen")
    options = _job_options(flags) | {name: getattr(flags, name) for name in own}
    best = kgkeras.tune(flags.data, flags.model, ranges=dict(flags.range), **options)
    if flags.json:
        trials = json.loads(best.trials.to_json(orient="records", double_precision=15))
        search = {"winner": best.winner, "command": best.command, "trials": trials}
        print(json.dumps({"run": str(best.path), **best.metrics, **search}, indent=2))
    else:
        print_trials(best.trials, best.winner, best.command)
        print_run(str(best.path), best.config, best.metrics)


def join(flags: argparse.Namespace) -> None:
    """Add this machine's workers to a running search."""
    kgkeras.join(flags.search, workers=flags.workers)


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

    def add(command: Callable[[argparse.Namespace], None], has_result: bool = True) -> Parser:
        about = command.__doc__
        own = commands.add_parser(command.__name__, help=about, description=about)
        own.set_defaults(command=command)
        if has_result:
            own.add_switch("json", False, "print the result as JSON")
        return own

    own = add(train)
    _add_job_flags(own)
    own.add_argument("--out", metavar="RUN", help="default: a new folder under runs/")
    own.add_switch("resume", False, "go on with the run in --out, if there is one")

    own = add(tune)
    _add_job_flags(own)
    own.add_argument("--out", metavar="DIR", help="a new folder, or a search to go on with")
    own.add_argument("--trials", type=int, default=20, metavar="N", help="in all; default: 20")
    own.add_argument("--workers", type=int, default=1, metavar="N", help="default: 1")
    own.add_argument("--tuner", default="random", help="random (default), hyperband or bayesian")
    own.add_argument("--space", default="default", help="default, none, or thesis (NTN)")
    own.add_argument(
        "--range",
        action="append",
        default=[],
        type=_pair,
        metavar="KEY=VALUES",
        help="search a setting over LOW:HIGH, LOW:HIGH:log or A,B,C; may be repeated",
    )
    own.add_argument("--max_time", metavar="TIME", help="seconds, or such as 30m or 2h")
    own.add_argument(
        "--listen",
        metavar="HOST:PORT",
        help="let other machines join, with no authentication; default: this machine alone",
    )

    own = add(join, has_result=False)
    own.add_argument("search", metavar="DIR", help="the search's folder, on a shared disk")
    own.add_argument("--workers", type=int, default=1, metavar="N", help="default: 1")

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


def _add_job_flags(own: Parser) -> None:
    own.add_argument("data", metavar="DATA", help="a benchmark, a folder of splits or one file")
    own.add_argument("--model", default="hyper-plus", help="hyper-plus (default), hyper or ntn")
    own.add_argument(
        "--recipe", default="fast", help="fast (default), paper, best (HypER), paper-baseline (NTN)"
    )
    own.add_argument(
        "--set",
        action="append",
        default=[],
        type=_pair,
        metavar="KEY=VALUE",
        help="fix one setting of the recipe, such as epochs=10; may be repeated",
    )
    own.add_argument("--words", help="builtin, none, glove.6B.200d (50d, 100d, 300d) or a file")
    own.add_switch(
        "descriptions", None, "use entity descriptions too, as best does unless --nodescriptions"
    )
    own.add_argument("--seed", type=int, default=0, help="default: 0")
    own.add_switch("test", True, "leave the test split unscored")
    own.add_switch("histograms", False, "log the weights' histograms for TensorBoard")


def _job_options(flags: argparse.Namespace) -> dict[str, Any]:
    names = ("recipe", "words", "descriptions", "seed", "out", "test", "histograms")
    settings = {name: None if value in ("none", "null") else value for name, value in flags.set}
    return {"settings": settings, **{name: getattr(flags, name) for name in names}}


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = (part.strip().lower() for part in text.partition("="))
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not {text!r}")
    return name.replace("-", "_"), value


def _terminate(*_: object) -> NoReturn:
    raise Terminated


def _leave(status: int, message: str, error: BaseException) -> NoReturn:
    print(f"kgkeras: {message}", *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)
    sys.exit(status)
