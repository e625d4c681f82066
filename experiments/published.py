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


RANKING = ("mrr", "mr", "hits@1", "hits@3", "hits@10")
RANKED_SETS = ("wn18", "fb15k", "wn18rr", "fb15k-237")
HEADINGS = {"mrr": "MRR", "mr": "MR", "accuracy_if_fitted": "with fitted thresholds"}
THESIS_CAVEAT = (
    "Magangane's HypER+ figures are each the best on test over all epochs, which flatters MR by up "
    "to 30%. The published logs of its GloVe runs reach an MRR of .471 and .340, not .480 and .345."
)


def _ranking(*cells: tuple[float | None, ...]) -> dict[str, dict[str, float]]:
    """`RANKING` for each of the `RANKED_SETS`, as far as it is published."""
    return {
        data: {name: value for name, value in zip(RANKING, cell, strict=True) if value}
        for data, cell in zip(RANKED_SETS, cells, strict=False)
        if cell
    }


def _tabulated(model: str, name: str, *cells: tuple[float | None, ...]) -> Published:
    return Published(model, f"{name}, as Magangane 2020 tabulates it", False, _ranking(*cells))


def _accuracy(wordnet: float, freebase: float) -> dict[str, dict[str, float]]:
    return {"wordnet": {"accuracy": wordnet}, "freebase": {"accuracy": freebase}}


PUBLISHED = [
    Published("ntn", "Magangane 2020, optimised NTN", True, _accuracy(0.674, 0.548), "paper"),
    Published(
        "ntn", "Magangane 2020, baseline NTN", True, _accuracy(0.562, 0.535), "paper-baseline"
    ),
    Published("ntn", "Doss et al. 2015, NTN", True, {"wordnet": {"accuracy": 0.682}}, "paper-doss"),
    Published("ntn", "Socher et al. 2013, NTN", True, _accuracy(0.862, 0.900)),
    Published("ntn", "Socher et al. 2013, NTN", False, _accuracy(0.706, 0.872)),
    Published("rescal", "Guu et al. 2015, Bilinear COMP", False, _accuracy(0.776, 0.861)),
    Published("rescal", "Guu et al. 2015, Bilinear COMP", True, _accuracy(0.876, 0.894)),
    Published("transe", "Guu et al. 2015, TransE COMP", False, _accuracy(0.803, 0.876)),
    Published("transe", "Guu et al. 2015, TransE COMP", True, _accuracy(0.849, 0.896)),
    _tabulated("transe", "TransE", (None, 251, None, None, 0.892), (None, 125, None, None, 0.471)),
    _tabulated(
        "distmult",
        "DistMult",
        (0.822, 902, 0.728, 0.914, 0.936),
        (0.654, 97, 0.546, 0.733, 0.824),
        (0.43, 5110, 0.39, 0.44, 0.49),
        (0.241, 254, 0.155, 0.263, 0.419),
    ),
    _tabulated(
        "complex",
        "ComplEx",
        (0.941, None, 0.936, 0.936, 0.947),
        (0.692, None, 0.599, 0.759, 0.840),
        (0.44, 5261, 0.41, 0.46, 0.51),
        (0.247, 339, 0.158, 0.275, 0.428),
    ),
    _tabulated(
        "neural-lp",
        "Neural LP",
        (0.940, None, None, None, 0.945),
        (0.760, None, None, None, 0.837),
        (),
        (0.250, None, None, None, 0.408),
    ),
    _tabulated(
        "r-gcn", "R-GCN", (0.819, None, 0.697, 0.929, 0.964), (0.696, None, 0.601, 0.760, 0.842)
    ),
    _tabulated(
        "toruse", "TorusE", (0.947, None, 0.943, 0.950, 0.954), (0.733, None, 0.674, 0.771, 0.832)
    ),
    _tabulated(
        "conve",
        "ConvE",
        (0.943, 374, 0.935, 0.946, 0.956),
        (0.657, 51, 0.558, 0.723, 0.831),
        (0.43, 4187, 0.40, 0.44, 0.52),
        (0.325, 244, 0.237, 0.356, 0.501),
    ),
    Published(
        "hyper",
        "Balažević et al. 2019, HypER",
        False,
        _ranking(
            (0.951, 431, 0.947, 0.955, 0.958),
            (0.790, 44, 0.734, 0.829, 0.885),
            (0.465, 5798, 0.436, 0.477, 0.522),
            (0.341, 250, 0.252, 0.376, 0.520),
        ),
    ),
    Published(
        "hyper-plus",
        "Magangane 2020, HypER+",
        False,
        _ranking(
            (0.950, 565, 0.946, 0.954, 0.957),
            (0.829, 79, 0.790, 0.856, 0.894),
            (0.466, 7061, 0.438, 0.479, 0.519),
            (0.335, 268, 0.245, 0.368, 0.516),
        ),
    ),
    Published(
        "hyper-plus",
        "Magangane 2020, HypER+",
        True,
        _ranking((), (), (0.480, 1063, 0.435, 0.493, 0.578), (0.345, 196, 0.255, 0.379, 0.525)),
    ),
]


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
