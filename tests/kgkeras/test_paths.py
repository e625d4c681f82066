"""Training on paths, and asking path queries, as a user does."""

import json

import pandas as pd
import pytest

import kgkeras
from kgkeras.cli import main
from tests.support import team_facts

FACTS = [fact for fact in team_facts() if fact != ("p0", "member_of", "team0")]
FACTS += [(f"team{i}", "/plays/in", f"league{i}") for i in range(6)]
FRAME = pd.DataFrame(FACTS)
SMALL = {"dim": 16, "epochs": 3, "single_epochs": 1, "epoch_steps": 60}


@pytest.fixture(scope="module")
def composed(tmp_path_factory):
    out = tmp_path_factory.mktemp("paths")
    return kgkeras.train(FRAME, paths=True, settings=SMALL, words="none", out=out)


def test_comp_beats_single_and_proofs_settle_deduction(composed):
    metrics = composed.metrics
    comp, single = metrics["test"]["paths"], metrics["single"]["test"]["paths"]
    before, after = single["mean_quantile"], comp["mean_quantile"]
    assert after > max(before, 0.8)
    assert comp["error_reduction"]["mean_quantile"] == pytest.approx(
        (after - before) / (1 - before)
    )
    assert metrics["test_with_evidence"]["paths"]["deduction"]["hits@10"] == 1
    assert kgkeras.load(composed.path).evaluate()["paths"] == comp


def test_proved_answers_come_first_and_predicted_ones_show_their_guess(composed):
    proved, *others = composed.query("p1", ["member_of", "/plays/in"], top=3).to_dict("records")
    assert (proved["path"], proved["guessed"]) == (["p1", "team1", "league1"], [])
    assert [proved["proved"], *(own["proved"] for own in others)] == [True, False, False]
    best = composed.query("p0", ["member_of", "/plays/in"]).iloc[0]
    assert (best["path"], best["guessed"]) == (["p0", "team0", "league0"], [1])
    assert composed.query("team0", "^member_of", proved=False)["answer"][0] == "p0"


def test_the_command_line(composed, tmp_path, capsys):
    command = ["query", str(composed.path), "p0", "member_of", "/plays/in"]
    main(command)
    assert "p0 ?member_of?> team0 -/plays/in-> league0" in capsys.readouterr().out
    main([*command, "--out", str(tmp_path / "a.csv")])
    assert json.loads(pd.read_csv(tmp_path / "a.csv")["path"][0]) == ["p0", "team0", "league0"]
    main(["query", str(composed.path), "p1", "member_of", "^member_of", "--reconstruction"])
    assert "team1*" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("relations", "cause"), [(["knows"] * 11, "10"), ([], "relation"), (["^know"], "knows")]
)
def test_a_bad_path_is_refused(composed, relations, cause):
    with pytest.raises(kgkeras.UserError, match=cause):
        composed.query("p0", relations)


def test_the_paper_recipe_with_word_averages(tmp_path, capsys):
    sets = [f"--set={name}={value}" for name, value in (SMALL | {"table": "words"}).items()]
    FRAME.to_csv(data := tmp_path / "facts.csv", index=False, header=False)
    flags = ["--model=transe", "--recipe=paper", "--paths", f"--out={tmp_path / 'run'}"]
    main(["train", str(data), *flags, *sets])
    assert "error reduction" in capsys.readouterr().out
    assert kgkeras.load(tmp_path / "run").metrics["test"]["paths"]["mean_quantile"] > 0.6


def test_a_model_that_cannot_compose_is_refused_paths():
    with pytest.raises(kgkeras.UserError, match="cannot be trained on paths"):
        kgkeras.train(FRAME, "ntn", paths=True)
