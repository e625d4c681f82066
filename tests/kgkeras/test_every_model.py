"""Every registered model goes through all that a run does, with no code of its own."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import kgkeras
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.planning import plan_job
from experiments.registry import MODELS
from experiments.search.plan import plan_search
from tests.support import team_facts

FACTS = pd.DataFrame(team_facts(24, 4))
SMALL = {"dim": 32, "epochs": 2, "epoch_steps": 30, "warmup_steps": 0, "validate_every": 2}


@pytest.mark.parametrize("model", MODELS)
def test_a_model_trains_under_every_objective_and_is_used_like_any_other(tmp_path, model):
    kgkeras.train(FACTS, model, settings=SMALL, words="none", out=tmp_path / "run")
    run = kgkeras.load(tmp_path / "run")
    losses = pd.read_csv(run.path / "history.csv")["loss"]
    assert losses.iloc[-1] < losses.iloc[0]
    assert run.evaluate() == run.metrics["test"]

    assert run.learns_rules == run.model.learns_rules
    answers = run.predict("p0", "knows", top=3)
    pd.testing.assert_frame_equal(uncompiled(run.predict, "p0", "knows", top=3), answers, atol=1e-3)
    run.export(tmp_path / "served", "savedmodel")
    served = tf.saved_model.load(str(tmp_path / "served"))
    scores = served.tails(["p0"], ["knows"], 3)["scores"][0]
    np.testing.assert_allclose(scores, answers["score"], rtol=1e-3, atol=1e-3)
    if model == "neural-lp":
        with pytest.raises(kgkeras.UserError, match="has no entity vectors"):
            run.similar("p0")
        assert run.rules("in", top=2)["relation"].tolist() == ["in", "in", "^in", "^in"]
    else:
        assert run.embeddings().shape == (32, 32)
        scorer, ids = run.stored.alone.scorer, np.arange(12).reshape(2, 2, 3)
        relations = np.array([0, 4])
        triples = np.broadcast_arrays(ids[0, :, :, None], relations[:, None, None], ids[1, :, None])
        expected = scorer.score_triples(np.stack(triples, -1).reshape(-1, 3))
        found = scorer.score_groups(ids[0], relations, ids[1]).numpy().ravel()
        np.testing.assert_allclose(found, expected, rtol=1e-3, atol=1e-3)

    job = plan_job(FACTS, model, "fast", SMALL, "none", 0)
    space = plan_search(job, (), "default", {}, "random").space
    gentle = dict.fromkeys({"learning_rate", "table_rate"} & space.keys(), 1e-3)
    for objective in {"margin", "sampled", "exact"} - {job.settings.objective}:
        assert a_step_lowers_the_loss(job.varied(gentle | {"objective": objective})), objective


def uncompiled(call, *arguments, **options):
    """As the command line answers one question."""
    tf.config.run_functions_eagerly(True)
    try:
        return call(*arguments, **options)
    finally:
        tf.config.run_functions_eagerly(False)


def a_step_lowers_the_loss(job):
    """Eagerly, since compiling each pairing would take minutes."""
    trainer, losses = build_trainer(job, build_model(job), 1), []
    batch = tf.nest.map_structure(tf.constant, build_examples(job).batch(0))
    for _ in range(2):
        trainer.reset_metrics()
        losses.append(float(trainer.train_step(batch)["loss"]))
    return losses[1] < losses[0]


def test_an_encoder_goes_on_with_a_grown_graph(tmp_path):
    settings = SMALL | {"epochs": 1, "epoch_steps": 2}
    first = kgkeras.train(FACTS, "r-gcn", settings=settings, out=tmp_path, test=False)
    grown = pd.DataFrame([("p0", "admires", "newcomer"), *team_facts(24, 4)])
    job = plan_job(grown, None, "fast", {}, None, 0, earlier=first.folder.as_earlier())
    old, new = first.model.table, build_model(job).table
    assert new.edges.shape[1] == 2 * len(job.graph.train)
    np.testing.assert_array_equal(new.bases[0], old.bases[0])
    before, after = (graph.relations.get_loc("knows") for graph in (first.graph, job.graph))
    np.testing.assert_array_equal(new.mixes[0][after], old.mixes[0][before])


@pytest.mark.parametrize(
    ("model", "settings", "words", "message"),
    [
        ("conve", {"table_layers": 2}, None, "only with table=r-gcn or rtn"),
        ("conve", {"dim": 23}, None, "must fold"),
        ("conve", {"relation_words": True}, None, "relation_words"),
        ("ComplEx", {"dim": 7}, None, "must be even"),
        ("RGCN", {"table": "free"}, None, "table=free"),
        ("Neural LP", {"entity_dropout": 0.1}, None, "a model that has entity vectors"),
        ("neural-lp", {}, "builtin", "no entity vectors"),
    ],
)
def test_what_a_model_cannot_use_is_refused(model, settings, words, message):
    with pytest.raises(kgkeras.UserError, match=message):
        plan_job(FACTS, model, "fast", settings, words, 0)


def test_a_dense_update_does_not_inherit_the_rate_of_rows():
    settings = plan_job(FACTS, "complex", "fast", {"objective": "exact"}, "none", 0).settings
    assert (settings.table_update, settings.table_rate) == ("dense", None)
