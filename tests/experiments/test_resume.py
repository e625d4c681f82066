import errno
import json
import shlex
import shutil
import signal

import keras
import numpy as np
import pandas as pd
import pytest

import kgkeras
from common import checkpoint
from experiments import conclusion
from experiments.folders import writing_to
from tests.support import start_kgkeras, wait_for

STEADY = {"dim": 12, "epochs": 6, "validate_every": 2, "fade_share": 0, "evidence": False}


@pytest.fixture(autouse=True)
def checkpoint_after_every_epoch(monkeypatch):
    monkeypatch.setattr(checkpoint, "TRAINING_PER_WRITING", 0)


def before_epoch(number, action):
    return keras.callbacks.LambdaCallback(
        on_epoch_begin=lambda epoch, logs: action() if epoch + 1 == number else None
    )


def interrupt(*_):
    raise KeyboardInterrupt


def history(path):
    return pd.read_csv(path / "history.csv").drop(columns=["seconds", "examples_per_second"])


def assert_same_run(first, second):
    with np.load(first / "checkpoint.npz") as a, np.load(second / "checkpoint.npz") as b:
        assert a.files == b.files
        for name in set(a.files) - {"record"}:
            np.testing.assert_array_equal(a[name], b[name])
    runs = kgkeras.load(first), kgkeras.load(second)
    for a, b in zip(*(run.model.get_weights() for run in runs), strict=True):
        np.testing.assert_array_equal(a, b)
    for part in ("valid", "test", "epochs"):
        assert runs[0].metrics[part] == runs[1].metrics[part]
    pd.testing.assert_frame_equal(history(first), history(second))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return kgkeras.train("nations", "ntn", settings=STEADY, out=tmp_path_factory.mktemp("run")).path


def test_signals_to_real_processes_change_nothing(tmp_path, monkeypatch):
    monkeypatch.undo()
    settings, out = (
        {"dim": 12, "epochs": 60, "validate_every": 7, "evidence": False},
        tmp_path / "a run",
    )
    arguments = ["train", "nations", "--out", out, "--resume"]
    arguments += [f"--set={name}={value}" for name, value in settings.items()]

    def epochs():
        path = out / "history.csv"
        return len(path.read_bytes().splitlines()) - 1 if path.exists() else 0

    ends = [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
    for turn, (sent, status) in enumerate(ends):
        process, goal = start_kgkeras(*arguments, PYTHONHASHSEED=str(turn)), epochs() + 8
        wait_for(lambda: epochs() >= goal or process.poll() is not None)  # noqa: B023
        process.send_signal(sent)
        messages = process.communicate()[1]
        assert process.returncode == status, messages
        if sent != signal.SIGKILL:
            assert "Traceback" not in messages
            arguments = shlex.split(messages.splitlines()[-1].partition(": kgkeras ")[2])
    kgkeras.train("nations", settings=settings, out=out, resume=True)
    assert_same_run(out, kgkeras.train("nations", settings=settings, out=tmp_path / "calm").path)


def test_an_interrupted_run_answers_and_then_stops_early_where_it_would_have(tmp_path):
    job = {
        "recipe": "paper",
        "settings": {"dim": 12, "epochs": 200, "patience": 3, "evidence": False},
    }
    calm = kgkeras.train("nations", "ntn", out=tmp_path / "calm", **job)
    kept, out = calm.metrics["epochs"]["kept"], tmp_path / "cut"
    assert calm.metrics["epochs"]["trained"] == kept + 3
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        kgkeras.train(
            "nations", "ntn", out=out, callbacks=[before_epoch(kept + 3, interrupt)], **job
        )
    assert kgkeras.load(out).metrics == {}
    answers = [run.predict("usa", "embassy", top=None) for run in (kgkeras.load(out), calm)]
    pd.testing.assert_frame_equal(*answers)
    kgkeras.train("nations", "ntn", out=out, resume=True, **job)
    assert_same_run(out, calm.path)


def test_more_epochs_go_on_from_a_finished_run(tmp_path, finished):
    kgkeras.train("nations", "ntn", settings=STEADY | {"epochs": 4}, out=tmp_path, test=False)
    kgkeras.train("nations", "ntn", settings=STEADY, out=tmp_path, resume=True)
    assert_same_run(tmp_path, finished)


def test_the_model_is_on_disk_before_the_final_evaluation(tmp_path, finished, monkeypatch):
    seen = []
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(conclusion, "calibrate", lambda _: interrupt(seen.extend(tmp_path.iterdir())))
        kgkeras.train("nations", "ntn", settings=STEADY, out=tmp_path)
    assert tmp_path / "model.keras" in seen
    kgkeras.train("nations", "ntn", settings=STEADY, out=tmp_path, resume=True)
    assert_same_run(tmp_path, finished)


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, finished, monkeypatch):
    def write_half(path, **arrays):
        path.write_bytes(b"PK")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(kgkeras.UserError, match="no room"):
        fill = before_epoch(4, lambda: patch.setattr(np, "savez", write_half))
        kgkeras.train("nations", "ntn", settings=STEADY, out=tmp_path, callbacks=[fill])
    started = []
    watch = keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, _: started.append(epoch))
    kgkeras.train("nations", "ntn", settings=STEADY, out=tmp_path, resume=True, callbacks=[watch])
    assert started == [3, 4, 5]
    assert_same_run(tmp_path, finished)


def test_divergence_leaves_the_last_checkpoint_and_the_best_model(tmp_path):
    wild = keras.callbacks.LearningRateScheduler(lambda epoch, rate: 1e30 if epoch == 3 else rate)
    with pytest.raises(kgkeras.UserError, match="diverged"):
        kgkeras.train("nations", settings=STEADY, out=tmp_path, callbacks=[wild])
    with np.load(tmp_path / "checkpoint.npz") as stored:
        assert len(json.loads(stored["record"][()])["rows"]) == 3
    assert np.isfinite(kgkeras.load(tmp_path).predict("usa", "embassy")["score"]).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"data": "kinship"}, "other data"),
        ({"model": "hyper"}, r"model=ntn \(now hyper\)"),
        ({"seed": 1}, r"seed=0 \(now 1\)"),
        ({"settings": STEADY | {"margin": 2}}, r"margin=1.0 \(now 2.0\)"),
        ({"settings": STEADY | {"epochs": 5}}, r"epochs=6 \(now 5\)"),
        ({"resume": False}, "already in use"),
    ],
)
def test_another_job_is_refused_by_name(finished, change, cause):
    before = {path: path.stat().st_mtime_ns for path in finished.rglob("*")}
    job = {"data": "nations", "model": "ntn", "settings": STEADY, "resume": True} | change
    with pytest.raises(kgkeras.UserError, match=cause):
        kgkeras.train(**job, out=finished)
    assert before == {path: path.stat().st_mtime_ns for path in finished.rglob("*")}


def test_resuming_a_finished_run_only_adds_a_missing_test_score(tmp_path, finished):
    out = shutil.copytree(finished, tmp_path / "run")
    metrics = kgkeras.load(out).metrics
    (out / "metrics.json").write_text(json.dumps({k: metrics[k] for k in metrics if k != "test"}))
    assert kgkeras.train("nations", "ntn", settings=STEADY, out=out, resume=True).metrics == metrics


def test_a_folder_has_one_writer(finished, monkeypatch):
    monkeypatch.setattr("experiments.folders.LOCK_SECONDS", 0)
    with writing_to(finished), pytest.raises(kgkeras.UserError, match="Another process"):
        kgkeras.train("nations", "ntn", settings=STEADY, out=finished, resume=True)
