"""Rerunning tables."""

import json
from pathlib import Path

import keras
import numpy as np
import pytest

import kgkeras
from experiments import training
from experiments.published_paths import PATH_MEASURES, published_paths
from experiments.registry import find_model
from experiments.reproduction.cells import cells_of
from experiments.reproduction.figures import figures_of
from experiments.reproduction.tables import TABLES
from kgkeras.cli import main
from kgkeras.cli.reproduced import print_reproduced

SMALL = {"dim": 8, "epochs": 2, "epoch_steps": 4}


@pytest.mark.parametrize("table", TABLES)
def test_every_table_states_its_cost_and_has_real_settings(table, tmp_path, capsys):
    main(["reproduce", table, "--dry_run", "--out", str(tmp_path / "runs")])
    assert "should take about" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
    cells = cells_of(TABLES[table], (), (), "fast", {})
    assert len({cell.folder_name(0) for cell in cells}) == len(cells)
    for cell in cells:
        assert cell.settings.keys() <= find_model(cell.row.model).settings.model_fields.keys()


def test_a_table_goes_on_after_an_interruption_and_reuses_its_runs(tmp_path, monkeypatch, capsys):
    options = {"data": "nations", "models": "DistMult", "settings": SMALL, "out": tmp_path}
    run_job, seeds = training.run_job, []

    def interrupt(*_):
        raise KeyboardInterrupt

    def watched(job, *arguments, **further):
        seeds.append(job.seed)
        stop = [keras.callbacks.LambdaCallback(on_train_end=interrupt)] * (seeds == [0, 1])
        run_job(job, *arguments, callbacks=stop, **further)

    monkeypatch.setattr(training, "run_job", watched)
    with pytest.raises(KeyboardInterrupt, match="Repeat the command"):
        kgkeras.reproduce("comparison", seeds=2, **options)
    mrr = kgkeras.reproduce("comparison", seeds=2, **options).set_index("measure").loc["mrr"]
    assert seeds == [0, 1, 1]
    assert "Runs: 2, of which 1 are finished" in capsys.readouterr().err
    own = [kgkeras.load(path).metrics["test"]["mrr"] for path in tmp_path.iterdir()]
    assert [mrr["measured"], mrr["spread"]] == pytest.approx([np.mean(own), np.std(own, ddof=1)])

    config = next(tmp_path.glob("*seed0/config.json"))
    made = config.read_text()
    for name, value in (("dim", 9), ("epochs", 1)):
        config.write_text(made.replace(f'"{name}": {SMALL[name]}', f'"{name}": {value}'))
        with pytest.raises(kgkeras.UserError, match=f"{name}={value} "):
            kgkeras.reproduce("comparison", **options)


def stored(table, out, data, value):
    """The figures of a table whose runs scored `value(cell, seed)`."""
    cells = cells_of(TABLES[table], [data], (), "fast", {})
    whole = kgkeras.load(Path(__file__).with_name("format_1") / "run")
    for cell in cells:
        for seed in range(2):
            (folder := out / cell.folder_name(seed)).mkdir(parents=True)
            metrics = whole.metrics | {"test": {"mrr": value(cell, seed)}, "seconds": {"total": 7}}
            coverage = None if cell.row.words == "none" else {"entities": {}}
            config = whole.config | {"words": cell.row.words, "word_coverage": coverage}
            (folder / "metrics.json").write_text(json.dumps(metrics))
            (folder / "config.json").write_text(json.dumps(config))
    figures = figures_of(TABLES[table], cells, 2, out)
    figures.attrs["about"] = table
    return figures


def test_figures_stand_beside_the_published_ones_that_used_the_same_text(tmp_path, capsys):
    figures = stored("link-prediction", tmp_path, "wn18rr", lambda cell, seed: 0.5 + seed / 100)
    assert figures["published"].tolist() == [0.465, 0.466, 0.480]
    print_reproduced(figures, markdown=True)
    assert "| HypER+, GloVe | names | .505 ±.007 (.480) | 7 |" in capsys.readouterr().out
    assert published_paths("freebase", "transe")["COMP"] == dict(
        zip(PATH_MEASURES, [0.88, 0.505, 0.928, 0.786, 0.875, 0.763], strict=True)
    )


def test_an_ablation_gives_each_rows_change(tmp_path):
    figures = stored("ablation-hyper", tmp_path, "wn18", lambda cell, _: len(cell.settings) / 10)
    changes = figures.dropna(subset="change").groupby("recipe")["change"].apply(list)
    assert changes["paper"] == pytest.approx([0.1, 0.1, 0.2, 0.4])
    assert changes["fast"] == pytest.approx([0.1, 0.1])
    assert figures["published"].isna().all()


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ("links", {}, "link-prediction"),
        ("ntn", {"models": "hyper"}, "Choose from: ntn"),
        ("ntn", {"data": "facts.csv"}, "Unknown benchmark"),
        ("ntn", {"data": "umls"}, "judged by ranking"),
        ("evidence", {"data": "wordnet"}, "judged by classification"),
        ("paths", {"recipe": "best"}, "rescal recipe"),
        ("ntn", {"seeds": 0}, "at least 1"),
    ],
)
def test_a_mistake_is_told_before_any_run(table, options, cause, tmp_path):
    with pytest.raises(kgkeras.UserError, match=cause):
        kgkeras.reproduce(table, out=tmp_path, **options)
