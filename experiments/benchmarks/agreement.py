"""Whether a GPU, and mixed precision, train the model that float32 on the CPU does."""

from typing import Any

import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.scoring import ModelScorer
from experiments.assembly import build_examples, build_model, build_trainer
from experiments.job import plan_job

JOBS = (("hyper", "paper"), ("hyper-plus", "fast"))
STEPS, QUERIES = 30, 64
# Shares of the loss, and of the scores' standard deviation.
LOSS_TOLERANCE, SCORE_TOLERANCE = 0.01, 0.1


def report(data: str = "wn18rr") -> None:
    variants = [("CPU", True)]
    if tf.config.list_physical_devices("GPU"):
        variants = [("GPU", False), ("GPU", True)]
    print(f"\nDistance from float32 on the CPU after {STEPS} steps, {data}")
    for model, recipe in JOBS:
        losses, scores = _train("CPU", data, model, recipe, {})
        for device, mixed in variants:
            its_losses, its_scores = _train(device, data, model, recipe, {"mixed_precision": mixed})
            of_loss = np.max(np.abs(its_losses / losses - 1))
            of_scores = np.sqrt(np.mean((its_scores - scores) ** 2)) / scores.std()
            name = f"{model} {recipe}, {device}, {'mixed precision' if mixed else 'float32'}"
            print(f"{name}: loss {of_loss:.2%}, scores {of_scores:.2%}")
            if not (of_loss < LOSS_TOLERANCE and of_scores < SCORE_TOLERANCE):
                raise RuntimeError(f"{name} disagrees with float32 on the CPU.")


def _train(
    device: str, data: str, model: str, recipe: str, settings: dict[str, Any]
) -> tuple[Floats, Floats]:
    """The mean loss after each step, and the final scores of some validation queries."""
    job = plan_job(data, model, recipe, settings, None, 0)
    examples = build_examples(job)
    with tf.device(device):
        trainer = build_trainer(job, build_model(job), examples.plan.steps_per_epoch)
        step = tf.function(trainer.train_step, jit_compile=True)
        losses = [step(examples.batch(i))["loss"] for i in range(STEPS)]
        subjects, relations, _ = job.graph.valid.facts[:QUERIES].T
        return np.array(losses), ModelScorer(trainer.model).score_all(subjects, relations).numpy()
