"""Every registered model goes through all that a run does, with no code of its own."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import kgkeras
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.job import plan_job
from experiments.registry import MODELS
from experiments.search.plan import plan_search
from tests.support import team_facts

FACTS = pd.DataFrame(team_facts(24, 4))
SMALL = {"dim": 32, "epochs": 2, "epoch_steps": 30, "warmup_steps": 0, "validate_every": 2}
OTHER_OBJECTIVES = {
    "margin": {},
    "sampled": {},
    "exact": {"table_update": "dense", "table_rate": None},
}


@pytest.mark.parametrize("model", MODELS)
def test_a_model_trains_under_every_objective_and_is_used_like_any_other(tmp_path, model):
    kgkeras.train(FACTS, model, settings=SMALL, words="none", out=tmp_path / "run")
    run = kgkeras.load(tmp_path / "run")
    losses = pd.read_csv(run.path / "history.csv")["loss"]
    assert losses.iloc[-1] < losses.iloc[0]
    assert run.evaluate() == run.metrics["test"]

    answers = run.predict("p0", "knows", top=3)
    run.export(tmp_path / "served", "savedmodel")
    served = tf.saved_model.load(str(tmp_path / "served")).tails(["p0"], ["knows"], 3)
    np.testing.assert_allclose(served["scores"][0], answers["score"], rtol=1e-3, atol=1e-3)
    if model == "neural-lp":
        with pytest.raises(kgkeras.UserError, match="has no entity vectors"):
            run.similar("p0")
        assert run.rules("in", top=2)["relation"].tolist() == ["in", "in", "^in", "^in"]
    else:
        assert run.embeddings().shape == (32, 32)
        with pytest.raises(kgkeras.UserError, match="learns no rules"):
            run.rules()

    job = plan_job(FACTS, model, "fast", SMALL, "none", 0)
    assert "learning_rate" in plan_search(job, (), "default", {}, "random").space
    for objective in OTHER_OBJECTIVES.keys() - {job.settings.objective}:
        changes = {"objective": objective, "learning_rate": 1e-3, **OTHER_OBJECTIVES[objective]}
        assert a_step_lowers_the_loss(job.varied(changes | {"table_rate": 1e-3})), objective


def a_step_lowers_the_loss(job):
    """Eagerly, since compiling each pairing would take minutes."""
    trainer, losses = build_trainer(job, build_model(job), 1), []
    batch = tf.nest.map_structure(tf.constant, build_examples(job).batch(0))
    for _ in range(2):
        trainer.reset_metrics()
        losses.append(float(trainer.train_step(batch)["loss"]))
    return losses[1] < losses[0]
