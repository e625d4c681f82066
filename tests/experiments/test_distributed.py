import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import kgkeras
from common.replicas import Replicas
from common.team import Team
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.planning import plan_job
from tests.support import wait_for

JOB = {"data": "umls", "words": "none", "settings": {"dim": 48, "epochs": 30, "evidence": False}}
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def single_mrr(tmp_path_factory):
    return kgkeras.train(**JOB, out=tmp_path_factory.mktemp("single")).metrics["test"]["mrr"]


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:

        def start(name, devices, options, prefix=(), **environment):
            command = [*prefix, sys.executable, "-m", "tests.experiments.replica_process"]
            command += [str(devices), tmp_path / name, json.dumps(JOB | options)]
            process = subprocess.Popen(
                command, cwd=ROOT, env=os.environ | environment, stderr=subprocess.PIPE, text=True
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def start_workers(start, tmp_path):
    """Workers listen on every interface, so they get a network that has only loopback."""
    if not all(map(shutil.which, ["unshare", "nsenter", "ip"])):
        pytest.skip("needs Linux's network namespaces, and iproute2")
    holding = ["unshare", "-rn", "sh", "-c", "ip link set lo up && echo up && cat"]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as network:
        assert network.stdout.readline() == b"up\n"
        inside = ["nsenter", "-t", str(network.pid), "-U", "-n", "--preserve-credentials"]

        def start_worker(index, options):
            cluster = {"worker": ["localhost:2222", "localhost:2223"]}
            config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
            options |= {"distribute": "multi-worker", "out": str(tmp_path / f"run{index}")}
            return start(f"worker{index}", 1, options, inside, TF_CONFIG=config)

        yield lambda *options: [start_worker(*own) for own in enumerate(options)]


def ended(process):
    message = process.communicate(timeout=300)[1]
    return process.returncode, message


def test_two_devices_end_identical_and_learn_as_one_does(start, tmp_path, single_mrr):
    options = {"distribute": "mirrored", "out": str(tmp_path / "run")}
    status, message = ended(start("states", 2, options))
    assert status == 0, message
    first, second = np.load(tmp_path / "states.npy")
    np.testing.assert_array_equal(first, second)
    run = kgkeras.load(tmp_path / "run")
    assert run.config["replicas"] == 2
    assert run.metrics["test"]["mrr"] == pytest.approx(single_mrr, abs=0.01)


def test_workers_go_on_after_one_is_killed_and_end_identical(start_workers, tmp_path, single_mrr):
    chief, other = start_workers({}, {})
    wait_for(lambda: (tmp_path / "run0" / "checkpoint.npz").exists() or chief.poll())
    other.kill()
    status, message = ended(chief)
    assert status == 1
    assert "Another worker has stopped" in message
    assert not (tmp_path / "run0" / "metrics.json").exists()

    ends = [*map(ended, start_workers({"resume": True}, {"resume": True}))]
    assert [status for status, _ in ends] == [0, 0], ends
    assert "Going on after epoch" in ends[0][1]
    assert not (tmp_path / "run1").exists()
    first, second = (np.load(tmp_path / f"worker{index}.npy") for index in (0, 1))
    assert first.size > 135 * 48
    np.testing.assert_array_equal(first, second)
    mrr = kgkeras.load(tmp_path / "run0").metrics["test"]["mrr"]
    assert mrr == pytest.approx(single_mrr, abs=0.01)


def test_an_interrupted_chief_says_how_to_go_on_and_the_other_leaves(start_workers, tmp_path):
    chief, other = start_workers({}, {})
    wait_for(lambda: (tmp_path / "run0" / "checkpoint.npz").exists() or chief.poll())
    chief.send_signal(signal.SIGINT)
    assert "--distribute multi-worker" in ended(chief)[1].splitlines()[-1]
    status, message = ended(other)
    assert status == 1
    assert "has stopped" in message.splitlines()[-1]


def test_workers_with_different_jobs_all_refuse(start_workers, tmp_path):
    for status, message in map(ended, start_workers({}, {"seed": 1})):
        assert status == 1
        assert "The workers differ" in message
    assert not (tmp_path / "run0").exists()


@pytest.mark.parametrize("model, recipe", [("hyper-plus", "fast"), ("hyper", "paper")])
def test_a_team_of_one_takes_the_single_step(model, recipe):
    job = plan_job("nations", model, recipe, {"dim": 12}, "none", 0)
    examples = build_examples(job)
    alone, in_team = (build_trainer(job, build_model(job), 1) for _ in range(2))
    replicas = Replicas(Team.mirrored(), [in_team])
    tf.function(alone.train_step, jit_compile=True)(examples.batch(0))
    in_team.train_function(iter(replicas.dataset(examples, 0)))
    for first, second in zip(alone.optimizer.variables, in_team.optimizer.variables, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-6)
    np.testing.assert_allclose(alone.model.table.kernel, in_team.model.table.kernel, atol=1e-4)


@pytest.mark.parametrize("config", [None, "{", '{"cluster": {}, "task": {"type": "worker"}}'])
def test_workers_need_a_configuration(config, monkeypatch):
    monkeypatch.delenv("TF_CONFIG", raising=False)
    if config:
        monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(kgkeras.UserError, match="needs TF_CONFIG"):
        kgkeras.train("nations", distribute="multi-worker")
