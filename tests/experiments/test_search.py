"""Searches with real workers."""

import json
import shlex
import threading

import pandas as pd
import psutil
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import kgkeras
from experiments.search.folder import SearchFolder
from kgkeras.cli import main
from tests.support import start_kgkeras, team_facts, wait_for, write_rows

PINS = {"dim": 12, "epochs": 12, "validate_every": 1, "patience": None, "word_length": None}
FLAGS = [f"--set={name}={value}" for name, value in PINS.items()]
JOB = {"model": "ntn", "space": "none", "settings": PINS, "words": "none"}


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_search_survives_a_killed_worker_and_a_killed_chief(tmp_path, capsys):
    data, out = write_rows(tmp_path / "facts.tsv", team_facts()), tmp_path / "search"
    command = ["tune", str(data), "--model=ntn", "--words=none", "--space=none", "--trials=4"]
    command += [*FLAGS, "--range=learning_rate=0.003:0.03:log", "--out", str(out)]
    chief, folder = start_kgkeras(*command), SearchFolder(out)
    try:
        wait_for((folder.trial(2).path / "config.json").exists)
        psutil.Process(chief.pid).children()[0].kill()
        wait_for((folder.trial(3).path / "config.json").exists)
        workers = psutil.Process(chief.pid).children()
        listening = [own for own in psutil.Process(chief.pid).net_connections() if not own.raddr]
    finally:
        chief.kill()
        chief.communicate()
    assert [own.laddr.ip.removeprefix("::ffff:") for own in listening] == ["127.0.0.1"]
    assert len(workers) == 1
    wait_for(lambda: not is_running(workers[0]), patience=20)
    kept = folder.outcomes()

    main([*command, "--workers=2", "--json"])
    result, trials = json.loads(capsys.readouterr().out), pd.read_csv(out / "trials.csv")
    assert folder.outcomes()[:2] == kept
    assert trials["trial"].tolist() == [1, 2, 3, 4]
    assert "failed" not in trials["status"].tolist()
    assert result["valid"]["mrr"] == pytest.approx(trials["valid_mrr"].max())
    assert not psutil.Process().children()
    scored = [path for path in out.rglob("metrics.json") if "test" in json.loads(path.read_text())]
    assert scored == [out / "best" / "metrics.json"]
    assert len(list(out.glob("trials/*/model.keras"))) == 1
    row = EventAccumulator(str(folder.trial(1).path / "tensorboard")).Reload()
    assert row.PluginTagToContent("hparams")
    assert row.Scalars("best_mrr")[0].value == pytest.approx(trials["valid_mrr"][0])

    main([*shlex.split(result["command"])[1:], "--out", str(tmp_path / "again"), "--json"])
    assert json.loads(capsys.readouterr().out)["test"] == result["test"]
    folder.best.begin_refit()
    main(command)
    assert f"To repeat it: {result['command']}" in capsys.readouterr().out
    refits = [kgkeras.load(out / name).config["refit"] for name in ("best", "best-changed-1")]
    assert refits == [False, True]

    same = JOB | {"data": data, "out": out, "ranges": {"learning_rate": (0.003, 0.03, "log")}}
    for change, cause in [
        ({"data": "nations"}, "other data"),
        ({"ranges": {"learning_rate": (0.003, 0.1)}}, "--range learning_rate=0.003:0.03:log"),
        ({"tuner": "bayesian"}, "tuner=random"),
    ]:
        with pytest.raises(kgkeras.UserError, match=cause):
            kgkeras.tune(**same | change)


def test_time_bounds_a_search_that_bad_trials_cannot_spoil(tmp_path):
    data, out = write_rows(tmp_path / "facts.tsv", team_facts()), tmp_path / "search"
    job = JOB | {"ranges": {"learning_rate": [1e-9, 1e38], "table_rate": [1e-9]}, "out": out}
    job["settings"] = PINS | {"dim": 32}
    assert len(kgkeras.tune(data, trials=9, max_time=0.01, test=False, **job).trials) == 1

    def join():
        wait_for(lambda: (out / "chief.json").exists())
        kgkeras.join(out)

    (out / "chief.json").unlink()
    machine = threading.Thread(target=join)
    machine.start()
    best = kgkeras.tune(data, trials=9, listen="127.0.0.1:0", **job)
    machine.join()
    assert (best.winner, best.config["changes"].keys() - PINS.keys()) == (1, set())
    assert sorted(best.trials["status"]) == ["failed", "finished", "hopeless"]
    assert "diverged" in best.trials["message"].tolist()
    assert len({log.name.partition("-")[0] for log in out.glob("logs/*")}) == 3
    assert "test" in best.metrics
    assert len(best.predict("p0", "knows")) == 10
