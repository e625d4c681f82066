"""Runs, searches and data as people read them."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import pandas as pd
from rich import box
from rich.table import Column, Table

from common.settings import Metrics
from experiments.provenance import recipe_used, text_used
from experiments.published import nearest_published
from kgkeras.cli.path_tables import print_path_summary
from kgkeras.cli.screen import as_text, show

MOST_RELATIONS = 10
NESTED = ("accuracy_by_relation", "paths")


def print_run(path: str, config: Mapping[str, Any], metrics: Metrics) -> None:
    """The closing table: what was used, the figures, and the nearest published ones."""
    recipe = recipe_used(config)
    show(f"{config['model']} on {config['data']}, recipe {recipe}, seed {config['seed']}")
    show(f"Text: {text_used(config)}")
    if targets := config["data_options"].get("target_relation"):
        show(f"Figures are of {', '.join(map(as_text, targets))} alone.")
    rows: Metrics = {split: metrics[split] for split in ("valid", "test") if split in metrics}
    if last := next(reversed(rows), None):
        if metrics.get("evidence", {}).get("used"):
            rows |= {f"{split} with evidence": metrics[f"{split}_with_evidence"] for split in rows}
        rows["popularity"] = metrics["popularity"][last]
    benchmark, has_words = config["benchmark"], config["words"] != "none"
    published = nearest_published(benchmark, config["model"], config["recipe"], has_words)
    if published and published.figures[benchmark].keys() <= rows.get("test", {}).keys():
        print_metrics(rows | {"published": published.figures[benchmark]})
        text = "with word vectors" if published.uses_words else "without text"
        show(f"Published: {published.source}, {text}, on test.")
    elif rows:
        print_metrics(rows)
    if last:
        show(_verdict_on_learning(metrics, last))
    if rows.get("test", {}).get("mrr", 0) > rows.get("valid", {}).get("mrr", 1) + 0.05:
        show("Validation reads low, since there a test fact counts as a wrong answer.")
    if "evidence" in metrics:
        show(_evidence(metrics["evidence"]))
    if "calibration" in metrics:
        show(_calibration(metrics["calibration"] | metrics.get("evidence", {})))
    if any("accuracy_if_fitted" in row for row in rows.values()):
        show("Accuracy uses the threshold 0, as an ablation; 'if fitted' uses validation's.")
    if last and "paths" in metrics[last]:
        print_path_summary(config, metrics, last)
    epochs, seconds = metrics["epochs"], metrics["seconds"]
    show(
        f"Kept epoch {epochs['kept']} of {epochs['trained']}. Trained in {seconds['train']:.1f} s "
        f"({metrics['examples_per_second']:,.0f} examples/s); {seconds['total']:.1f} s in all."
    )
    if refit := metrics.get("refit"):
        show(f"Then refitted on all {refit['facts']:,} facts, in {refit['seconds']:.1f} s more.")
    show(f"Run: {path}")


def print_metrics(rows: Mapping[str, Mapping[str, Any]]) -> None:
    names = {name: None for row in rows.values() for name in row if name not in NESTED}
    columns = (Column(name.replace("_", " "), justify="right") for name in names)
    table = Table("", *columns, box=box.SIMPLE_HEAD)
    for label, row in rows.items():
        table.add_row(
            as_text(label), *(_figure(name, row[name]) if name in row else "" for name in names)
        )
    show(table)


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
    show(table)
    by_number = trials.set_index("trial")
    for number, message in by_number.query("status == 'failed'")["message"].items():
        show(f"Trial {number} failed: {message}")
    gain = by_number[metric][winner] - by_number[metric][1]
    if winner == 1:
        show("No trial beat the first, which is the recipe itself.")
    elif pd.notna(gain):
        show(f"Trial {winner} wins, by {gain:.4f} on validation over the recipe (trial 1).")
    show(f"To repeat it: {command}\n")


def print_inspection(report: Mapping[str, Any]) -> None:
    counts = ("entities", "relations", "triples", "false_triples", "named_entities", "self_loops")
    show(", ".join(f"{report[name]:,} {name}".replace("_", " ") for name in counts if report[name]))
    show("Rows: " + ", ".join(f"{count:,} {name}" for name, count in report["rows"].items()))
    show(f"Entities with only one fact: {report['entities_with_one_fact']:,}")
    largest = islice(report["triples_by_relation"].items(), MOST_RELATIONS)
    print_metrics({relation: {"triples": count} for relation, count in largest})
    for warning in report["warnings"] or ["Nothing was found that would hurt."]:
        show(warning)


def _verdict_on_learning(metrics: Metrics, split: str) -> str:
    name = "mrr" if "mrr" in metrics[split] else "accuracy"
    baseline = f"Popularity scores an answer by how often its relation has it, on {split}."
    answering = metrics[split] | metrics.get(f"{split}_with_evidence", {})
    if answering[name] > metrics["popularity"][split][name]:
        return baseline
    judged = "rankings" if name == "mrr" else "verdicts"
    return f"{baseline} The model is no better, so do not trust its {judged}."


def _evidence(record: Mapping[str, Any]) -> str:
    if not record["used"]:
        return f"The model answers alone. Graph evidence is not used: {record['why']}."
    return (
        f"Answers use graph evidence, which took {record['seconds']:.1f} s. It is fitted on "
        "validation data, so its figures there are cross-fitted."
    )


def _calibration(record: Mapping[str, Any]) -> str:
    false = {"given": "its false triples", "corruptions": "type-matched corruptions"}
    line = f"Calibrated on validation data, plausibility against {false[record['false_triples']]}."
    errors = ", ".join(
        f"{name} {error:.3f}" for name, error in record.get("test_errors", {}).items()
    )
    return f"{line} Error on test: {errors}." if errors else line


def _figure(name: str, value: float) -> str:
    if name == "mr":
        return f"{value:,.1f}" if isinstance(value, float) else f"{value:,}"
    return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
