"""The two ways to get a run: train one, or load one."""

import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from common.errors import UserError, unknown
from common.lazy import resolve
from common.reading.options import DataOptions
from common.runtime import start_tensorflow
from common.storage import as_path
from experiments.folders import new_folder
from experiments.memory import require_room
from experiments.planning import plan_job
from experiments.registry import Model, find_model
from experiments.run_folder import RunFolder
from kgkeras.notices import announce
from kgkeras.run import Run

__all__ = ["Run", "UserError", "load", "train"]
TEAMS = {"mirrored": "common.team:Team.mirrored", "multi-worker": "common.team:Team.of_workers"}


def train(
    data: str | Path | pd.DataFrame,
    model: Model | None = None,
    *,
    recipe: str = "fast",
    settings: Mapping[str, Any] | None = None,
    words: str | Path | None = None,
    descriptions: bool | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    test: bool = True,
    resume: bool = False,
    histograms: bool = False,
    callbacks: Sequence[Any] = (),
    start_from: str | Path | Run | None = None,
    refit: bool = False,
    paths: bool = False,
    distribute: str | None = None,
    **options: Any,
) -> Run:
    """Train a model, evaluate it and write its run folder.

    Args:
        data: a benchmark's name, a folder of train, valid and test files, or one file or
            DataFrame, which is then split.
        model: "hyper-plus" (the default), "hyper", "ntn", a comparison model such as "complex",
            or your own, as a class or as "module:Class".
        recipe: "fast"; some models have "paper" or "best" too.
        settings: changes to the recipe, such as {"epochs": 10} or {"evidence": False}.
        words: "builtin", "none", a GloVe release such as "glove.6B.200d", or a text file.
            By default the recipe decides.
        descriptions: whether entity descriptions join the names. By default only "best" uses
            them, where the data has some.
        seed: decides the split, the starting weights, the batches and dropout.
        out: a new or empty folder. By default a new one under runs/.
        test: whether to score the test split. Turn it off while tuning.
        resume: go on with the run in `out`, if there is one. All else must be as it was, except
            that `epochs` may grow.
        histograms: whether TensorBoard gets the weights' histograms too.
        callbacks: further Keras callbacks.
        start_from: an earlier run, whose model and weights are the start for a grown graph.
        refit: after measuring, train again on the facts of all splits.
        paths: go on to train on path queries, and measure those too. For a model that composes.
        distribute: "mirrored" for all GPUs of this machine, or "multi-worker" for the workers of
            TF_CONFIG. On all of those but the chief, this call ends the process when it is done.
        **options: `target_relation` (one or a list), `merge_variants`, the files `entity_names`
            and `entity_descriptions`, and for data that leaves a doubt `columns`, `header`,
            `separator`, `encoding` and `sheet`.

    Raises:
        UserError: for a wrong name, setting or file, before anything is written.
    """
    began = time.perf_counter()
    path = as_path(out) if out else None
    if resume and not path:
        raise UserError("--resume needs --out, the folder of the run to go on with.")
    if distribute and distribute not in TEAMS:
        raise unknown("way to distribute", distribute, TEAMS)
    team = resolve(TEAMS[distribute])() if distribute else None
    is_chief = not team or team.is_chief
    if path and is_chief:
        RunFolder(path).check(None, resume)  # before the wait for the data
    earlier = None
    if start_from:
        source = start_from.folder if isinstance(start_from, Run) else _open(start_from, model)
        earlier = source.as_earlier()
    job = plan_job(
        data,
        model,
        recipe,
        settings or {},
        words,
        seed,
        descriptions=descriptions,
        options=DataOptions.of(options),
        earlier=earlier,
        refit=refit,
        paths=paths,
    )
    job = replace(job, distribute=distribute, team=team)
    require_room(job)
    start_tensorflow()
    from experiments.teamwork import follow, leading
    from experiments.training import run_job

    if team and not is_chief:
        follow(job, team)
        raise SystemExit
    with leading(job, team) if team else nullcontext():
        folder = RunFolder(path or new_folder(job), job.model)
        folder.check(job, resume)
        announce(job)
        run_job(
            job, folder, began, test=test, resume=resume, histograms=histograms, callbacks=callbacks
        )
    return Run(folder)


def load(path: str | Path, model: Model | None = None) -> Run:
    """Open a run. It needs neither the data nor the word vectors.

    A run never imports code, so for a model of your own give `model` again, as in `train`.
    """
    return Run(_open(path, model))


def _open(path: str | Path, model: Model | None) -> RunFolder:
    return RunFolder.open(as_path(path), find_model(model) if model else None)
