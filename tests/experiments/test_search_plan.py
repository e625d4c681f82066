"""Spaces, oracles and the stopping rule, with no training."""

from functools import cache

import pandas as pd
import pytest

from common.errors import UserError
from common.space import Interval, Options
from experiments.planning import plan_job
from experiments.registry import MODELS
from experiments.search import chief as chief_module
from experiments.search.chief import Chief, Standing
from experiments.search.folder import SearchFolder
from experiments.search.hopeless import is_hopeless
from experiments.search.oracles import open_oracle, trial_number
from experiments.search.plan import TUNERS, plan_search
from experiments.search.values import trial_settings


@cache
def job(model="ntn", recipe="fast"):
    return plan_job("nations", model, recipe, {}, "none", 0)


def plan(space="default", tuner="random", pinned=(), **ranges):
    return plan_search(job(), pinned, space, ranges, tuner)


def play(search, oracle, count=None):
    """Run trials whose score is their rate, and give their settings."""
    tried = []
    while len(tried) != count and (trial := oracle.create_trial("w")).status == "RUNNING":
        tried.append(trial_settings(search, trial_number(trial), trial.hyperparameters.values))
        oracle.update_trial(trial.trial_id, {"score": tried[-1]["learning_rate"]})
        trial.status = "COMPLETED"
        oracle.end_trial(trial)
    return tried


@pytest.mark.parametrize(
    ("model", "recipe", "space"),
    [
        (m, recipe, s)
        for m, entry in MODELS.items()
        for recipe in entry.recipes
        for s in entry.spaces
    ],
)
def test_every_space_starts_from_the_recipe_and_holds_valid_jobs(tmp_path, model, recipe, space):
    search = plan_search(job(model, recipe), (), space, {}, "random")
    tried = play(search, open_oracle(search, 8, tmp_path / "oracle.json"))
    changes = [search.job.varied(settings).changes for settings in tried]
    assert changes[0] == {}
    assert len({str(own) for own in changes}) == 8


@pytest.mark.parametrize("tuner", TUNERS)
def test_a_reopened_oracle_redoes_only_the_unfinished_trial(tmp_path, tuner):
    search, path = plan("thesis", tuner), tmp_path / "oracle.json"
    oracle = open_oracle(search, 6, path)
    before = play(search, oracle, 3)
    cut = oracle.create_trial("w").hyperparameters.values
    after = play(search, open_oracle(search, 6, path))
    assert (len(after), after[0]) == (3, trial_settings(search, 4, cut))
    assert all(own not in before for own in after)


@pytest.mark.parametrize(
    ("trials", "epochs"),
    [(3, [12, 35]), (5, [12] * 3 + [35]), (14, [4] * 9 + [12] * 3 + [35])],
)
def test_hyperband_gives_its_best_short_trial_a_whole_run(tmp_path, trials, epochs):
    search = plan("thesis", "hyperband")
    recipe, *tried = play(search, open_oracle(search, trials, tmp_path / "oracle.json"))
    assert [own["epochs"] for own in [recipe, *tried]] == [35, *epochs]
    assert tried[-1]["learning_rate"] == max(own["learning_rate"] for own in tried[:-1])


def test_hyperbands_last_trial_waits_for_the_short_ones(tmp_path):
    oracle = open_oracle(plan("thesis", "hyperband"), 3, tmp_path / "oracle.json")
    assert [oracle.create_trial(worker).status for worker in "abc"] == [*["RUNNING"] * 2, "IDLE"]


@pytest.mark.parametrize("tuner", TUNERS)
def test_a_small_space_ends_with_its_best_point_run_whole_and_once(tmp_path, tuner):
    search = plan("none", tuner, learning_rate=[0.25, 0.5])
    _, *tried = play(search, open_oracle(search, 9, tmp_path / "oracle.json"))
    whole = [own["learning_rate"] for own in tried if own.get("epochs", 35) == 35]
    assert whole.count(0.5) == 1 and len(tried) <= 3


def test_pins_leave_the_space_and_ranges_replace_it():
    space = plan(pinned=["margin"], slices="1:3", l2="1e-4:1:LOG", patience="none, 3").space
    assert "margin" not in space
    assert space["slices"] == Interval(1, 3)
    assert (space["l2"], space["patience"]) == (Interval(1e-4, 1.0, True), Options((None, 3)))
    assert plan("none", margin=(1, 2), dim=[8, 16]).space == {
        "margin": Interval(1.0, 2.0),
        "dim": Options((8, 16)),
    }


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"slice": "1:3"}, "Nearest: 'slices'"),
        ({"slices": "0:3"}, "slices=0"),
        ({"slices": "3:1"}, "must rise"),
        ({"l2": "0:1:log"}, "above zero"),
        ({"l2": "0:1:2"}, "LOW:HIGH"),
        ({"sampler": "typed:uniform"}, "no number"),
        ({"task": "ranking"}, "same in all trials"),
        ({"pinned": ["dim"], "dim": "8,16"}, "both"),
        ({"space": "none"}, "nothing to search"),
        ({"space": "paper"}, "default, thesis, none"),
        ({"tuner": "grid"}, "random, hyperband, bayesian"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(UserError, match=cause):
        plan(**mistake)


@pytest.mark.parametrize(
    ("best", "share", "verdict"),
    [(0.1, 0.2, False), (0.28, 0.5, True), (0.3, 0.5, False), (0.3, 0.9, True), (0.1, 1, False)],
)
def test_hopeless_means_out_of_reach_of_the_leader(best, share, verdict):
    assert is_hopeless(best, share, pd.Series({0.1: 0.39, 0.5: 0.4, 0.8: 0.5, 1: 0.45})) == verdict


def test_a_lost_trial_gets_one_more_try(tmp_path, monkeypatch):
    folder = SearchFolder(tmp_path)
    with Chief(plan(), folder, 1, "127.0.0.1:0") as chief:
        chief._oracle.create_trial("near-1")
        assert chief.report("near", ["near-1"]) == Standing(hiring=True, running={})
        chief._oracle.create_trial("far-1")
        assert chief.report("near", []).running == {1: "far-1"}
        monkeypatch.setattr(chief_module, "SILENT_SECONDS", 0)
        assert chief.report("near", []) == Standing(hiring=False, running={})
    assert "silent" in folder.outcomes()[0].message
