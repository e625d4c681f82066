import re

import pytest
import tensorflow as tf

import kgkeras
from experiments import memory
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.benchmarks.generated import generate
from experiments.planning import plan_job


@pytest.mark.parametrize(
    ("model", "settings", "cause"),
    [
        ("complex", {"dim": 10**8}, "the entity table. Lower dim from 100000000"),
        ("ntn", {"dim": 5000}, "the model's other weights. Lower dim from 5000"),
        ("hyper", {"dim": 20_000}, "the model's other weights. Lower dim from 20000"),
        ("hyper", {"negatives": 10**9}, "a batch's scores. Lower batch_size, or negatives"),
    ],
)
@pytest.mark.parametrize("command", [kgkeras.train, kgkeras.tune])
def test_a_job_that_cannot_fit_is_refused_at_once(
    command, model, settings, cause, tmp_path, monkeypatch
):
    monkeypatch.setattr(memory, "machine_memory", lambda: 8 * memory.GIB)
    with pytest.raises(kgkeras.UserError, match=f"needs at least .* GiB .* has 8.0.* {cause}"):
        command("umls", model, settings=settings, words="none", out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CONTAINER_LIMIT", limit := tmp_path / "memory.max")
    whole = memory.machine_memory()
    limit.write_text("max\n")
    assert memory.machine_memory() == whole
    limit.write_text("1000\n")
    with pytest.raises(kgkeras.UserError, match="for the facts"):
        memory.require_room(plan_job("nations", None, "fast", {}, "none", 0))


@pytest.mark.parametrize(
    ("model", "update", "is_in_place"),
    [("hyper-plus", "rows", True), ("ntn", "rows-adam", True), ("ntn", "dense", False)],
)
def test_a_step_on_touched_rows_makes_no_pass_over_the_table(model, update, is_in_place):
    job = plan_job(generate(4040), model, "fast", {"dim": 12, "table_update": update}, "none", 0)
    step = tf.function(build_trainer(job, build_model(job), 1).train_step, jit_compile=True)
    batch = tf.nest.map_structure(tf.constant, build_examples(job).batch(0))
    code = step.experimental_get_compiler_ir(batch)("optimized_hlo")
    making_tables = set(re.findall(r"= \w+\[4040[\],]\S* ([\w-]+)\(", code))
    assert (making_tables - {"parameter", "fusion"} == {"scatter"}) == is_in_place


def test_the_generated_graph_has_its_stated_size():
    facts = generate(4000)
    assert len(facts.drop_duplicates()) == 40_000
    assert facts[["head", "tail"]].stack().nunique() == 4000
