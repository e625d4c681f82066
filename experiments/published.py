"""Published test figures, to set beside a run's."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Published:
    """One row of a published table. `recipe` names the recipe that reruns it, if only one does."""

    model: str
    source: str
    uses_words: bool
    figures: Mapping[str, Mapping[str, float]]
    recipe: str | None = None


def _ranking(mrr: float, mr: int, at_1: float, at_3: float, at_10: float) -> dict[str, float]:
    return {"mrr": mrr, "mr": mr, "hits@1": at_1, "hits@3": at_3, "hits@10": at_10}


def _accuracy(wordnet: float, freebase: float) -> dict[str, dict[str, float]]:
    return {"wordnet": {"accuracy": wordnet}, "freebase": {"accuracy": freebase}}


PUBLISHED = [
    Published("ntn", "Magangane 2020, optimised NTN", True, _accuracy(0.674, 0.548), "paper"),
    Published(
        "ntn", "Magangane 2020, baseline NTN", True, _accuracy(0.562, 0.535), "paper-baseline"
    ),
    Published("ntn", "Socher et al. 2013, NTN", True, _accuracy(0.862, 0.900)),
    Published("ntn", "Socher et al. 2013, NTN", False, _accuracy(0.706, 0.872)),
    Published("rescal", "Guu et al. 2015, Bilinear COMP", False, _accuracy(0.776, 0.861)),
    Published("rescal", "Guu et al. 2015, Bilinear COMP", True, _accuracy(0.876, 0.894)),
    Published("transe", "Guu et al. 2015, TransE COMP", False, _accuracy(0.803, 0.876)),
    Published("transe", "Guu et al. 2015, TransE COMP", True, _accuracy(0.849, 0.896)),
    Published(
        "hyper",
        "Balažević et al. 2019, HypER",
        False,
        {
            "wn18": _ranking(0.951, 431, 0.947, 0.955, 0.958),
            "fb15k": _ranking(0.790, 44, 0.734, 0.829, 0.885),
            "wn18rr": _ranking(0.465, 5798, 0.436, 0.477, 0.522),
            "fb15k-237": _ranking(0.341, 250, 0.252, 0.376, 0.520),
        },
    ),
    Published(
        "hyper-plus",
        "Magangane 2020, HypER+",
        False,
        {
            "wn18": _ranking(0.950, 565, 0.946, 0.954, 0.957),
            "fb15k": _ranking(0.829, 79, 0.790, 0.856, 0.894),
            "wn18rr": _ranking(0.466, 7061, 0.438, 0.479, 0.519),
            "fb15k-237": _ranking(0.335, 268, 0.245, 0.368, 0.516),
        },
    ),
    Published(
        "hyper-plus",
        "Magangane 2020, HypER+",
        True,
        {
            "wn18rr": _ranking(0.480, 1063, 0.435, 0.493, 0.578),
            "fb15k-237": _ranking(0.345, 196, 0.255, 0.379, 0.525),
        },
    ),
    *(
        Published(
            model,
            f"{name}, as Magangane 2020 tabulates it",
            False,
            {"wn18rr": _ranking(*wordnet), "fb15k-237": _ranking(*freebase)},
        )
        for model, name, wordnet, freebase in [
            (
                "distmult",
                "DistMult",
                (0.43, 5110, 0.39, 0.44, 0.49),
                (0.241, 254, 0.155, 0.263, 0.419),
            ),
            (
                "complex",
                "ComplEx",
                (0.44, 5261, 0.41, 0.46, 0.51),
                (0.247, 339, 0.158, 0.275, 0.428),
            ),
            ("conve", "ConvE", (0.43, 4187, 0.40, 0.44, 0.52), (0.325, 244, 0.237, 0.356, 0.501)),
        ]
    ),
]


#: Guu, Miller and Liang's COMP models, as (mean quantile, hits@10), on their own walks.
PATH_FIGURES = {
    "rescal": {"wordnet": (0.894, 0.543), "freebase": (0.835, 0.421)},
    "distmult": {"wordnet": (0.904, 0.311), "freebase": (0.848, 0.386)},
    "transe": {"wordnet": (0.933, 0.435), "freebase": (0.880, 0.505)},
}


def nearest_published(
    benchmark: str | None, model: str, recipe: str, uses_words: bool
) -> Published | None:
    """The row for this model and benchmark, with the same use of text where there is one."""
    rows = [
        row
        for row in PUBLISHED
        if row.model == model and benchmark in row.figures and row.recipe in (None, recipe)
    ]
    return min(rows, key=lambda row: row.uses_words != uses_words, default=None)
