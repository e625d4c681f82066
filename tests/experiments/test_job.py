import numpy as np
import pytest

from common.errors import UserError
from common.recipes import Profile
from experiments.assembly import build_examples
from experiments.planning import plan_job
from experiments.published import nearest_published
from experiments.registry import MODELS
from tests.support import graph_of, team_facts, write_rows


def plan(data="nations", model="ntn", recipe="fast", words="none", **settings):
    return plan_job(data, model, recipe, settings, words, 0)


@pytest.mark.parametrize("sizes", [(2, 1, 1), (14, 55, 1592), (10**6, 900, 10**7)])
@pytest.mark.parametrize("model", MODELS)
def test_every_recipe_is_valid_at_any_size(model, sizes):
    entry, profile = MODELS[model], Profile(*sizes, "ranking", False, True, 0.5)
    for recipe in entry.recipes.values():
        for changes in [{}, *recipe.per_benchmark.values()]:
            assert entry.settings(task="ranking", **{**recipe.settings(profile), **changes}).epochs
    assert not entry.recipes["fast"].per_benchmark


def test_restated_facts_are_counted_in_either_direction_on_validation_alone():
    train = [("a", "r", "b"), ("b", "r", "c"), ("c", "r", "d")]
    valid = [("b", "r", "a"), ("b", "s", "c"), ("a", "r", "c"), ("a", "r", "d")]
    assert Profile.measure(graph_of(train, valid, [("c", "r", "a")]), False).restated == 0.5


def test_hyper_plus_differs_from_hyper_in_named_settings_only():
    plain, plus = (dict(plan(model=m, recipe="paper").settings) for m in ("hyper", "hyper-plus"))
    assert {name for name in plain if plain[name] != plus[name]} == {
        "relation_norm",
        "relation_dropout",
        "query_norm",
        "hidden_dropout_last",
    }


def test_paper_recipe_takes_a_benchmarks_own_settings_and_then_the_users():
    job = plan("wn18rr", "hyper", "paper", epochs="3")
    assert (job.settings.learning_rate, job.changes) == (0.005, {"epochs": 3})
    examples = build_examples(job)
    assert (examples.plan.examples_per_epoch, examples.plan.steps_per_epoch) == (103_509, 809)


def test_the_baselines_epoch_is_one_step_on_the_same_triples():
    examples = build_examples(plan("wordnet", recipe="paper-baseline"))
    first, second = (examples.batch(step) for step in (0, 1))
    assert examples.plan.steps_per_epoch == 1
    assert first["mask"].sum() == 10_000
    assert sorted(first["answers"][first["mask"] > 0]) == sorted(
        second["answers"][second["mask"] > 0]
    )


@pytest.mark.parametrize(("side", "inverse"), [("tail", {0}), ("head", {1}), ("both", {0, 1})])
def test_either_side_can_be_corrupted(side, inverse):
    assert set(np.unique(build_examples(plan(corrupt=side)).relations // 55)) == inverse


@pytest.mark.parametrize(("false_tail", "sampler"), [("team1", "typed"), ("p1", "uniform")])
def test_validation_negatives_decide_the_task_and_the_sampler(tmp_path, false_tail, sampler):
    write_rows(tmp_path / "train.txt", team_facts()[1:])
    rows = [("p0", "member_of", "team0", 1), ("p0", "member_of", false_tail, -1)]
    write_rows(tmp_path / "valid.txt", rows)
    settings = plan(tmp_path).settings
    assert (settings.task, settings.sampler) == ("classification", sampler)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"data": "wn18r"}, "no file, folder or benchmark .*wn18rr"),
        ({"model": "hyperr"}, "Choose from: hyper-plus, hyper, ntn"),
        ({"model": "hyper", "recipe": "paper-baseline"}, "Choose from: fast, best, paper"),
        ({"epoch": 3}, "Nearest: 'epochs'"),
        ({"epochs": 0}, "epochs=0: Input should be greater than 0"),
        ({"learning_rate": "nan"}, "learning_rate=nan"),
        ({"model": "hyper", "dim": 4}, "at least filter_length"),
        ({"task": "classification"}, "true and false validation triples"),
        ({"model": "hyper", "l2": 0.1}, "only with objective=margin"),
        ({"seed": 1}, "Give it as --seed"),
        ({"words": "glove"}, "no file, and not one of"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(UserError, match=message):
        plan(**mistake)


def test_the_nearest_published_figure_is_like_for_like():
    def figure(benchmark, *job):
        return next(iter(nearest_published(benchmark, *job).figures[benchmark].values()))

    assert figure("wn18rr", "hyper-plus", "fast", True) == 0.480
    assert figure("wn18rr", "hyper-plus", "fast", False) == 0.466
    assert figure("wordnet", "ntn", "fast", True) == 0.862
    assert figure("wordnet", "ntn", "paper", True) == 0.674
    assert nearest_published(None, "ntn", "fast", True) is None
