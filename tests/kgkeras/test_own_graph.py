"""A user's graph, with awkward labels and some false rows, from training to export."""

import csv
import json
import shutil
import subprocess
import sys
import zipfile

import keras
import numpy as np
import pandas as pd
import pytest

import kgkeras
from common import checkpoint
from experiments.assembly import build_model
from experiments.planning import plan_job
from experiments.run_folder import RunFolder
from kgkeras.table_files import table_writer
from tests.support import team_facts

ODD = ["007", "7", "nan", "NULL", "1e5", "#1", "Paris, Texas", "Paris,_Texas", "http://x.org/a#b"]
ODD += ['12" single', "=1+1", "{=1+1}", "Zoë", "-1"]
FALSE = [(f"p{i}", "in", f"city{(i + 1) % 6}", False) for i in range(60)]
FRAME = pd.DataFrame(
    [(*fact, True) for fact in team_facts()] + FALSE + [("ghost", "in", "city0", False)],
    columns=["head", "relation", "tail", "truth"],
).replace({f"p{i + 1}": label for i, label in enumerate(ODD)})
JOB = {"settings": {"dim": 16, "epochs": 30}, "words": "none", "target_relation": "in"}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return kgkeras.load(kgkeras.train(FRAME, out=tmp_path_factory.mktemp("own"), **JOB).path)


def test_a_few_false_rows_add_accuracy_to_the_ranking_of_the_target_relation(own):
    graph, test = own.graph, own.metrics["test"]
    assert set(graph.relations[graph.test.triples[:, 1]]) == {"in"}
    assert test["accuracy"] > 0.8
    assert set(own.complete()["relation"]) == {"in"}


def test_false_rows_are_not_offered_and_an_untrained_entity_is_flagged(own, capsys):
    answers = own.predict("p0", "in", top=None)
    assert {"city0", "city1"}.isdisjoint(answers["tail"])
    assert answers["tail"][answers["untrained"]].tolist() == ["ghost"]
    assert "city1" not in own.query("p0", "in", top=None)["answer"].tolist()
    assert own.predict("ghost", "in")["untrained"].all()
    assert "'ghost' is in no training fact" in capsys.readouterr().err


def test_candidates_may_be_any_column_of_a_file(own, tmp_path):
    (path := tmp_path / "people.csv").write_text(
        'rank,person\nfirst,"Paris, Texas"\nnext,Zoë\n', "utf-8"
    )
    answers = own.predict("p0", "in", candidates=path)
    assert set(answers["tail"]) == {"Paris, Texas", "Zoë"}
    path.write_text("007\nZoe\n")
    with pytest.raises(kgkeras.UserError, match="line 2: Unknown entity 'Zoe'"):
        own.predict("p0", "in", candidates=path)


def test_labels_survive_every_export(own, tmp_path):
    vectors = own.embeddings()
    assert set(ODD) <= set(vectors.index)
    for name in ("a.npz", "a.parquet", "a.tsv", "a.vec"):
        own.export(tmp_path / name)
    with np.load(tmp_path / "a.npz") as stored:
        assert stored["labels"].tolist() == vectors.index.tolist()
        np.testing.assert_array_equal(stored["vectors"], vectors)
    assert pd.read_parquet(tmp_path / "a.parquet")["label"].tolist() == vectors.index.tolist()
    table = pd.read_csv(tmp_path / "a.tsv", sep="\t", keep_default_na=False, index_col=0)
    assert table.index.tolist() == vectors.rename({"=1+1": "'=1+1"}).index.tolist()
    np.testing.assert_array_equal(table.astype(np.float32), vectors)
    first, *lines = (x.split(" ") for x in (tmp_path / "a.vec").read_text("utf-8").splitlines())
    assert first == [str(len(lines)), "16"]
    words = vectors.rename({"Paris, Texas": "Paris,_Texas_", '12" single': '12"_single'}).index
    assert [line[0] for line in lines] == words.tolist()
    assert own.embeddings(relations=True).shape == (3, 16)
    with pytest.raises(kgkeras.UserError, match="exists"):
        own.export(tmp_path / "a.npz")


