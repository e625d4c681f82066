"""Learning curves, and the calibration plot."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from common.logistic import calibration_error
from common.storage import reading
from experiments.published import HEADINGS
from experiments.report.cohort import WITH_EVIDENCE, Cohort
from experiments.report.drawing import GREY, colour, legend, panels
from experiments.report.items import Item, Plot
from experiments.run_folder import Parts

LEARNED = ("mrr", "hits@1", "hits@3", "hits@10", "mr", "accuracy", "path_MQ", "path_hits@10")
#: A run on paths logs figures of path queries.
OF_PATHS = {"mean_quantile": "path_MQ", "hits@10": "path_hits@10"}
SPLIT_STYLES: dict[str, Any] = {
    "val": {"linestyle": "-", "marker": "o"},
    "train": {"linestyle": "--", "marker": "x"},
}
MOST_MARKED = 16
CHANCES = {
    "probability@1": "probability of the first answer",
    "probability@10": "probability of the first ten",
    "plausibility": "plausibility",
}


def learning_curves(cohort: Cohort) -> Plot:
    histories = {}
    for name, run in cohort.runs.items():
        renamed = OF_PATHS.items() if run.config["paths"] else ()
        columns = {f"{x}_{old}": f"{x}_{new}" for x in SPLIT_STYLES for old, new in renamed}
        with reading(run.folder.path / "history.csv") as path:
            history = pd.read_csv(path, index_col="epoch")
        histories[name] = history.rename(columns=columns | {"loss": "train_loss"})
    logged = {column.partition("_")[2] for own in histories.values() for column in own}
    names = [name for name in ("loss", *LEARNED) if name in logged]
    figure, every = panels(len(names), 2.4)
    last = max(own.index.max() for own in histories.values())
    for axes, name in zip(every, names, strict=True):
        for number, history in enumerate(histories.values()):
            for split, look in SPLIT_STYLES.items():
                if (column := f"{split}_{name}") in history:
                    own = history[column].dropna()
                    size = 4 if len(own) < MOST_MARKED else 0
                    axes.plot(own, color=colour(number), markersize=size, **look)
        axes.set(
            title=HEADINGS.get(name, name).replace("_", " "), xlabel="epoch", xlim=(0, 1.03 * last)
        )
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    keys = {name: Line2D([], [], color=colour(i), linewidth=4) for i, name in enumerate(histories)}
    for name, look in zip(("validation", "training"), SPLIT_STYLES.values(), strict=True):
        keys[name] = Line2D([], [], color=GREY, **look)
    legend(figure, keys)
    caption = (
        "The model alone, on fixed samples of both splits. Validation counts a test fact as a "
        "wrong answer, so it may read low. Losses of different recipes do not compare."
    )
    return Plot("learning", caption, figure)


def calibration(cohort: Cohort) -> Iterator[Item]:
    bins: Parts = {}
    for name, run in cohort.runs.items():
        stored = run.folder.read_outcomes()
        bins |= {name: stored["alone"], name + WITH_EVIDENCE: stored.get("evidence", {})}
    kinds = [kind for kind in CHANCES if any(kind in own for own in bins.values())]
    if not kinds:
        yield "Calibration is fitted on validation data, so it is checked only on a test split."
        return
    figure, every = panels(len(kinds), 3.1)
    colours, handles = dict(zip(cohort.outcomes, cohort.colours, strict=True)), {}
    for axes, kind in zip(every, kinds, strict=True):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
        errors = []
        for method in (method for method in bins if kind in bins[method]):
            own = bins[method][kind]
            cases, stated, observed = own[:, own[0] > 0]
            points = {"x": stated / cases, "y": observed / cases, "color": colours[method]}
            axes.plot(points["x"], points["y"], color=colours[method], linewidth=0.8)
            axes.scatter(**points, s=4 + 120 * (cases / cases.sum()) ** 0.5, clip_on=False)
            handles[method] = Line2D([], [], color=colours[method], marker="o")
            errors.append((f"error {calibration_error(own):.3f}", colours[method]))
        for place, (text, shade) in enumerate(errors):
            axes.text(0.04, 0.94 - 0.07 * place, text, color=shade)
        axes.set(title=CHANCES[kind], xlabel="stated", ylabel="observed", xlim=(0, 1), ylim=(0, 1))
    legend(figure, handles)
    caption = (
        "Stated chances against the share that is right on test, in ten bins. A larger dot has "
        "more cases. On the diagonal, a chance can be taken at its word."
    )
    yield Plot("calibration", caption, figure)
