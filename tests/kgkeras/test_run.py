import json
import shutil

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
        "tensorboard",
        "vocabulary.json",
    }
    assert set(run.metrics["test"]) == {"mrr", "mr", "hits@1", "hits@3", "hits@10", "queries"}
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
    assert every["probability"].sum() == pytest.approx(1)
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
    pd.testing.assert_frame_equal(run.predict(" Ada ", "knows"), run.predict("p0", "knows"))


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
    with pytest.raises(UserError, match="line 2: Unknown tail 'nobody'"):
        run.evaluate(write_rows(tmp_path / "b.tsv", [team_facts()[0], ("p0", "knows", "nobody")]))


def test_a_finished_run_is_never_overwritten(run):
    before = (run.path / "model.keras").read_bytes()
    with pytest.raises(UserError, match="already in use"):
        kgkeras.train("nations", out=run.path)
    assert (run.path / "model.keras").read_bytes() == before


@pytest.mark.parametrize(
    "name", ["config.json", "metrics.json", "model.keras", "facts.npz", "vocabulary.json"]
)
def test_a_damaged_file_is_named(run, tmp_path, name):
    copy = shutil.copytree(run.path, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(UserError, match=f"{name} is missing or damaged"):
        kgkeras.load(copy).predict("p0", "in")


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(UserError, match="Upgrade kgkeras"):
        kgkeras.load(tmp_path)
