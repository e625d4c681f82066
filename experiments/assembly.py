"""Picking the parts of the training step from a job's settings."""

from typing import Any

import keras
import numpy as np

from common.arrays import Ints, random_stream
from common.blocks import BatchPlan
from common.examples import Examples, QueryExamples, TripleExamples
from common.fact_filter import FactFilter
from common.index import AnswerIndex
from common.lazy import resolve
from common.model import GraphModel
from common.name_vectors import mean_start
from common.neighbours import NeighbourSampler
from common.samplers import AnswerShares, DegreeSampler, Sampler, TypedSampler
from common.schedule import Schedule
from common.tables import EntityTable, FreeTable, WordTable
from common.trainer import Objective, Trainer
from common.updates import DenseUpdate, RowAdagrad
from common.words import word_bags
from experiments.inheritance import inherit
from experiments.job import Job
from experiments.registry import find_model
from hyper_tf.objectives import ExactOneVsAll, SampledSoftmax
from ntn_tf.margin import MaxMargin

MOST_STEPS_PER_CALL = 32


def build_model(job: Job) -> GraphModel[Any]:
    """The untrained model, started from word vectors if the job has any."""
    graph, settings, names = job.graph, job.settings, job.text.names
    kind = resolve(find_model(job.model).address)
    architecture = settings.model_dump(include=set(kind.architecture_type.model_fields))
    model: GraphModel[Any] = kind(_table(job), len(graph.relations), job.seed, **architecture)
    dim, relation_text = model.architecture.dim, None
    of_names = names and (names.words() if settings.table == "words" else names.entities())
    if texts := [text for text in (of_names, job.text.descriptions) if text]:
        start = model.table.kernel.numpy().copy()
        start[:, :dim] = mean_start(texts, start[:, :dim], settings.word_length, job.seed)
        model.table.kernel.assign(start)
    if names and settings.relation_words:
        blank = np.zeros((2 * len(graph.relations), dim))
        relation_text = names.relations().start(blank, None, job.seed + 1)
    model.adapt(graph, relation_text)
    if job.earlier:
        inherit(model, graph, job.earlier)
        model.adapt(graph, None)
    return model


def build_examples(job: Job) -> Examples:
    graph, settings = job.graph, job.settings
    triples = _training_triples(job)
    index = AnswerIndex(triples, len(graph.entities))
    batching = (settings.batch_size, settings.block_size, settings.shuffle_blocks, job.seed)
    if settings.objective == "exact":
        return QueryExamples(index, BatchPlan(index.queries()[1], *batching), job.seed)
    keep = np.minimum(1, (index.counts(triples[:, 0], triples[:, 1]) / 2) ** -settings.thinning)
    plan = BatchPlan(triples[:, 1], *batching, keep if settings.thinning else None)
    sampler, sharing = _sampler(job, index), settings.share_negatives
    shares = neighbours = None
    if settings.objective == "sampled" and settings.block_rivals:
        shares = AnswerShares(triples, keep, index.entities)
    if settings.objective == "sampled" and settings.neighbour_weight:
        sizes = (index.entities, 2 * len(graph.relations))
        neighbours = NeighbourSampler(triples, *sizes, settings.neighbours, settings.hinting_share)
    return TripleExamples(
        triples, plan, sampler, settings.negatives, sharing, job.seed, shares, neighbours
    )


def build_trainer(job: Job, model: GraphModel[Any], steps_per_epoch: int) -> Trainer:
    settings = job.settings
    rule = RowAdagrad if settings.table_update == "rows" else DenseUpdate
    update = rule((settings.table_rate or settings.learning_rate) / settings.learning_rate)
    schedule = Schedule(
        steps_per_epoch,
        settings.epochs,
        settings.warmup_steps,
        settings.epoch_decay,
        settings.fade_share,
    )
    trainer = Trainer(
        model,
        build_objective(job),
        update,
        settings.entity_dropout,
        schedule,
        settings.mixed_precision,
    )
    if settings.optimizer == "adam":
        optimizer = keras.optimizers.Adam(settings.learning_rate, epsilon=1e-8)
    else:
        optimizer = keras.optimizers.Adagrad(settings.learning_rate, initial_accumulator_value=0.1)
    # Keras runs past the end of an epoch unless this divides it.
    steps_per_call = max(n for n in range(1, MOST_STEPS_PER_CALL + 1) if steps_per_epoch % n == 0)
    trainer.compile(optimizer, steps_per_execution=steps_per_call)
    return trainer


def build_objective(job: Job) -> Objective:
    settings = job.settings
    if settings.objective == "margin":
        return MaxMargin(settings.margin, settings.reduction, settings.l2, settings.l2_squared)
    if settings.objective == "exact":
        return ExactOneVsAll(settings.label_smoothing)
    known = None
    if settings.mask_known:
        known = FactFilter(_training_triples(job), len(job.graph.entities))
    return SampledSoftmax(known, settings.block_rivals, settings.neighbour_weight)


def _training_triples(job: Job) -> Ints:
    facts = job.graph.train.facts
    if job.settings.train_limit:
        facts = random_stream(job.seed, "limit").permutation(facts)[: job.settings.train_limit]
    both = job.graph.both_directions(facts)
    return {"tail": facts, "head": both[len(facts) :], "both": both}[job.settings.corrupt]


def _table(job: Job) -> EntityTable:
    if job.settings.table == "free":
        return FreeTable(len(job.graph.entities))
    distinct = job.settings.distinct_names
    names = job.text.names
    bags = names.bags if names else word_bags(job.graph.entity_text, distinct)[1]
    table = WordTable(len(bags), int(bags.max()) + 1, bags.shape[1])
    table.bags.assign(bags)
    return table


def _sampler(job: Job, index: AnswerIndex) -> Sampler:
    graph, settings = job.graph, job.settings
    if settings.sampler == "typed":
        return TypedSampler(index.ranges(2 * len(graph.relations)))
    degrees = np.bincount(graph.train.facts[:, [0, 2]].ravel())
    return DegreeSampler(degrees, settings.degree_power if settings.sampler == "degree" else 0)
