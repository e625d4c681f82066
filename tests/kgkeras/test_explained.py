"""Runs with graph evidence, as users meet them."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import kgkeras
from common.scoring import ModelScorer
from experiments import evidence
from experiments.evaluation import Judge
from experiments.planning import plan_job
from kgkeras.cli import main
from paths_tf.evidence.network import folds_of
from paths_tf.evidence.reranker import CrossFitted
from tests.support import write_rows

PEOPLE, CITIES, COUNTRIES = 700, 140, 70
WEAK = {"dim": 8, "epochs": 1, "epoch_steps": 4, "screen_text": False}
NAMES = [(f"p{i}", f"Person {i}") for i in range(PEOPLE)] + [("c0", "[bold]Öl\x1b[/]")]


def splits():
    """Nine in ten people are nationals of the country of their birthplace."""
    facts = [(f"c{i}", "city_of", f"n{i % COUNTRIES}") for i in range(CITIES)]
    facts += [(f"p{i}", "born_in", f"c{i % CITIES}") for i in range(PEOPLE)]
    nationals = [
        (f"p{i}", "national", f"n{(i + (i % 11 == 5)) % COUNTRIES}") for i in range(PEOPLE)
    ]
    return {"train": facts + nationals[300:], "valid": nationals[:150], "test": nationals[150:300]}


def train(folder, parts, **options):
    for name, rows in parts.items():
        write_rows(folder / "data" / f"{name}.txt", rows)
    write_rows(folder / "data" / "entity_names.tsv", NAMES)
    options = {"settings": WEAK, "out": folder / "run"} | options
    return kgkeras.load(kgkeras.train(folder / "data", "distmult", **options).path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("nationals"), splits())


def test_evidence_finds_what_the_model_misses_and_can_be_turned_off(run):
    metrics = run.metrics
    assert metrics["test"]["mrr"] < 0.3 < 0.75 < metrics["test_with_evidence"]["mrr"]
    assert run.evaluate() == metrics["test_with_evidence"]
    assert run.evaluate(evidence=False) == metrics["test"]
    assert metrics["evidence"]["test_errors"]["probability@1"] < 0.1
    assert run.evaluate(completion=True)["precision@100"] > 0.7

    every = {"head": "p150", "relation": "national", "top": None, "include_known": True}
    alone, weighed = run.predict(**every, evidence=False), run.predict(**every)
    ids = [run.graph.entities.get_loc("p150"), run.graph.relations.get_loc("national")]
    triples = np.array([[*ids, tail] for tail in run.graph.entities.get_indexer(alone["tail"])])
    np.testing.assert_allclose(alone["score"], run.model(triples), atol=1e-4)
    assert sorted(weighed["tail"]) == sorted(run.graph.entities)
    assert (weighed["tail"][0], weighed["probability"][0]) == ("n10", pytest.approx(0.9, abs=0.1))
    few = run.predict(**every, candidates=["n3", "n10"])
    assert (
        few["probability"].tolist()
        == weighed.query("tail in ['n3', 'n10']")["probability"].tolist()
    )


def test_an_explanation_is_a_counted_rule_and_training_facts(run):
    train, asked = set(splits()["train"]), {"relation": "national", "include_known": True}
    births = [(int(head[1:]), int(tail[1:])) for head, link, tail in train if link == "national"]
    confidence = np.mean([person % COUNTRIES == country for person, country in births])
    tails = run.predict(head="p150", **asked, explain=True)
    assert {
        "rule": f"born_in → city_of implies national in {confidence:.0%} of 400 cases",
        "confidence": pytest.approx(confidence),
        "support": 400,
        "path": "Person 150 -born_in-> c10 -city_of-> n10",
        "facts": [["p150", "born_in", "c10"], ["c10", "city_of", "n10"]],
    } in tails["reasons"][0]
    heads = run.predict(tail="n10", **asked, top=None, explain=True)
    reasons = heads.set_index("head")["reasons"]
    assert reasons["p150"][0]["rule"].startswith(
        "^city_of → ^born_in implies ^national in 52% of 700"
    )
    assert reasons["p150"][0]["path"] == "n10 <-city_of- c10 <-born_in- Person 150"
    assert reasons["p360"] == []  # a training fact, whose score is the model's
    new = run.complete(top=5, explain=True)
    assert new["reasons"].map(bool).all()
    for row in pd.concat([tails, heads, new]).itertuples():
        for reason in row.reasons:
            assert set(map(tuple, reason["facts"])) <= train
            assert {row.head, row.tail} <= {*reason["facts"][0], *reason["facts"][-1]}
    assert run.rules("national", top=1)["rule"].tolist() == [
        "born_in → city_of",
        "^city_of → ^born_in",
    ]


def test_reasons_reach_the_screen_and_files_as_text(run, tmp_path, capsys):
    def output(*arguments):
        main([*map(str, arguments)])
        return capsys.readouterr().out

    asking = ("predict", run.path, "--head", "p280", "--relation", "national", "--include_known")
    shown = output(*asking, "--explain")
    assert "born_in → city_of implies national in" in shown
    assert "[bold]Öl\\x1b[/]" in shown and "\x1b" not in shown
    queries = write_rows(
        tmp_path / "q.tsv", [("p1", "national", "?"), ("p1", "?", "n1"), ("x", "national", "?")]
    )
    table = run.predict(queries=queries, top=1, include_known=False, explain=True)
    assert table["reasons"].map(bool).tolist()[1:] == [False, False]
    for name in ("out.parquet", "out.csv"):
        flags = ("--explain", "--include_known", "--out", tmp_path / name)
        output("predict", run.path, "--queries", queries, *flags)
    stored = pd.read_parquet(tmp_path / "out.parquet")["reasons"]
    in_words = [" | ".join(f"{own['path']} ({own['rule']})" for own in row) for row in stored]
    assert any(in_words)
    assert pd.read_csv(tmp_path / "out.csv")["reasons"].fillna("").tolist() == in_words
    with pytest.raises(kgkeras.UserError, match="Reasons come from the evidence"):
        run.complete(explain=True, evidence=False)


def test_another_test_file_changes_no_score_and_a_refit_uses_every_fact(run, tmp_path):
    parts = splits()
    parts["test"] = [(head, "born_in", "c7") for head, *_ in parts["test"][:90]]
    other = train(tmp_path, parts)
    assert other.metrics["valid_with_evidence"] == run.metrics["valid_with_evidence"]
    for asked in ({"head": "p150"}, {"head": "p0"}, {"tail": "n10"}):
        options = {"relation": "national", "top": None, "include_known": True, "explain": True}
        first, second = (
            own.predict(**asked, **options).drop(columns="known") for own in (run, other)
        )
        pd.testing.assert_frame_equal(first, second, check_exact=True)
    new = (own.complete("national", heads=["p150", "p299"], top=500) for own in (run, other))
    both = pd.merge(*new, on=["head", "tail"])
    assert len(both) > 10 and both["probability_x"].equals(both["probability_y"])

    refitted = train(tmp_path, parts, resume=True, refit=True)
    best = refitted.predict(head="p290", relation="national", top=1, explain=True)
    assert best["tail"].tolist() == ["n10"]
    assert refitted.rules("national", top=1)["support"][0] == 550


def test_a_shortlist_does_not_know_the_answer(run):
    """An answer that neither the model nor the graph favours is left off, even in validation."""
    graph, shortlister = (
        run.graph,
        replace(run.stored.knowledge("ranking").scorer.shortlister, size=5),
    )
    facts = graph.valid.facts[:128]
    listed = (shortlister.of_questions(facts[:, :2]).entities == facts[:, 2:]).any(1)
    exceptional = graph.entities[facts[:, 0]].str[1:].astype(int) % 11 == 5
    assert listed[~exceptional].all() and not listed[exceptional].all()


def test_validation_is_scored_by_the_network_that_did_not_learn_it(run, capsys):
    reranker, asked = run.stored.knowledge("ranking").scorer, run.graph.valid.facts[:128, :2]
    lists = reranker.shortlister.of_questions(asked)
    every = reranker.weigher.weigh(lists.features, asked[:, 1])[0].numpy()
    held_out = CrossFitted(reranker.shortlister, reranker.weigher)
    for scorer, expected in (
        (reranker, every.mean(0)),
        (held_out, every[folds_of(asked), range(128)]),
    ):
        scores = np.take_along_axis(scorer.score_all(*asked.T).whole().numpy(), lists.entities, 1)
        np.testing.assert_allclose(scores, expected, atol=1e-5)
    run.evaluate(run.path.parent / "data" / "valid.txt")
    assert "fitted on 150 of these facts" in capsys.readouterr().err


def test_the_model_stays_alone_where_evidence_is_no_better_or_has_too_little(run, monkeypatch):
    job = plan_job(run.path.parent / "data", "distmult", "fast", WEAK, None, 0)
    scorer = ModelScorer(run.model)
    fitting = (job, scorer, Judge.for_validation(scorer, job.graph, job.settings))
    alone = run.folder.read_calibration()
    kept, record = evidence.fit_evidence(*fitting, alone, {"mrr": 1.0})
    assert (kept, record["used"]) == (None, False)
    assert f"{run.metrics['valid_with_evidence']['mrr']:.4f}, and the model's 1.0" in record["why"]
    monkeypatch.setattr(evidence, "FEWEST_FACTS", 151)
    assert "there are 150" in evidence.fit_evidence(*fitting, alone, {})[1]["why"]


def test_damaged_evidence_is_refused_before_it_is_indexed(run, tmp_path):
    copy = kgkeras.load(shutil.copytree(run.path, tmp_path / "copy"))
    arrays = copy.folder.read_evidence()
    arrays["rules"]["first"][-1] += 10**9
    copy.folder.write_evidence(arrays)
    with pytest.raises(kgkeras.UserError, match=r"evidence\.npz is missing or damaged"):
        copy.predict("p0", "national")
    assert len(copy.predict("p0", "national", evidence=False)) == 10


def test_a_classification_run_judges_claims_by_evidence(tmp_path):
    parts = splits()
    for name in ("valid", "test"):
        false = [
            (head, link, f"n{(int(tail[1:]) + 9) % COUNTRIES}", -1)
            for head, link, tail in parts[name]
        ]
        parts[name] = [(*fact, 1) for fact in parts[name]] + false
    run = train(tmp_path, parts)
    assert (
        run.metrics["test"]["accuracy"] < 0.75 < 0.9 < run.metrics["test_with_evidence"]["accuracy"]
    )
    assert run.evaluate() == run.metrics["test_with_evidence"]
    verdicts = run.score(tmp_path / "data" / "test.txt")["verdict"].to_numpy(bool)
    truth = [row[3] == 1 for row in parts["test"]]
    assert np.mean(verdicts == truth) == run.metrics["test_with_evidence"]["accuracy"]
    asked = {"head": "p150", "tail": "n10", "include_known": True}
    assert run.predict(**asked).equals(run.predict(**asked, evidence=False))


def test_a_walk_over_candidates_gives_the_same_answers(run, walking):
    def answers():
        fresh = kgkeras.load(run.path)
        few = [f"n{i}" for i in range(0, COUNTRIES, 3)]
        return fresh.evaluate()["mrr"], [
            fresh.predict("p200", "national", explain=True),
            fresh.predict("p400", "national", top=None, include_known=True, evidence=False),
            fresh.predict("p201", "national", candidates=few),
            fresh.query("p200", ["born_in", "city_of"]),
        ]

    mrr, tables = answers()
    walking(256)
    walked_mrr, walked_tables = answers()
    assert walked_mrr == pytest.approx(mrr, abs=0.002)
    for table, walked in zip(tables, walked_tables, strict=True):
        pd.testing.assert_frame_equal(table, walked, atol=1e-3)
