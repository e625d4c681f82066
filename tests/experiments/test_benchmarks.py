import io
import json
from types import SimpleNamespace

import numpy as np
import pytest

from experiments.benchmarks import worker
from experiments.benchmarks.race import Contender, Result, race


def test_a_ratio_compares_turn_with_turn():
    slow_spell = np.array([1.0, 0.5, 0.5])
    ours, peer = Result(np.array([6, 6, 60]) * slow_spell, 0), Result(2 * slow_spell, 0)
    assert ours.times(peer) == 3


def test_each_turn_divides_its_own_count_by_its_own_time(monkeypatch, capfd):
    clock = iter([0, 1, 2, 100, 104, 200])
    monkeypatch.setattr(worker, "time", SimpleNamespace(perf_counter=lambda: next(clock)))
    monkeypatch.setattr("sys.stdin", io.StringIO("\n\n\n"))
    turns = worker.Turns()
    for count in (3, 5, 2):
        turns.done(count)
    assert [json.loads(line)["rate"] for line in capfd.readouterr().out.splitlines()] == [4, 0.5]


def test_contenders_report_each_turn_through_their_own_output(tmp_path):
    (tmp_path / "busy.py").write_text(
        "def work(done, count):\n    print('noise')\n    while True:\n        done(count)\n"
    )
    path = {"PYTHONPATH": str(tmp_path)}
    result = race({"idle": Contender("busy:work", {"count": 0}, environment=path)}, 2)["idle"]
    assert result.rates.tolist() == [0, 0]
    assert 2**20 < result.peak_bytes < 2**36
    with pytest.raises(RuntimeError, match="missing 1 required"):
        race({"broken": Contender("busy:work", {}, environment=path)}, 1)
