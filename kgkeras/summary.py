"""Jobs, metrics and predictions as people read them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table

from common.console import say
from common.graph import Graph, Split
from experiments.job import Job
from experiments.published import nearest_published

Metrics = Mapping[str, Any]
WIDTH_OF_A_FILE = 10_000


def announce(job: Job) -> None:
    graph = job.graph
    line = (
        f"{job.data}: {len(graph.entities):,} entities, {len(graph.relations):,} relations; "
        f"{graph.train.truth.sum():,} training facts, {len(graph.valid):,} validation and "
        f"{len(graph.test):,} test rows."
    )
    if not graph.valid.truth.any():
        line += " Nothing could be held out, so there is no validation."
    say(line)
    warn_of_training_facts(graph, {"the validation": graph.valid, "the test": graph.test})


def warn_of_training_facts(graph: Graph, splits: Mapping[str, Split]) -> None:
    trained = graph.index(graph.train)
    for which, rows in splits.items():
        if len(rows.facts) and (seen := trained.contains(rows.facts).sum()):
            say(f"{seen:,} of {which} triples are training facts, which flatters the figures.")


def print_run(path: str, config: Mapping[str, Any], metrics: Mapping[str, Any]) -> None:
    """The closing table: what was used, the figures, and the nearest published ones."""
    changes = ", ".join(f"{name}={value}" for name, value in config["changes"].items())
    recipe = config["recipe"] + (f" with {changes}" if changes else "")
    _print(f"{config['model']} on {config['data']}, recipe {recipe}, seed {config['seed']}")
    _print(f"Text: {_text_used(config)}")
    rows = {split: metrics[split] for split in ("valid", "test") if split in metrics}
    benchmark, has_words = config["benchmark"], config["words"] != "none"
    published = nearest_published(benchmark, config["model"], config["recipe"], has_words)
    if published and published.figures[benchmark].keys() <= rows.get("test", {}).keys():
        print_metrics(rows | {"published": published.figures[benchmark]})
        text = "with word vectors" if published.uses_words else "without text"
        _print(f"Published: {published.source}, {text}, on test.")
    elif rows:
        print_metrics(rows)
    if any("accuracy_if_fitted" in row for row in rows.values()):
        _print("Accuracy uses the threshold 0, as an ablation; 'if fitted' uses validation's.")
    epochs, seconds = metrics["epochs"], metrics["seconds"]
    _print(
        f"Kept epoch {epochs['kept']} of {epochs['trained']}. Trained in {seconds['train']:.1f} s "
        f"({metrics['examples_per_second']:,.0f} examples/s); {seconds['total']:.1f} s in all."
    )
    _print(f"Run: {path}")


def print_metrics(rows: Mapping[str, Metrics]) -> None:
    names = {name: None for row in rows.values() for name in row if name != "accuracy_by_relation"}
    columns = (Column(name.replace("_", " "), justify="right") for name in names)
    table = Table("", *columns, box=box.SIMPLE_HEAD)
    for label, row in rows.items():
        table.add_row(
            _as_text(label), *(_figure(name, row[name]) if name in row else "" for name in names)
        )
    _print(table)


def print_trials(trials: pd.DataFrame, winner: int, command: str) -> None:
    """Every trial, the best first, and what the winner gained over the recipe."""
    metric = next(name for name in trials if name.startswith("valid_"))
    shown = trials.drop(columns=["command", "message"])
    shown = shown.sort_values(metric, ascending=False, kind="stable")
    columns = (Column(name.replace("_", "\n"), justify="right", overflow="fold") for name in shown)
    table = Table(*columns, box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for row in shown.to_dict("records"):
        row[metric] = "" if pd.isna(row[metric]) else f"{row[metric]:.4f}"
        table.add_row(*("" if pd.isna(value) else str(value) for value in row.values()))
    _print(table)
    by_number = trials.set_index("trial")
    for number, message in by_number.query("status == 'failed'")["message"].items():
        _print(f"Trial {number} failed: {message}")
    gain = by_number[metric][winner] - by_number[metric][1]
    if winner == 1:
        _print("No trial beat the first, which is the recipe itself.")
    elif pd.notna(gain):
        _print(f"Trial {winner} wins, by {gain:.4f} on validation over the recipe (trial 1).")
    _print(f"To repeat it: {command}\n")


def print_predictions(frame: pd.DataFrame) -> None:
    if frame.empty:
        _print("Every candidate is a known fact. --include_known shows them.")
        return
    cells = frame.drop(columns=["score", "probability", "known"]).assign(
        score=frame["score"].map("{:.3f}".format),
        probability=frame["probability"]
        .map("{:.3f}".format)
        .replace("nan", "")
        .mask(frame["known"], "known"),
    )
    columns = (Column(name, overflow="fold") for name in cells)
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in cells.itertuples(index=False):
        table.add_row(*map(_as_text, row))
    _print(table)


def _text_used(config: Mapping[str, Any]) -> str:
    if config["words"] == "none":
        by_words = config["settings"]["table"] == "words"
        return "the words of entity names, without pretrained vectors" if by_words else "none"
    source = "builtin GloVe 6B 100-d" if config["words"] == "builtin" else config["words"]
    parts = []
    for kind, counts in (config["word_coverage"] or {}).items():
        if kind == "entities" or config["settings"]["relation_words"]:
            total = sum(counts.values())
            parts.append(f"names of {total - counts['none']:,} of {total:,} {kind}")
    if config["described_entities"]:
        parts.append(f"descriptions of {config['described_entities']:,} entities")
    return f"{' and '.join(parts)}, through {source}"


def _as_text(label: str) -> str:
    """A terminal would obey the control codes in a label."""
    return label if label.isprintable() else repr(label)


def _figure(name: str, value: float) -> str:
    if name == "mr":
        return f"{value:,.1f}" if isinstance(value, float) else f"{value:,}"
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"


def _print(content: str | Table) -> None:
    output = Console(markup=False, highlight=False, emoji=False)
    if not output.is_terminal:
        output.width = WIDTH_OF_A_FILE
    output.print(content, soft_wrap=isinstance(content, str))
