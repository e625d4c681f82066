"""How good each run is, against what, and where it is weak, in plain words."""

from collections.abc import Iterator

from experiments.published import nearest_published
from experiments.report.breakdowns import COUNT, UNSEEN, by_degree, by_novelty, by_relation
from experiments.report.cohort import POPULARITY, SPLIT_NAMES, Cohort
from experiments.report.intervals import Estimates

#: A group with fewer cases is too uncertain to be called weak.
FEWEST_CASES, FEW_ROWS = 20, 200
NOTABLE_GAP, NOTABLE_SHARE, POOR_CALIBRATION = 0.05, 0.2, 0.1
EVEN = "No large group of cases falls far below its overall figure."


def summary(cohort: Cohort, estimates: Estimates | None) -> Iterator[str]:
    for name, run in cohort.runs.items():
        if estimates:
            yield " ".join(_quality(cohort, estimates, name))
            yield " ".join(_weaknesses(cohort, name)) or EVEN
        elif not run.metrics:
            yield f"{name} has not finished, so it has no figures yet."
        else:
            yield f"{name} was not measured in full on held-out facts, so its quality is not shown."


def _quality(cohort: Cohort, estimates: Estimates, name: str) -> Iterator[str]:
    run, metric, method = cohort.runs[name], cohort.metric, cohort.answering(name)
    means, split = estimates.means, SPLIT_NAMES[str(cohort.split)]
    cases = f"{len(cohort.cases):,} {split} {cohort.unit}{cohort.scope}"
    figure = f"{metric} {means[metric, method]:.3f}"
    figure += ", 95% interval {:.3f} to {:.3f}".format(*estimates.interval(metric, method))
    if cohort.is_ranking:
        yield (
            f"On {cohort.data}, {method} puts the right answer first for "
            f"{means['hits@1', method]:.0%} of {cases}, and among the first ten for "
            f"{means['hits@10', method]:.0%} ({figure})."
        )
    else:
        yield (
            f"On {cohort.data}, {method} judges {means[metric, method]:.1%} of {cases} rightly "
            f"({figure})."
        )
    baseline = f"{means[metric, POPULARITY]:.3f}"
    if estimates.interval(metric, method, POPULARITY)[0] > 0:
        yield f"That clearly beats guessing each relation's commonest answers ({baseline})."
    else:
        yield (
            f"Guessing each relation's commonest answers has {baseline}, and this is not clearly "
            "better, so do not rely on it."
        )
    if method != name:
        yield f"Without graph evidence, the model has {means[metric, name]:.3f}."
    config = run.config
    job = (config["model"], config["recipe"], config["words"] != "none")
    published = nearest_published(config["benchmark"], *job)
    theirs = published and published.figures[config["benchmark"]].get(metric.lower())
    if published and theirs and cohort.split == "test" and not cohort.graph.targets:
        text = "with word vectors" if published.uses_words else "without text"
        yield f"The published model alone has {theirs:.3f} ({published.source}, {text})."
    if cohort.split == "valid":
        yield "Validation data also chose its epoch, so the figure is no final one."
    if len(cohort.rows) < FEW_ROWS:
        yield f"With only {len(cohort.rows):,} held-out rows, every figure is rough."
    if "refit" in run.metrics:
        yield "These figures are from before its refit on all facts."


def _weaknesses(cohort: Cohort, name: str) -> Iterator[str]:
    metric, method, metrics = cohort.metric, cohort.answering(name), cohort.runs[name].metrics
    weak = cohort.credits[method].mean() - NOTABLE_GAP
    relations = by_relation(cohort, cohort.credits)
    lost = relations[COUNT] * (1 - relations[method])
    relations = relations[relations[COUNT] >= FEWEST_CASES]
    if len(poor := relations.loc[relations[method] < weak, method]):
        listed = (f"{label} ({metric} {own:.2f})" for label, own in poor.nsmallest(3).items())
        yield f"It is weakest on {', '.join(listed)}."
        worst = lost[poor.index].idxmax()
        if (share := lost[worst] / lost.sum()) >= NOTABLE_SHARE:
            yield f"{worst} accounts for {share:.0%} of all that it misses."
    if count := (relations[POPULARITY] > relations[method] + NOTABLE_GAP).sum():
        yield f"Popularity does better on {count:,} of {len(relations):,} well-tested relations."
    degrees = by_degree(cohort, 2).drop(UNSEEN, errors="ignore")
    degrees = degrees.loc[degrees[COUNT] >= FEWEST_CASES, method]
    if len(degrees) and degrees.min() < weak:
        yield (
            f"Where the {'answer' if cohort.is_ranking else 'tail'}'s training facts number "
            f"{degrees.idxmin()}, {metric} falls to {degrees.min():.2f}."
        )
    if True in (novelty := by_novelty(cohort)).index and novelty.loc[True, method] < weak:
        yield (
            f"{novelty.loc[True, COUNT]:,} {cohort.unit} have an entity that training never saw, "
            f"and there {metric} is {novelty.loc[True, method]:.2f}."
        )
    errors = (metrics.get("calibration", {}) | metrics.get("evidence", {})).get("test_errors", {})
    if (error := errors.get("probability@1", 0)) > POOR_CALIBRATION:
        yield f"The probability of its first answer is off by {error:.2f} on average."
