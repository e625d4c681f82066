"""A run of format version 1 always opens, and a damaged one is named. Never remake the fixture."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import kgkeras
from common.graph import COLUMNS
from kgkeras import UserError
from kgkeras.table_files import as_json, table_writer

STORED = Path(__file__).with_name("format_1")
SETTINGS = {"dim": 10, "filters": 2, "epochs": 12}
CLAIMS = pd.DataFrame([("p1", "national", "n1"), ("p1", "national", "n7")], columns=COLUMNS)


def answers_of(run):
    tables = {
        "predict": run.predict("Person 1", "national", top=2, include_known=True, explain=True),
        "alone": run.predict(relation="national", tail="n2", top=3, evidence=False),
        "relation": run.predict("p1", tail="n1", top=1, include_known=True),
        "score": run.score(CLAIMS),
        "query": run.query("p1", ["born_in", "city_of"], top=2),
        "similar": run.similar("n1", top=2),
        "rules": run.rules("national", top=1),
    }
    return {name: json.loads(as_json(table)) for name, table in tables.items()}


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STORED / "run", tmp_path / "run")


def test_it_gives_the_same_answers_and_figures():
    run, expected = kgkeras.load(STORED / "run"), json.loads((STORED / "answers.json").read_bytes())
    assert run.config["format_version"] == 1 and run.has_evidence
    for name, rows in answers_of(run).items():
        found, stored = pd.DataFrame(rows), pd.DataFrame(expected[name])
        # The evidence's features are rounded to half precision.
        pd.testing.assert_frame_equal(found, stored, atol=0.02 if name == "predict" else 1e-3)
    assert run.evaluate() == pytest.approx(run.metrics["test_with_evidence"], rel=0.01)
    assert run.folder.read_outcomes()["alone"]["test"].mean() == run.metrics["test"]["mr"]


def go_on(path):
    settings = SETTINGS | {"epochs": 13, "evidence": False}
    return kgkeras.train(STORED / "data", settings=settings, out=path, resume=True)


def test_it_is_trained_further_but_not_on_a_full_disk(copy, monkeypatch):
    settings = {"settings": SETTINGS | {"epochs": 13}, "out": copy, "resume": True}
    with monkeypatch.context() as patch, pytest.raises(UserError, match="no room"):
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        kgkeras.train(STORED / "data", **settings)
    assert kgkeras.load(copy).metrics == kgkeras.load(STORED / "run").metrics
    (copy / "metrics.json").unlink()  # so that the evidence may be left out
    assert go_on(copy).metrics["epochs"]["trained"] == 13


NEEDED = ["config.json", "metrics.json", "vocabulary.json", "facts.npz", "model.keras"]
NEEDED += ["calibration.npz", "evidence.npz"]


@pytest.mark.parametrize("name", NEEDED)
@pytest.mark.parametrize("content", [None, b"", b"{}", b"[]"])
def test_a_damaged_file_is_named(copy, name, content):
    (copy / name).write_bytes((copy / name).read_bytes()[:100] if content is None else content)
    with pytest.raises(UserError, match=f"{name} is missing or damaged"):
        kgkeras.load(copy).predict("p0", "national")


@pytest.mark.parametrize("name", ["vocabulary.json", "facts.npz", "model.keras", "calibration.npz"])
def test_another_runs_file_is_named(copy, run, name):
    shutil.copy(run.path / name, copy)
    with pytest.raises(UserError, match=f"{name} belongs to another run"):
        kgkeras.load(copy).predict("p0", "national")


def test_a_lost_label_does_not_shift_the_others(copy):
    labels = json.loads((copy / "vocabulary.json").read_bytes())
    del labels["entities"][0], labels["names"][0]
    (copy / "vocabulary.json").write_text(json.dumps(labels))
    with pytest.raises(UserError, match="do not fit the facts"):
        kgkeras.load(copy).predict("p0", "national")


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("config.json", kgkeras.load),
        ("config.json", go_on),
        ("search.json", lambda path: kgkeras.tune("nations", out=path)),
    ],
)
def test_a_later_format_is_refused_and_left_alone(tmp_path, name, use):
    (tmp_path / name).write_text(content := json.dumps({"format_version": 2}))
    with pytest.raises(UserError, match="Upgrade kgkeras"):
        use(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == [content]


def test_a_result_replaces_neither_a_part_of_a_run_nor_a_file_that_came_meanwhile(copy):
    with pytest.raises(UserError, match="is a part of a run"):
        kgkeras.load(copy).export(copy / "facts.npz", overwrite=True)
    write = table_writer(copy / "new.csv")
    (copy / "new.csv").write_text("theirs")
    with pytest.raises(UserError, match="exists"):
        write(CLAIMS)
    assert (copy / "new.csv").read_text() == "theirs"
    with pytest.raises(UserError, match=r"new\.csv is no folder"):
        table_writer(copy / "new.csv" / "a.csv")(CLAIMS)
