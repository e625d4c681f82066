"""The report: its figures against plain NumPy, its files, and the page in a browser."""

import numpy as np
import pandas as pd
import pytest

import kgkeras
from common.datasets import load_graph
from experiments.report import breakdowns, dataset, drawing, formats
from experiments.report.cohort import Cohort, cohorts_of
from experiments.report.intervals import Estimates
from experiments.report.items import Table
from experiments.report.summary import summary
from kgkeras.cli import main
from tests.awkward import MARKUP, NATIONAL, PERSON


@pytest.fixture(scope="module")
def written(awkward_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    flags = ["--out", folder / "report.html", "--figures", folder / "figures"]
    main(list(map(str, ["report", awkward_run.path, *flags, "--query", MARKUP, NATIONAL])))
    return folder


def test_the_statistics_of_wn18rr_are_the_published_ones():
    with drawing.style():
        items = dataset.describe(load_graph("wn18rr"), 0)
        table = next(item for item in items if isinstance(item, Table))
    assert table.rows.to_numpy().tolist() == [
        ["subjects", 40701, 494, 1, 2, 2],
        ["predicates", 11, 37221, 86, 3150, 5433.5],
        ["objects", 33075, 514, 1, 1, 2],
    ]


def test_the_results_are_the_runs_own(awkward_run, written):
    results = pd.read_csv(written / "figures/results.csv", index_col="method")
    metrics = awkward_run.metrics
    expected = [metrics["test"], metrics["test_with_evidence"], metrics["popularity"]["test"]]
    for heading in ("MRR", "hits@1", "MR"):
        assert results[heading].tolist() == pytest.approx([x[heading.lower()] for x in expected])


def test_breakdowns_group_the_ranks_that_predict_gives(awkward_run):
    (cohort,), graph = cohorts_of([awkward_run.stored]), awkward_run.graph
    facts = graph.labelled(graph.test.facts)
    answers = awkward_run.predict(
        queries=facts.assign(tail="?"), top=None, include_known=True, evidence=False
    )
    ranks = [
        1 + (own.score[~own.known] > own.score[own["tail"] == tail].item()).sum()
        for tail, (_, own) in zip(facts["tail"], answers.groupby("query"), strict=True)
    ]
    assert cohort.outcomes["distmult"][: len(ranks)].tolist() == ranks

    credits = cohort.credits["distmult"].to_numpy()
    ends = graph.train.facts[:, [0, 2]]
    degrees = np.array([(ends == answer).sum() for answer in cohort.cases[:, 2]])
    by_degree = breakdowns.by_degree(cohort, 2)["distmult"]
    assert by_degree["1"] == pytest.approx(credits[degrees == 1].mean())
    assert by_degree["4-7"] == pytest.approx(credits[(degrees >= 4) & (degrees < 8)].mean())
    assert breakdowns.by_novelty(cohort)["count"].to_dict() == {False: len(credits) - 2, True: 2}


def test_intervals_have_the_normal_width_and_differences_are_paired():
    ranks = np.random.default_rng(0).integers(1, 4, 2000).astype(float)
    cohort = Cohort({}, "test", True)
    # A fact's two questions have the same rank here, so they are worth one case, not two.
    outcomes = pd.DataFrame({"a": np.tile(ranks, 2), "b": np.tile(ranks, 2) + 1})
    vars(cohort).update(outcomes=outcomes, rows=ranks)
    estimates = Estimates(cohort)
    low, high = estimates.interval("MR", "a")
    assert (high - low) / 2 == pytest.approx(1.96 * ranks.std() / len(ranks) ** 0.5, rel=0.1)
    assert low < ranks.mean() < high
    assert estimates.interval("MR", "b", less="a") == pytest.approx((1, 1))


def test_the_summary_warns_of_a_model_that_has_learned_nothing(awkward_run):
    (cohort,) = cohorts_of([awkward_run.stored])
    assert "clearly beats" in next(summary(cohort, Estimates(cohort)))
    (cohort,) = cohorts_of([awkward_run.stored])
    cohort.outcomes["distmult + evidence"] = cohort.outcomes["popularity"]
    assert "do not rely on it" in next(summary(cohort, Estimates(cohort)))


def test_labels_stay_text_in_the_files_for_a_paper(written):
    files = {path.name for path in (written / "figures").iterdir()}
    plots = ("learning", "tsne", "calibration", "subgraph", "subjects", "relations", "degrees")
    assert files >= {f"{name}.{suffix}" for name in plots for suffix in ("svg", "pdf")}
    assert "'=" in (written / "figures/relations.csv").read_text("utf-8")
    assert "&lt;img" in (written / "figures/tsne.svg").read_text("utf-8")
    table = Table("", "", pd.DataFrame({"a_b": ["[1] \\input{x} 5% & $y$\nz"], "n": [1234]}))
    assert formats.as_latex(table).splitlines()[2:5:2] == [
        r"a\_b & n \\",
        r"{[}1] \textbackslash{}input\{x\} 5\% \& \$y\$ z & 1,234 \\",
    ]


def test_the_page_needs_nothing_else_and_runs_nothing(written, page):
    page.goto((written / "report.html").as_uri())
    assert page.locator("h2").first.inner_text() == "Summary"
    assert page.eval_on_selector_all("img", "all => all.map(own => own.naturalWidth > 0)") == [
        True
    ] * len(list(written.glob("figures/*.svg")))
    assert MARKUP in page.locator("figure:has(#plot-tsne) figcaption").inner_text()
    assert PERSON in page.locator("#table-predictions").inner_text()
    assert page.locator("script, body b").count() == 0
    assert [own for own in page.requested if not own.startswith("data:")] == [page.url]
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_nothing_is_overwritten_unasked(awkward_run, written):
    with pytest.raises(kgkeras.UserError, match="--overwrite"):
        kgkeras.report(awkward_run, written / "report.html")
    with pytest.raises(kgkeras.UserError, match="--overwrite"):
        kgkeras.report(awkward_run, written / "new.html", figures=written / "figures")
