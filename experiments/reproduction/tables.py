"""The tables that can be rerun, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from experiments.baselines.recipes import COMPARISON_MODELS
from experiments.published import RANKED_SETS, RANKING
from experiments.published_paths import PATH_MEASURES
from hyper_tf.recipes import PLUS

CLASSIFIED_SETS, HARDER_SETS = ("wordnet", "freebase"), ("wn18rr", "fb15k-237")
WORD_MEANS = {"table": "words"}
SHORT_PAPER = {"epochs": 60, "validate_every": 10}


@dataclass(frozen=True)
class Row:
    label: str
    model: str
    words: str = "none"
    settings: Mapping[str, Any] = field(default_factory=dict)
    #: If the row is about one recipe, and not the one that the user asks for.
    recipe: str | None = None
    paths: bool = False
    #: If not all of the table's.
    data: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    about: str
    data: tuple[str, ...]
    measures: tuple[str, ...]
    rows: tuple[Row, ...]
    #: An ablation sets each row against the first of its model, and has no published figures.
    is_ablation: bool = False
    evidence: bool = False

    @property
    def is_of_paths(self) -> bool:
        return self.measures == tuple(PATH_MEASURES)


def _ablated(label: str, in_fast_too: bool = True, **settings: Any) -> tuple[Row, ...]:
    """`fast` starts its weights at a scale that needs the query norm, so it keeps that."""
    exact = Row(label, "hyper", settings=settings | SHORT_PAPER, recipe="paper", data=("kinship",))
    sampled = Row(label, "hyper", settings=settings, recipe="fast", data=("fb15k-237",))
    return (exact, sampled) if in_fast_too else (exact,)


def _without_and_with_words(name: str, model: str, data: tuple[str, ...]) -> tuple[Row, Row]:
    return Row(name, model, data=data), Row(f"{name}, GloVe", model, "builtin", data=data)


def _composed(name: str, model: str) -> tuple[Row, Row]:
    by_words = WORD_MEANS | {"epochs": 4}
    with_words = Row(f"{name} COMP, GloVe", model, "builtin", by_words, paths=True)
    return Row(f"{name} COMP", model, paths=True), with_words


TABLES = {
    "ntn": Table(
        "The NTN's triple classification (Socher et al. 2013; Magangane 2020)",
        CLASSIFIED_SETS,
        ("accuracy", "accuracy_if_fitted"),
        (
            Row("ours", "ntn", "builtin", recipe="fast"),
            Row("original, with Adam", "ntn", "builtin", recipe="paper-original"),
            Row("Doss et al.", "ntn", "builtin", recipe="paper-doss", data=("wordnet",)),
            Row("thesis, optimised", "ntn", "builtin", recipe="paper"),
            Row("thesis, baseline", "ntn", "builtin", recipe="paper-baseline"),
        ),
    ),
    "link-prediction": Table(
        "Link prediction by HypER (Balažević et al. 2019) and HypER+ (Magangane 2020)",
        RANKED_SETS,
        RANKING,
        (
            Row("HypER", "hyper"),
            Row("HypER+", "hyper-plus"),
            Row("HypER+, GloVe", "hyper-plus", "builtin", data=HARDER_SETS),
        ),
    ),
    "comparison": Table(
        "Link prediction by the models that HypER is compared with",
        ("umls", *HARDER_SETS),
        ("mrr", "hits@10"),
        (
            *(Row(model, model) for model in COMPARISON_MODELS),
            Row("complex, best", "complex", recipe="best"),
        ),
    ),
    "paths": Table(
        "Path queries (Guu et al. 2015), on walks that are drawn anew",
        CLASSIFIED_SETS,
        tuple(PATH_MEASURES),
        (
            Row("Bilinear", "rescal", paths=True),
            Row("Bilinear-Diag", "distmult", paths=True),
            Row("TransE", "transe", paths=True),
        ),
    ),
    "word-vectors": Table(
        "Triple classification with free vectors, and with means of word vectors (Guu et al. 2015)",
        CLASSIFIED_SETS,
        ("accuracy",),
        (
            *_without_and_with_words("NTN", "ntn", ()),
            *_composed("Bilinear", "rescal"),
            *_composed("TransE", "transe"),
        ),
    ),
    "evidence": Table(
        "Link prediction by HypER+ with graph evidence, which is fitted on validation data",
        RANKED_SETS,
        RANKING,
        (
            Row("no text", "hyper-plus"),
            Row("names", "hyper-plus", "builtin", data=HARDER_SETS),
            Row("best", "hyper-plus", "builtin", recipe="best", data=(*HARDER_SETS, "fb15k")),
        ),
        evidence=True,
    ),
    "ablation-hyper": Table(
        "What each of HypER+'s changes to HypER is worth",
        ("kinship", "fb15k-237"),
        ("mrr", "hits@1", "hits@10"),
        (
            *_ablated("HypER"),
            *_ablated("relation norm", relation_norm=True),
            *_ablated("relation dropout", relation_dropout=0.2),
            *_ablated("no query norm", False, query_norm=False, hidden_dropout_last=True),
            *_ablated("all three", False, **PLUS, relation_dropout=0.2),
        ),
        is_ablation=True,
    ),
    "ablation-words": Table(
        "What pretrained word vectors are worth",
        (*HARDER_SETS, *CLASSIFIED_SETS),
        ("mrr", "hits@10", "accuracy"),
        (
            *_without_and_with_words("HypER+", "hyper-plus", HARDER_SETS),
            *_without_and_with_words("NTN", "ntn", CLASSIFIED_SETS),
            Row("NTN, random words", "ntn", settings=WORD_MEANS, data=CLASSIFIED_SETS),
        ),
        is_ablation=True,
    ),
}