def test_a_saved_model_answers_by_label_with_tensorflow_alone(own, tmp_path):
    own.export(tmp_path / "saved", "SavedModel")
    program = """
import json, sys
for package in ("kgkeras", "common", "hyper_tf", "pandas"):
    sys.modules[package] = None
import tensorflow as tf
model = tf.saved_model.load("saved")
tails, heads = model.tails(["Zoë", "007"], ["knows", "in"], 3), model.heads(["knows"], ["=1+1"], 3)
labels = [[x.decode() for x in row] for own in (tails, heads) for row in own["labels"].numpy()]
try:
    model.score(["nobody"], ["in"], ["7"])
except tf.errors.InvalidArgumentError as error:
    score = model.score(["Zoë"], ["knows"], [labels[0][0]]).numpy().item()
    print(json.dumps([labels, score, "nobody" in error.message]))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    labels, score, named = json.loads(done.stdout)
    tails = [own.predict(*question, top=3) for question in (("Zoë", "knows"), ("007", "in"))]
    heads = own.predict(relation="knows", tail="=1+1", top=3)["head"].tolist()
    assert labels == [*(table["tail"].tolist() for table in tails), heads]
    assert score == pytest.approx(tails[0]["score"][0], abs=1e-4) and named


def test_no_label_becomes_a_formula_and_the_files_can_be_scored(own, tmp_path):
    table = own.predict("=1+1", "knows", top=None)
    for name in ("a.csv", "a.xlsx"):
        table_writer(tmp_path / name)(table)
        scores = own.score(tmp_path / name)["score"]
        np.testing.assert_allclose(scores, table["score"], atol=1e-4)
    with (tmp_path / "a.csv").open(encoding="utf-8") as file:
        assert {row["head"] for row in csv.DictReader(file)} == {"'=1+1"}
    sheet = zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet


def test_a_refit_keeps_what_was_measured_and_can_be_resumed(own, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "TRAINING_PER_WRITING", 0)
    job = JOB | {"out": shutil.copytree(own.path, tmp_path / "run"), "resume": True, "refit": True}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(RunFolder, "write_model", interrupt)
        kgkeras.train(FRAME, **job)
    run = kgkeras.train(FRAME, **job)
    assert run.metrics == own.metrics | {"refit": run.metrics["refit"] | {"facts": 300}}
    assert (run.path / "calibration.npz").read_bytes() == (
        own.path / "calibration.npz"
    ).read_bytes()
    held = own.graph.labelled(own.graph.valid.facts)
    assert run.score(held)["score"].mean() > own.score(held)["score"].mean()
    for seen in (None, held):
        with pytest.raises(kgkeras.UserError, match="was refitted"):
            run.evaluate(seen)
    assert run.evaluate(pd.DataFrame([("p0", "knows", "p30")]))["queries"] == 2


@pytest.mark.parametrize("model", ["hyper-plus", "ntn"])
def test_a_grown_graph_starts_from_each_old_labels_weights(own, tmp_path, model):
    if model == "ntn":
        own = kgkeras.train(FRAME, model, settings={"dim": 12, "epochs": 1}, out=tmp_path / "old")
    new = pd.DataFrame([(f"a{i}", "admires", f"p{20 + i % 9}", True) for i in range(40)])
    grown = pd.concat([new.set_axis(FRAME.columns, axis=1), FRAME])
    job = plan_job(grown, None, "fast", {}, "none", 1, earlier=own.folder.as_earlier())
    started, graph, old = build_model(job), job.graph, own.embeddings()
    vectors = started.table.all_vectors().numpy()[graph.entities.get_indexer(old.index)]
    np.testing.assert_allclose(vectors[:, : old.shape[1]], old, atol=1e-6)
    if model == "ntn":
        places = graph.relations.get_indexer(own.graph.relations)
        np.testing.assert_array_equal(started.tensors.numpy()[places], own.model.tensors)
    held = graph.labelled((graph.valid + graph.test).facts)
    assert len(held) and held.merge(own.graph.labelled(own.graph.train.facts)).empty


def test_start_from_trains_on_and_refuses_another_shape(own, tmp_path):
    first = []
    watch = keras.callbacks.LambdaCallback(on_epoch_end=lambda _, logs: first.append(logs["loss"]))
    kgkeras.train(
        FRAME, settings={"epochs": 1}, start_from=own, out=tmp_path / "a", callbacks=[watch]
    )
    assert first[0] < 0.7 * pd.read_csv(own.path / "history.csv")["loss"][0]
    with pytest.raises(kgkeras.UserError, match="do not fit"):
        kgkeras.train(FRAME, settings={"dim": 20}, start_from=own.path, out=tmp_path / "b")
