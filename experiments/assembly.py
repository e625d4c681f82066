"""Picking the parts of the training step from a job's settings."""

from typing import Any

import keras
import numpy as np

from common.arrays import random_stream
from common.blocks import BatchPlan
from common.examples import Examples, QueryExamples, TripleExamples
from common.index import AnswerIndex
from common.lazy import resolve
from common.model import GraphModel
from common.samplers import DegreeSampler, Sampler, TypedSampler
from common.schedule import Schedule
from common.settings import Settings
from common.tables import EntityTable, FreeTable, WordTable
from common.trainer import Objective, Trainer
from common.updates import DenseUpdate, RowAdagrad
from common.words import word_bags
from experiments.job import Job
from experiments.registry import find_model
from hyper_tf.objectives import ExactOneVsAll, SampledSoftmax
from ntn_tf.margin import MaxMargin

MOST_STEPS_PER_CALL = 32


def build_model(job: Job) -> GraphModel[Any]:
    """The untrained model, started from word vectors if the job has any."""
    graph, settings, names = job.graph, job.settings, job.names
    kind = resolve(find_model(job.model).address)
    architecture = settings.model_dump(include=set(kind.architecture_type.model_fields))
    model: GraphModel[Any] = kind(_table(job), len(graph.relations), job.seed, **architecture)
    dim, relation_text = model.architecture.dim, None
    if names:
        text = names.words() if settings.table == "words" else names.entities()
        start = model.table.kernel.numpy().copy()
        start[:, :dim] = text.start(start[:, :dim], settings.word_length, job.seed)
        model.table.kernel.assign(start)
        if settings.relation_words:
            blank = np.zeros((2 * len(graph.relations), dim))
            relation_text = names.relations().start(blank, None, job.seed + 1)
    model.adapt(graph, relation_text)
    return model


def build_examples(job: Job) -> Examples:
    graph, settings = job.graph, job.settings
    facts = graph.train.facts
    if settings.train_limit:
        facts = random_stream(job.seed, "limit").permutation(facts)[: settings.train_limit]
    both = graph.both_directions(facts)
    triples = {"tail": facts, "head": both[len(facts) :], "both": both}[settings.corrupt]
    index = AnswerIndex(triples, len(graph.entities))
    batching = (settings.batch_size, settings.block_size, settings.shuffle_blocks, job.seed)
    if settings.objective == "exact":
        return QueryExamples(index, BatchPlan(index.queries()[1], *batching), job.seed)
    keep = None
    if settings.thinning:
        keep = np.minimum(1, (index.counts(triples[:, 0], triples[:, 1]) / 2) ** -settings.thinning)
    plan, sampler = BatchPlan(triples[:, 1], *batching, keep), _sampler(job, index)
    sharing = settings.share_negatives
    return TripleExamples(triples, plan, sampler, settings.negatives, sharing, job.seed)


def build_trainer(model: GraphModel[Any], settings: Settings, steps_per_epoch: int) -> Trainer:
    rule = RowAdagrad if settings.table_update == "rows" else DenseUpdate
    update = rule((settings.table_rate or settings.learning_rate) / settings.learning_rate)
    schedule = Schedule(
        steps_per_epoch,
        settings.epochs,
        settings.warmup_steps,
        settings.epoch_decay,
        settings.fade_share,
    )
    trainer = Trainer(model, _objective(settings), update, settings.entity_dropout, schedule)
    if settings.optimizer == "adam":
        optimizer = keras.optimizers.Adam(settings.learning_rate, epsilon=1e-8)
    else:
        optimizer = keras.optimizers.Adagrad(settings.learning_rate, initial_accumulator_value=0.1)
    # Keras runs past the end of an epoch unless this divides it.
    steps_per_call = max(n for n in range(1, MOST_STEPS_PER_CALL + 1) if steps_per_epoch % n == 0)
    trainer.compile(optimizer, steps_per_execution=steps_per_call)
    return trainer


def _table(job: Job) -> EntityTable:
    if job.settings.table == "free":
        return FreeTable(len(job.graph.entities))
    distinct = job.settings.distinct_names
    bags = job.names.bags if job.names else word_bags(job.graph.entity_text, distinct)[1]
    table = WordTable(len(bags), int(bags.max()) + 1, bags.shape[1])
    table.bags.assign(bags)
    return table


def _sampler(job: Job, index: AnswerIndex) -> Sampler:
    graph, settings = job.graph, job.settings
    if settings.sampler == "typed":
        return TypedSampler(index.ranges(2 * len(graph.relations)))
    degrees = np.bincount(graph.train.facts[:, [0, 2]].ravel())
    return DegreeSampler(degrees, settings.degree_power if settings.sampler == "degree" else 0)


def _objective(settings: Settings) -> Objective:
    if settings.objective == "margin":
        return MaxMargin(settings.margin, settings.reduction, settings.l2, settings.l2_squared)
    if settings.objective == "exact":
        return ExactOneVsAll(settings.label_smoothing)
    return SampledSoftmax()
