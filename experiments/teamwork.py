"""A job on several devices or workers. The chief runs it, and the others help with its steps."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import tensorflow as tf

from common.console import say
from common.errors import UserError
from common.examples import Examples
from common.replicas import Replicas
from common.team import Order, Team
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.config import job_config
from experiments.job import Job

#: Of a job's configuration. The data and the word vectors may lie elsewhere on each machine.
COMMON_GROUND = ("data_checksum", "model", "settings", "seed", "paths", "refit")


def build_replicas(job: Job, examples: Examples) -> Replicas:
    assert job.team
    trainers = []
    for device in job.team.devices:
        with tf.device(device):
            trainers.append(build_trainer(job, build_model(job), examples.plan.steps_per_epoch))
    return Replicas(job.team, trainers)


def summon(job: Job, replicas: Replicas, first_step: int) -> None:
    """Tell the other workers which stage of their job begins, and give all replicas its state."""
    assert job.team
    with job.team.ordering(Order.BEGIN, len(job.graph.train), job.paths, first_step):
        replicas.share_state(with_table=True)


@contextmanager
def leading(job: Job, team: Team) -> Iterator[None]:
    _require_same_job(job, team)
    say(f"{team.size} devices share each batch." if team.size > 1 else "There is only one device.")
    has_failed = True
    try:
        yield
        has_failed = False
    finally:
        if not team.is_busy:  # or else they leave when this process does
            with suppress(tf.errors.OpError):  # a worker that is gone needs no telling
                team.tell(Order.LEAVE, has_failed)


def follow(job: Job, team: Team) -> None:
    """Until the chief has finished. This reads and writes no run folder."""
    _require_same_job(job, team)
    say("Helping the chief, which alone shows progress and writes the run.")
    with team.minding_losses():
        while True:
            order, details = team.hear()
            if order == Order.LEAVE:
                break
            if order == Order.BEGIN:
                replicas, batches = _begin(job, *details)
            else:
                replicas.obey(order, batches)
    if details[0]:
        raise UserError("The chief has stopped early. Its own message says why.")


def _begin(job: Job, rows: int, paths: int, first_step: int) -> tuple[Replicas, Iterator[object]]:
    job = job.on_all_facts() if rows != len(job.graph.train) else job
    job = job.single_stage() if job.paths and not paths else job
    examples = build_examples(job)
    replicas = build_replicas(job, examples)
    replicas.share_state(with_table=True)
    return replicas, iter(replicas.dataset(examples, first_step))


def _require_same_job(job: Job, team: Team) -> None:
    config = job_config(job)
    digest = hashlib.sha256(json.dumps([config[name] for name in COMMON_GROUND]).encode()).digest()
    with team.minding_losses("Its own message says why."):
        if not team.agrees_on(int.from_bytes(digest[:7])):
            raise UserError(
                "The workers differ in their data, model, settings or seed. Give each the same "
                "command and the same files."
            )
