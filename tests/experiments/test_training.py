import keras
import numpy as np
import pandas as pd
import pytest

import kgkeras
from common.datasets import load_graph
from experiments.registry import MODELS
from tests.support import team_facts, write_rows

FACTS = team_facts()
SMALL = {"dim": 16, "epochs": 2, "evidence": False}


def write_splits(folder, test):
    write_rows(folder / "train.txt", [fact for i, fact in enumerate(FACTS) if i % 11 > 1])
    write_rows(folder / "valid.txt", FACTS[::11])
    write_rows(folder / "test.txt", test)
    return folder


@pytest.mark.parametrize(("model", "least"), [("hyper-plus", 0.6), ("hyper", 0.6), ("ntn", 0.6)])
def test_fast_recipes_learn_a_real_graph(tmp_path, model, least):
    settings = SMALL | {"dim": 32, "epochs": 25}
    run = kgkeras.train("umls", model, settings=settings, out=tmp_path, test=False)
    assert run.metrics["valid"]["mrr"] > least
    assert "test" not in run.metrics


@pytest.mark.parametrize(
    ("model", "recipe", "changes"),
    [
        (name, recipe, {"epoch_steps": 5})
        for name in MODELS
        for recipe in MODELS[name].recipes
        if recipe != "fast"
    ]
    + [
        ("ntn", "fast", {"objective": "exact"}),
        ("ntn", "fast", {"objective": "sampled", "sampler": "typed", "table_update": "rows"}),
        ("hyper", "fast", {"objective": "margin", "table": "words"}),
    ],
)
def test_recipes_and_mixed_parts_train_and_reload(tmp_path, model, recipe, changes):
    data, settings = write_splits(tmp_path / "data", FACTS[1::11]), SMALL | {"epochs": 8} | changes
    run = kgkeras.train(
        data, model, recipe=recipe, settings=settings, words="builtin", out=tmp_path / "run"
    )
    losses = pd.read_csv(run.path / "history.csv")["loss"]
    assert losses.iloc[-1] < losses.iloc[0]
    assert run.evaluate() == run.metrics["test"]


def test_the_query_norms_running_mean_has_no_drifting_offset_to_chase(tmp_path):
    model = kgkeras.train("nations", settings=SMALL, out=tmp_path, test=False).model
    assert not model.map_norm.shift.numpy().any()
    assert model.query_norm.shift.numpy().any()


def test_a_run_stops_early_and_keeps_its_best_weights(tmp_path):
    kernels = []

    class Record(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs):
            kernels.append(self.model.model.table.kernel.numpy().copy())

    settings = SMALL | {"epochs": 200, "patience": 2, "validate_every": 2}
    run = kgkeras.train("nations", "ntn", settings=settings, out=tmp_path, callbacks=[Record()])
    history, epochs = pd.read_csv(tmp_path / "history.csv"), run.metrics["epochs"]
    assert len(history) == epochs["trained"] == epochs["kept"] + 4 < 200
    assert history["val_mrr"].idxmax() + 1 == epochs["kept"]
    assert history["val_mrr"].iloc[-1] < run.metrics["valid"]["mrr"]
    assert run.metrics["valid"]["mrr"] == pytest.approx(history["val_mrr"].max())
    np.testing.assert_array_equal(run.model.table.kernel.numpy(), kernels[epochs["kept"] - 1])


@pytest.mark.parametrize("model", ["hyper-plus", "ntn"])
def test_the_test_file_has_no_part_in_training(tmp_path, model):
    tests = [FACTS[1::11], [("a_stranger", "in", "zoo"), ("p0", "member_of", "team3")]]
    runs = [
        kgkeras.train(
            write_splits(tmp_path / f"data{i}", test), model, settings=SMALL, out=tmp_path / str(i)
        )
        for i, test in enumerate(tests)
    ]
    facts = runs[0].graph.train.facts
    assert len(runs[1].graph.entities) == len(runs[0].graph.entities) + 2
    np.testing.assert_allclose(runs[0].model(facts), runs[1].model(facts), atol=1e-5)
    assert runs[1].metrics["test"]["queries"] == 4


def test_validation_is_not_filtered_by_test_facts(tmp_path):
    every_other = [(head, "knows", tail) for head, _, _ in FACTS[::5] for tail, _, _ in FACTS[::5]]
    valid = [
        kgkeras.train(
            write_splits(tmp_path / f"data{i}", test), settings=SMALL, out=tmp_path / str(i)
        ).metrics["valid"]
        for i, test in enumerate([FACTS[1::11], every_other])
    ]
    assert valid[0] == valid[1]


@pytest.mark.parametrize("threshold", ["fitted", "zero"])
def test_paired_splits_are_judged_by_classification(tmp_path, threshold):
    held = {"valid": range(20), "test": range(20, 40)}
    kept = [fact for fact in FACTS if fact[1] != "in" or int(fact[0][1:]) >= 40]
    write_rows(tmp_path / "data" / "train.txt", kept)
    for split, people in held.items():
        rows = [(f"p{i}", "in", f"city{(i + k) % 6}", 1 - 2 * k) for i in people for k in (0, 1)]
        write_rows(tmp_path / "data" / f"{split}.txt", rows)
    settings = {"dim": 16, "epochs": 150, "patience": None, "threshold": threshold}
    run = kgkeras.train(tmp_path / "data", "ntn", settings=settings, out=tmp_path / "run")
    test, rows = run.metrics["test"], load_graph(tmp_path / "data").test
    assert run.evaluate() == test
    assert (test["rows"], test["accuracy_by_relation"]) == (40, {"in": test["accuracy"]})
    assert pd.read_csv(run.path / "history.csv")["train_accuracy"].between(0, 1).all()
    assert "mrr" in run.evaluate(pd.DataFrame([("p20", "in", "city2")]))
    if threshold == "zero":
        assert test["accuracy"] == np.mean((run.model(rows.triples).numpy() > 0) == rows.truth)
    assert test["accuracy" if threshold == "fitted" else "accuracy_if_fitted"] > 0.8


def test_a_callback_sets_the_rate_that_the_schedule_scales(tmp_path):
    settings = SMALL | {"epochs": 3, "fade_share": 0, "epoch_decay": 0.5}
    callback = keras.callbacks.LearningRateScheduler(lambda epoch: [0.01, 0.01, 0.08][epoch])
    kgkeras.train("nations", "ntn", settings=settings, out=tmp_path, callbacks=[callback])
    rates = pd.read_csv(tmp_path / "history.csv")["scheduled_rate"]
    assert rates.tolist() == pytest.approx([0.01, 0.005, 0.02], rel=1e-4)


def test_a_graph_too_small_to_split_still_trains(tmp_path):
    run = kgkeras.train(pd.DataFrame([["a", "r", "b"]]), settings=SMALL, out=tmp_path)
    assert not {"valid", "test"} & run.metrics.keys()
    assert run.predict("a", "r")["tail"].tolist() == ["a"]
    assert run.score(pd.DataFrame([["b", "r", "a"]]))["verdict"].isna().all()
    assert len(run.complete()) == 1
