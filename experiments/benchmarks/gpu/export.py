"""Writes the programs and graphs that `replay` needs.

python -m experiments.benchmarks.gpu.export FOLDER
"""

import re
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

from experiments.assembly import build_examples, build_model, build_trainer
from experiments.benchmarks.arrays import write_arrays
from experiments.benchmarks.gpu.program import Program, sketch, starting_table
from experiments.job import Job
from experiments.planning import plan_job

BATCHES = 12
HYPER_SETS = ("wn18rr", "fb15k-237")


def export(job: Job) -> Program:
    examples = build_examples(job)
    plan = examples.plan
    trainer = build_trainer(job, build_model(job), plan.steps_per_epoch)
    kernel = trainer.model.table.kernel
    kernel.assign(starting_table(*kernel.shape))
    batches = [tf.nest.map_structure(tf.identity, examples.batch(i)) for i in range(BATCHES)]

    step = tf.function(trainer.train_step, jit_compile=True)
    traced = step.get_concrete_function(batches[0])
    by_handle = {id(variable.handle): variable for variable in traced.variables}
    variables = [by_handle[id(handle)] for handle in traced.captured_inputs]
    code = step.experimental_get_compiler_ir(batches[0])
    aliases = np.array(re.findall(r"\{(\d+)\}: \((\d+), \{\}, may-alias", code("hlo")), int)
    start = [variable.numpy() for variable in variables]

    losses = [step(batches[0])["loss"]]
    first_change = sketch(kernel.numpy())
    losses += [step(batch)["loss"] for batch in batches[1:]]
    return Program(
        code("stablehlo"),
        [[field.numpy() for field in tf.nest.flatten(batch)] for batch in batches],
        start,
        next(i for i, variable in enumerate(variables) if variable is kernel.value),
        aliases - [0, len(batches[0])],
        plan.examples_per_epoch / plan.steps_per_epoch,
        np.array(losses),
        first_change,
    )


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for data in HYPER_SETS:
        for model, recipe in (("hyper", "paper"), ("hyper-plus", "fast")):
            for name, mixed in (("float32", False), ("mixed", True)):
                job = plan_job(data, model, recipe, {"mixed_precision": mixed}, "none", 0)
                export(job).save(folder / f"{data}.{model}.{recipe}.{name}.step.npz")
        write_arrays(job.graph, folder / f"{data}.npz", with_test=False)
    job = plan_job("wordnet", "ntn", "fast", {}, None, 0)
    export(job).save(folder / "wordnet.ntn.fast.float32.step.npz")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
