"""Path figures and path answers, as people read them."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from rich import box
from rich.table import Column, Table

from common.settings import Metrics
from experiments.published_paths import published_paths
from kgkeras.cli.screen import as_text, print_answers, show
from paths_tf.settings import FIGURES, KINDS


def print_path_summary(config: Mapping[str, Any], metrics: Metrics, split: str) -> None:
    comp = metrics[split]["paths"]
    rows = {
        "SINGLE": metrics["single"][split]["paths"],
        "COMP": comp,
        "error reduction": comp["error_reduction"],
        "COMP + graph": metrics[f"{split}_with_evidence"]["paths"],
        "proofs + in-degree": metrics["popularity"][split]["paths"],
    }
    published = published_paths(config["benchmark"], config["model"]).get("COMP")
    if published := published if split == "test" else None:
        rows["published COMP"] = dict(zip(FIGURES, published.values(), strict=False))
    print_path_figures(rows, split)
    if published:
        show("Published: Guu et al. 2015, without text, on their walks. Ours are regenerated.")


def print_path_figures(rows: Mapping[str, Metrics], split: str) -> None:
    first = next(iter(rows.values()))
    kinds = [kind for kind in KINDS if kind in first]
    show(f"Paths on {split}, as mean quantile / hits@10 in percent:")
    columns = (Column(name.replace("_", " "), justify="right") for name in ("all", *kinds))
    table = Table("", *columns, box=box.SIMPLE_HEAD)
    table.add_row(
        "examples", *(f"{own['examples']:,}" for own in (first, *(first[k] for k in kinds)))
    )
    for label, row in rows.items():
        table.add_row(label, *(_pair(own) for own in (row, *(row.get(k, {}) for k in kinds))))
    show(table)
    if first["left_out"]:
        show(f"Left out: {first['left_out']:,} examples whose query has no wrong answer.")


def print_path_answers(answers: pd.DataFrame, relations: Sequence[str]) -> None:
    def route(entities: list[str], guessed: list[int]) -> str:
        arrows = (
            f" ?{relation}?> " if step in guessed else f" -{relation}-> "
            for step, relation in enumerate(relations, 1)
        )
        return entities[0] + "".join(a + b for a, b in zip(arrows, entities[1:], strict=True))

    shown = answers.drop(
        columns=["proved", "guessed", "path", "path_names"], errors="ignore"
    ).assign(
        status=answers["proved"].map({True: "proved", False: "predicted"}),
        path=list(
            map(route, answers.get("path_names", answers["path"]), answers["guessed"], strict=True)
        ),
    )
    print_answers(shown)
    if not answers["proved"].all():
        show("A step between question marks is the model's guess.")


def print_reconstruction(table: pd.DataFrame) -> None:
    def marked(best: list[str], correct: list[bool]) -> str:
        return ", ".join(as_text(own) + "*" * ok for own, ok in zip(best, correct, strict=True))

    best = list(map(marked, table["best"], table["correct"], strict=True))
    print_answers(table.drop(columns="correct").assign(best=best))
    show("* Known facts prove this answer.")


def _pair(figures: Metrics) -> str:
    return " / ".join(f"{100 * figures[name]:.1f}" for name in FIGURES if name in figures)
