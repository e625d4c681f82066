"""Guu, Miller and Liang's figures on path queries, and a run's in the same form."""

from collections.abc import Mapping
from typing import Any

#: Each with its place under a split's `paths` in metrics.json.
PATH_MEASURES = {
    "path MQ": ("mean_quantile",),
    "path hits@10": ("hits@10",),
    "edge MQ": ("length_1", "mean_quantile"),
    "edge hits@10": ("length_1", "hits@10"),
    "deduction MQ": ("deduction", "mean_quantile"),
    "induction MQ": ("induction", "mean_quantile"),
}


#: Guu, Miller and Liang's SINGLE and COMP models on their own walks: `PATH_MEASURES`, in percent.
_PATH_PERCENTS = {
    ("rescal", "wordnet"): [
        (84.7, 43.6, 76.1, 19.2, 96.9, 66.0),
        (89.4, 54.3, 82.0, 27.3, 98.9, 75.6),
    ],
    ("distmult", "wordnet"): [
        (59.7, 7.9, 76.5, 12.9, 56.3, 51.6),
        (90.4, 31.1, 84.3, 14.4, 98.5, 78.2),
    ],
    ("transe", "wordnet"): [
        (83.7, 13.8, 75.5, 4.6, 92.6, 71.7),
        (93.3, 43.5, 86.1, 16.5, 99.0, 87.4),
    ],
    ("rescal", "freebase"): [
        (58.0, 25.9, 85.3, 70.2, 49.3, 49.4),
        (83.5, 42.1, 91.0, 76.4, 82.1, 70.6),
    ],
    ("distmult", "freebase"): [
        (57.9, 23.1, 84.6, 63.2, 49.3, 50.2),
        (84.8, 38.6, 89.1, 67.0, 84.5, 72.8),
    ],
    ("transe", "freebase"): [
        (86.2, 45.4, 92.7, 78.8, 85.3, 72.4),
        (88.0, 50.5, 92.8, 78.6, 87.5, 76.3),
    ],
}


def path_measures(metrics: Mapping[str, Any], split: str) -> dict[str, dict[str, float]]:
    """A run's `PATH_MEASURES`, in the same form."""
    stages = {"SINGLE": metrics["single"][split], "COMP": metrics[split]}
    stages["COMP + graph"] = metrics[f"{split}_with_evidence"]
    return {
        stage: {
            name: kind[figure]
            for name, (*within, figure) in PATH_MEASURES.items()
            if figure in (kind := own["paths"].get(*within, {}) if within else own["paths"])
        }
        for stage, own in stages.items()
    }


def published_paths(benchmark: str | None, model: str) -> dict[str, dict[str, float]]:
    """The `PATH_MEASURES` under "SINGLE" and "COMP", or nothing."""
    stages = _PATH_PERCENTS.get((model, benchmark or ""), ())
    return {
        stage: {name: round(value / 100, 3) for name, value in zip(PATH_MEASURES, own, strict=True)}
        for stage, own in zip(("SINGLE", "COMP"), stages, strict=False)
    }
