"""The commands that make runs."""

import json
from typing import Any

import kgkeras
from kgkeras.cli.parser import (
    DATA_OPTIONS,
    Commands,
    Flags,
    Parser,
    key_and_value,
    picked,
    settings_of,
)

SHOWN_RULES = 10


def train(flags: Flags) -> None:
    """Train a model, evaluate it and write the run folder."""
    from kgkeras.cli.screen import print_answers, show
    from kgkeras.cli.summary import print_run

    own = picked(flags, "resume", "start_from", "refit", "paths", "distribute")
    run = kgkeras.train(flags.data, flags.model, **own, **_job_options(flags))
    if flags.json:
        print(json.dumps({"run": str(run.path), **run.metrics}, indent=2))
    else:
        print_run(str(run.path), run.config, run.metrics)
        if run.learns_rules:
            print_answers(run.rules(top=1).nlargest(SHOWN_RULES, "weight"))
            show("These are its strongest rules. kgkeras rules lists more.")


def tune(flags: Flags) -> None:
    """Search for better settings on validation data. The winner is the run DIR/best."""
    from kgkeras.cli.summary import print_run, print_trials

    own = picked(flags, "trials", "workers", "tuner", "space", "max_time", "listen")
    best = kgkeras.tune(
        flags.data, flags.model, ranges=dict(flags.range), **own, **_job_options(flags)
    )
    if flags.json:
        trials = json.loads(best.trials.to_json(orient="records", double_precision=15))
        search = {"winner": best.winner, "command": best.command, "trials": trials}
        print(json.dumps({"run": str(best.path), **best.metrics, **search}, indent=2))
    else:
        print_trials(best.trials, best.winner, best.command)
        print_run(str(best.path), best.config, best.metrics)


def join(flags: Flags) -> None:
    """Add this machine's workers to a running search."""
    kgkeras.join(flags.search, flags.model, workers=flags.workers)


def register(commands: Commands) -> None:
    own = commands.add(train)
    _add_job_flags(own)
    own.add_argument("--out", metavar="RUN", help="default: a new folder under runs/")
    own.add_switch("resume", False, "go on with the run in --out, if there is one")
    own.add_argument("--start_from", metavar="RUN", help="keep its weights, for a grown graph")
    own.add_switch("refit", False, "after measuring, train again on all facts")
    own.add_switch("paths", False, "go on to paths, with rescal or another model that composes")
    own.add_argument(
        "--distribute", help="mirrored (all GPUs here) or multi-worker (those of TF_CONFIG)"
    )

    own = commands.add(tune)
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
        type=key_and_value,
        metavar="KEY=VALUES",
        help="search a setting over LOW:HIGH, LOW:HIGH:log or A,B,C; may be repeated",
    )
    own.add_argument("--max_time", metavar="TIME", help="seconds, or such as 30m or 2h")
    own.add_argument(
        "--listen",
        metavar="HOST:PORT",
        help="let other machines join, with no authentication; default: this machine alone",
    )

    own = commands.add(join, has_result=False)
    own.add_argument("search", metavar="DIR", help="the search's folder, on a shared disk")
    own.add_own_model()
    own.add_argument("--workers", type=int, default=1, metavar="N", help="default: 1")


def _add_job_flags(own: Parser) -> None:
    own.add_data()
    own.add_argument("--entity_descriptions", metavar="FILE", help="rows of a label and its text")
    own.add_argument(
        "--model",
        help="hyper-plus (default), hyper, ntn, rescal, lfm, transe, distmult, complex, hole, "
        "toruse, er-mlp, conve, rtn, r-gcn, neural-lp, or your own as MODULE:CLASS",
    )
    own.add_recipe()
    own.add_argument("--words", help="builtin, none, glove.6B.200d (50d, 100d, 300d) or a file")
    own.add_switch(
        "descriptions", None, "use entity descriptions too, as best does unless --nodescriptions"
    )
    own.add_argument("--seed", type=int, default=0, help="default: 0")
    own.add_switch("test", True, "leave the test split unscored")
    own.add_switch("histograms", False, "log the weights' histograms for TensorBoard")


def _job_options(flags: Flags) -> dict[str, Any]:
    names: tuple[str, ...] = (
        "recipe",
        "words",
        "descriptions",
        "seed",
        "out",
        "test",
        "histograms",
    )
    names += (*DATA_OPTIONS, "entity_descriptions")
    return {"settings": settings_of(flags), **picked(flags, *names)}
