"""Whether a GPU, and mixed precision, compute what float32 on the CPU does.

Each starts from the same weights. Two trainings cannot be compared: after 30 steps of Adam, a
change of 0.1% in the rate has already altered half of what the dense weights learned.
"""

import keras
import numpy as np
import tensorflow as tf

from common.arrays import Floats
from common.scoring import ModelScorer
from common.trainer import Trainer
from experiments.assembly import build_examples, build_model, build_objective, build_trainer
from experiments.job import Job
from experiments.planning import plan_job

JOBS = (("hyper", "paper"), ("hyper-plus", "fast"))
STEPS, QUERIES = 30, 64
# Shares of the reference's norm.
TOLERANCES = {"scores": 0.01, "loss": 0.01, "gradient": 0.05}
# One step of SGD at this rate is the gradient, with no digits lost to the weights' own size.
HUGE_RATE = 1e9


def report(data: str = "wn18rr") -> None:
    variants = [("CPU", True)]
    if tf.config.list_physical_devices("GPU"):
        variants = [("GPU", False), ("GPU", True)]
    print(f"\nDistance from float32 on the CPU, at the weights after {STEPS} steps, {data}")
    for model, recipe in JOBS:
        job = plan_job(data, model, recipe, {}, None, 0)
        weights = _trained_weights(job)
        reference = _compute(job, weights, "CPU", mixed=False)
        for device, mixed in variants:
            found = _compute(job, weights, device, mixed)
            distances = {
                what: np.linalg.norm(found[what] - value) / np.linalg.norm(value)
                for what, value in reference.items()
            }
            name = f"{model} {recipe}, {device}, {'mixed precision' if mixed else 'float32'}"
            print(f"{name}:", ", ".join(f"{what} {far:.3%}" for what, far in distances.items()))
            if not all(distances[what] < most for what, most in TOLERANCES.items()):
                raise RuntimeError(f"{name} disagrees with float32 on the CPU.")


def _trained_weights(job: Job) -> list[Floats]:
    trainer = build_trainer(job, build_model(job), STEPS)
    trainer.fit(build_examples(job).dataset(), steps_per_epoch=STEPS, shuffle=False, verbose=0)
    return trainer.model.get_weights()


def _compute(job: Job, weights: list[Floats], device: str, mixed: bool) -> dict[str, Floats]:
    """The scores of some validation queries, and the loss and gradient of the next batch."""
    subjects, relations, _ = job.graph.valid.facts[:QUERIES].T
    with tf.device(device):
        model = build_model(job)
        model.set_weights(weights)
        scores = ModelScorer(model).score_all(subjects, relations).whole().numpy()
        trainer = Trainer(model, build_objective(job), mixed_precision=mixed)
        trainer.compile(keras.optimizers.SGD(HUGE_RATE))
        before = _flat_weights(model)
        logs = tf.function(trainer.train_step, jit_compile=True)(build_examples(job).batch(STEPS))
    gradient = (before - _flat_weights(model)) / HUGE_RATE
    return {"scores": scores, "loss": logs["loss"].numpy(), "gradient": gradient}


def _flat_weights(model: keras.Model) -> Floats:
    return np.concatenate([np.ravel(weight) for weight in model.trainable_weights], dtype=float)
