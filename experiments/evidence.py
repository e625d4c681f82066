"""The evidence stage of a run: fitting it on validation data, judging it, and its stored form."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from common.console import say
from common.graph import Graph
from common.probability import temperature_of
from common.scoring import ModelScorer
from common.settings import METRICS, Metrics
from common.storage import reading
from experiments.calibrated import Calibration
from experiments.calibration import calibrate_claims, calibrate_rankings
from experiments.evaluation import Judge, plausibility_of
from experiments.job import Job
from experiments.run_folder import EVIDENCE, Parts, RunFolder
from paths_tf.evidence.claims import ClaimDescriber, ClaimWeigher
from paths_tf.evidence.grounds import Grounds
from paths_tf.evidence.network import Weigher
from paths_tf.evidence.reranker import CrossFitted, Reranker, list_size
from paths_tf.evidence.scrutiny import find_mentions
from paths_tf.evidence.shortlists import Shortlister
from paths_tf.evidence.wording import Wording

FEWEST_FACTS = 100


@dataclass(frozen=True)
class Evidence:
    """It re-ranks in a ranking run, and judges claims in a classification run."""

    grounds: Grounds
    weigher: Weigher
    #: Of a shortlist. 0 for claims.
    size: int
    #: Of the scores with evidence.
    calibration: Calibration

    def scorer(self, model: ModelScorer, alone: Calibration) -> Reranker | ClaimWeigher:
        if self.size:
            return Reranker(_shortlister(model, alone, self.grounds, self.size), self.weigher)
        return ClaimWeigher(_describer(model, alone, self.grounds), self.weigher)

    def arrays(self) -> Parts:
        weights = {str(place): own for place, own in enumerate(self.weigher.get_weights())}
        shape = {"size": self.size, **self.weigher.shape}
        own = {"weights": weights, "shape": shape, "calibration": self.calibration.fitted()}
        return self.grounds.arrays() | own

    @classmethod
    def read(cls, folder: RunFolder, graph: Graph) -> Self:
        arrays = folder.read_evidence()
        with reading(folder.path / EVIDENCE):
            shape = {name: int(value) for name, value in arrays["shape"].items()}
            size, weigher = shape.pop("size"), Weigher(**shape)
            weigher.set_weights(list(arrays["weights"].values()))
            grounds = Grounds.from_arrays(graph, arrays)
            return cls(grounds, weigher, size, Calibration(**arrays["calibration"]))


def gather_grounds(job: Job, graph: Graph, model: ModelScorer) -> Grounds:
    """Text counts only where the model started from it."""
    names, described, table = job.text.names, job.text.descriptions, model.model.table
    vectors, blank = {}, [""] * len(graph.entities)
    if table.has_vectors:
        own = table.all_vectors()[:, : model.model.architecture.dim]
        vectors["vector"] = np.asarray(model.model.comparable(own))
    if names:
        vectors["name"] = names.entities().vectors
    if described:
        vectors["description"] = described.vectors
    descriptions = graph.descriptions if described else None
    text = graph.entity_text.tolist() if names else blank, descriptions or blank
    wording = Wording.of(*text) if names or described else None
    mentions = find_mentions(*text) if job.settings.thorough_evidence else None
    return Grounds.gather(graph, vectors, wording, job.seed, mentions)


def fit_evidence(
    job: Job, model: ModelScorer, validator: Judge, alone: Calibration, figures: Metrics
) -> tuple[Evidence | None, Metrics]:
    """The evidence, if it beats the model's validation `figures`, and a record of the contest."""
    graph, metric = job.graph, METRICS[job.settings.task]
    valid, missing = graph.aimed(graph.valid), graph.missing
    if len(missing) < FEWEST_FACTS:
        why = f"it needs {FEWEST_FACTS} validation facts, and there are {len(missing)}"
        return None, {"used": False, "why": why}
    say("Weighing the graph's evidence. --set evidence=false would skip this.")
    grounds, size = gather_grounds(job, graph, model), 0
    scorer: CrossFitted | ClaimWeigher
    if job.settings.task == "ranking":
        wanted = graph.index(missing)
        size = list_size(len(wanted.queries()[0]), grounds)
        scorer = CrossFitted.fit(_shortlister(model, alone, grounds, size), wanted, job.seed)
    else:
        scorer = ClaimWeigher.fit(_describer(model, alone, grounds), valid, job.seed)
    judge = replace(validator, scorer=scorer)
    # A claim's logit needs no threshold, and fitting one would flatter its validation figure.
    at_zero = {} if size else calibrate_claims(judge, np.zeros(len(graph.relations)))
    calibration = replace(alone, **at_zero)
    own = judge.report(valid, calibration)
    # A recipe's ablation of the thresholds is no handicap for the model to be beaten under.
    before, after = (x.get("accuracy_if_fitted") or x[metric] for x in (figures, own.figures))
    if after <= before:
        why = f"its validation {metric} is {after:.4f}, and the model's {before:.4f}"
        return None, {"used": False, "why": why}
    calibration = replace(calibration, **(calibrate_rankings(judge, model) if size else {}))
    return Evidence(grounds, scorer.weigher, size, calibration), {"used": True, "valid": own}


def _shortlister(
    model: ModelScorer, alone: Calibration, grounds: Grounds, size: int
) -> Shortlister:
    return Shortlister(model, grounds, temperature_of(alone.entities), size)


def _describer(model: ModelScorer, alone: Calibration, grounds: Grounds) -> ClaimDescriber:
    plausibility = plausibility_of(alone)
    assert plausibility, "a classification run has true and false validation rows"
    return ClaimDescriber(model, plausibility, grounds)
