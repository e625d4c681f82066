import numpy as np
import pandas as pd
import pytest

import kgkeras
from kgkeras import UserError
from tests.support import team_facts, write_rows


def test_the_folder_holds_the_documented_files(run):
    assert {path.name for path in run.path.glob("[!.]*")} == {
        "calibration.npz",
        "checkpoint.npz",
        "config.json",
        "facts.npz",
        "history.csv",
        "metrics.json",
        "model.keras",
        "outcomes.npz",
        "start",
        "tensorboard",
        "vocabulary.json",
    }
    assert set(run.metrics["test"]) == {"mrr", "mr", "hits@1", "hits@3", "hits@10", "queries"}
    assert run.metrics["test"]["mrr"] > 2 * run.metrics["popularity"]["test"]["mrr"]
    assert 0 < run.metrics["seconds"]["train"] < run.metrics["seconds"]["total"]


@pytest.mark.parametrize(
    ("question", "asked", "known"),
    [
        ({"head": "p0", "relation": "member_of"}, "tail", {"team0"}),
        ({"relation": "in", "tail": "city1"}, "head", {f"p{i}" for i in range(1, 60, 6)}),
        ({"head": "p0", "tail": "city0"}, "relation", {"in"}),
    ],
)
def test_predict_ranks_the_third_and_hides_the_facts_of_every_split(run, question, asked, known):
    every = run.predict(**question, top=None, include_known=True)
    assert list(every)[:6] == ["head", "relation", "tail", "score", "probability", "known"]
    assert every["score"].is_monotonic_decreasing
    assert set(every[asked][: len(known)]) == set(every[asked][every["known"]]) == known
    assert every["probability"].between(0, 1).all()
    assert every["probability"][~every["known"]].is_monotonic_decreasing
    for role, label in question.items():
        assert (every[role] == label).all()
    new = every[~every["known"]].reset_index(drop=True)
    pd.testing.assert_frame_equal(run.predict(**question, top=2), new[:2])


def test_predictions_give_the_ranks_that_evaluation_reports(run):
    ranks = []
    for head, relation, tail in team_facts()[1::11]:
        for given, asked, answer in (
            ({"head": head}, "tail", tail),
            ({"tail": tail}, "head", head),
        ):
            frame = run.predict(**given, relation=relation, top=None, include_known=True)
            rivals = frame[~frame["known"] | (frame[asked] == answer)]
            ranks.append(rivals[asked].tolist().index(answer) + 1)
    assert np.mean(1 / np.array(ranks)) == pytest.approx(run.metrics["test"]["mrr"])


def test_an_entity_can_be_given_by_its_name(run):
    pd.testing.assert_frame_equal(run.predict(" ada ", "knows"), run.predict("p0", "knows"))


def test_candidates_limit_the_answers_and_change_no_figure(run, tmp_path):
    every = run.predict("p0", "knows", top=None)
    expected = every[every["tail"].isin(["p3", "p4"])].reset_index(drop=True)
    (tmp_path / "list.csv").write_text("Entities\np3\np4\n\np6\n")
    for candidates in (["p4", "p3", "p6"], "p3, p4", tmp_path / "list.csv"):
        pd.testing.assert_frame_equal(run.predict("p0", "knows", candidates=candidates), expected)


def test_a_file_of_queries_gets_the_answers_of_each_and_names_a_wrong_one(run, tmp_path):
    (tmp_path / "q.csv").write_text("p0,knows,\n?,in,city1\npO,in,?\np0,,p6\n")
    table = run.predict(queries=tmp_path / "q.csv", top=2)
    assert table["query"].tolist() == [1, 1, 2, 2, 3, 4, 4]
    assert "Unknown entity 'pO'" in table["problem"][4]
    alone = [("p0", "knows"), (None, "in", "city1"), ("p0", None, "p6")]
    expected = pd.concat(run.predict(*question, top=2) for question in alone)
    for name in ("head", "relation", "tail", "score", "probability"):
        assert table[name].drop(4).tolist() == pytest.approx(expected[name].tolist(), abs=1e-4)


def test_score_keeps_the_order_of_claims_and_goes_on_past_an_unknown_label(run):
    claims = [("p0", "in", "city3"), ("nobody", "in", "city0"), team_facts()[1]]
    table = run.score(pd.DataFrame(claims))
    assert table["head"].tolist() == ["p0", "nobody", "p0"]
    assert table["verdict"].tolist() == [False, pd.NA, True]
    assert table["known"].tolist() == [False, False, True]
    assert table["plausibility"][0] < 0.5 < table["plausibility"][2]
    assert table["score"][2] == pytest.approx(
        run.predict("p0", "in", include_known=True)["score"][0]
    )
    assert table["problem"].str.contains("nobody").tolist() == [False, True, False]


def test_score_lists_the_graphs_least_plausible_facts(run):
    every = run.score(pd.DataFrame(team_facts()))["plausibility"].sort_values()
    assert run.score(top=5)["plausibility"].tolist() == pytest.approx(every[:5].tolist())


def test_complete_lists_new_facts_among_the_given_labels(run):
    table = run.complete(top=50)
    listed = set(table[["head", "relation", "tail"]].itertuples(index=False))
    assert len(listed) == 50 and listed.isdisjoint(team_facts())
    assert table["priority"].is_monotonic_decreasing
    table = run.complete("knows", heads=["Ada", "p1"], tails="p6,p7,p8")
    pairs = {("p0", "p7"), ("p0", "p8"), ("p1", "p6"), ("p1", "p8")}
    assert set(zip(table["head"], table["tail"], strict=True)) == pairs


def test_complete_puts_held_out_facts_first(run):
    found = run.evaluate(completion=True)["precision@100"] * 100
    assert found > 0.8 * len(run.graph.test)


def test_similar_ranks_by_cosine(run):
    vectors = run.embeddings()
    directions = vectors.div(np.linalg.norm(vectors, axis=1), axis=0)
    expected = (directions @ directions.loc["p0"]).drop("p0").nlargest(3)
    found = run.similar("Ada", top=3).set_index("entity")["similarity"]
    assert found.to_dict() == pytest.approx(expected.to_dict(), abs=1e-5)
    assert vectors.shape == (72, 16)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"head": "p0"}, "two of head, relation and tail"),
        ({"head": "taem3", "relation": "in"}, "Nearest: 'team3'"),
        ({"head": "p0", "relation": "likes"}, "Choose from: in, knows, member_of"),
        ({"head": "Bo", "relation": "in"}, "Give a label: p1, p2"),
        ({"head": "p0", "relation": "in", "top": 0}, "at least 1"),
    ],
)
def test_a_wrong_question_is_named(run, question, message):
    with pytest.raises(UserError, match=message):
        run.predict(**question)


def test_evaluate_a_file(run, tmp_path, capsys):
    assert run.evaluate(write_rows(tmp_path / "a.tsv", team_facts()[1::11])) == run.metrics["test"]
    assert run.evaluate(pd.DataFrame(team_facts()[2:4]))["queries"] == 4
    assert "2 of these triples are training facts" in capsys.readouterr().err
    with pytest.raises(UserError, match="line 2: Unknown entity 'nobody'"):
        run.evaluate(write_rows(tmp_path / "b.tsv", [team_facts()[0], ("p0", "knows", "nobody")]))


def test_a_finished_run_is_never_overwritten(run):
    before = (run.path / "model.keras").read_bytes()
    with pytest.raises(UserError, match="already in use"):
        kgkeras.train("nations", out=run.path)
    assert (run.path / "model.keras").read_bytes() == before
