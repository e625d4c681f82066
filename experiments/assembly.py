"""Picking the parts of the training step from a job's settings."""

from typing import Any

import keras
import numpy as np

from common.arrays import Floats, Ints, random_stream
from common.blocks import BatchPlan
from common.examples import Examples, QueryExamples, TripleExamples
from common.fact_filter import FactFilter
from common.index import AnswerIndex
from common.lazy import resolve
from common.model import GraphModel
from common.name_vectors import mean_start
from common.neighbours import NeighbourSampler
from common.samplers import AnswerShares, DegreeSampler, RangeSampler, Sampler, TypedSampler
from common.schedule import Schedule
from common.settings import Settings
from common.tables import EntityTable, FreeTable, WordTable
from common.trainer import Objective, Trainer
from common.updates import DenseUpdate, RowAdagrad, RowAdam, Update
from common.words import word_bags
from experiments.inheritance import inherit
from experiments.job import Job
from experiments.registry import GRAPH_TABLES
from hyper_tf.objectives import ExactOneVsAll, SampledSigmoid, SampledSoftmax
from ntn_tf.margin import MaxMargin
from paths_tf.edges import Edges
from paths_tf.examples import RoutedExamples, TwoSidedExamples
from paths_tf.margin import TwoSidedMargin
from paths_tf.paths import Paths
from paths_tf.routes import AlongPaths
from paths_tf.settings import PathSettings
from paths_tf.update import ClippedAdagrad

MOST_STEPS_PER_CALL = 32
UPDATES = {"dense": DenseUpdate, "rows": RowAdagrad, "rows-adam": RowAdam}


def build_model(job: Job) -> GraphModel[Any]:
    """The untrained model, started from word vectors if the job has any."""
    graph, settings, names = job.graph, job.settings, job.text.names
    kind = job.model.kind
    architecture = settings.model_dump(include=set(kind.architecture_type.model_fields))
    model: GraphModel[Any] = kind(_table(job), len(graph.relations), job.seed, **architecture)
    dim, relation_text = model.architecture.dim, None
    of_names = names and (names.words() if settings.table == "words" else names.entities())
    if texts := [text for text in (of_names, job.text.descriptions) if text]:
        start = model.table.kernel.numpy()
        start[:, :dim] = mean_start(texts, start[:, :dim], settings.word_length, job.seed)
        model.table.kernel.assign(start)
    if settings.unit_entities and settings.table != "words":
        model.table.kernel.assign(keras.ops.normalize(model.table.kernel))
    if names and settings.relation_words:
        blank = np.zeros((2 * len(graph.relations), dim))
        relation_text = names.relations().start(blank, None, job.seed + 1)
    model.adapt(graph.train.facts, relation_text)
    if job.earlier:
        inherit(model, graph, job.earlier)
        model.adapt(graph.train.facts, None)
    return model


def build_examples(job: Job) -> Examples:
    graph, settings = job.graph, job.settings
    triples = _training_triples(job)
    if job.paths or _is_two_sided(settings):
        return _path_examples(job, triples)
    index = AnswerIndex(triples, len(graph.entities))
    if settings.objective == "exact":
        return QueryExamples(index, _plan(job, index.queries()[1]), job.seed)
    keep = np.minimum(1, (index.counts(triples[:, 0], triples[:, 1]) / 2) ** -settings.thinning)
    plan = _plan(job, triples[:, 1], keep if settings.thinning else None)
    return _triple_examples(job, triples, plan, triples, keep)


def _triple_examples(
    job: Job, triples: Ints, plan: BatchPlan, facts: Ints, keep: Floats | None
) -> Examples:
    graph, settings = job.graph, job.settings
    entities, shares, neighbours = len(graph.entities), None, None
    if settings.objective == "sampled" and settings.block_rivals:
        shares = AnswerShares(triples, np.ones(len(triples)) if keep is None else keep, entities)
    if settings.objective == "sampled" and settings.neighbour_weight:
        sizes = (entities, 2 * len(graph.relations))
        neighbours = NeighbourSampler(triples, *sizes, settings.neighbours, settings.hinting_share)
    drawing = (_sampler(job, facts), settings.negatives, settings.share_negatives)
    return TripleExamples(triples, plan, *drawing, job.seed, shares, neighbours)


def _path_examples(job: Job, triples: Ints) -> Examples:
    graph, settings, paths = job.graph, job.settings, Paths.of_triples(triples)
    assert isinstance(settings, PathSettings)
    if job.paths:
        given = job.path_splits.train
        paths = Paths.joined(paths, given[~given.is_edge])
    # NumPy sorts small integers by radix.
    plan = _plan(job, paths.steps[:, -1].astype(np.min_scalar_type(2 * len(graph.relations))))
    if _is_two_sided(settings):
        edges = Edges(graph.index(graph.train), len(graph.relations))
        return TwoSidedExamples(paths, plan, edges, settings.negatives, job.seed)
    ends = np.column_stack([paths.sources, paths.steps[:, -1], paths.targets])
    facts = graph.both_directions(graph.train.facts)
    inner = _triple_examples(job, ends, plan, facts, None)
    return RoutedExamples(inner, paths, len(graph.relations))


def _plan(job: Job, keys: Ints, keep: Floats | None = None) -> BatchPlan:
    own = job.settings
    blocks = (own.batch_size, own.block_size, own.shuffle_blocks)
    return BatchPlan(keys, *blocks, job.seed, keep, own.epoch_steps, job.replicas)


def _is_two_sided(settings: Settings) -> bool:
    return isinstance(settings, PathSettings) and settings.objective == "two-sided"


def build_trainer(job: Job, model: GraphModel[Any], steps_per_epoch: int) -> Trainer:
    settings = job.settings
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
        _update(settings),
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
    if isinstance(settings, PathSettings) and _is_two_sided(settings):
        return TwoSidedMargin(settings.margin, settings.hinge)
    return AlongPaths(_triple_objective(job)) if job.paths else _triple_objective(job)


def _update(settings: Settings) -> Update:
    ratio = (settings.table_rate or settings.learning_rate) / settings.learning_rate
    unit = settings.unit_entities and settings.table != "words"
    if isinstance(settings, PathSettings) and settings.table_update == "clipped":
        return ClippedAdagrad(ratio, unit, settings.touched_l2)
    return UPDATES[settings.table_update](ratio, unit)


def _triple_objective(job: Job) -> Objective:
    settings = job.settings
    if settings.objective == "margin":
        penalty = (settings.l2, settings.l2_squared)
        return MaxMargin(settings.margin, settings.reduction, *penalty, job.replicas)
    if settings.objective == "exact":
        return ExactOneVsAll(settings.label_smoothing)
    known = None
    if settings.mask_known:
        known = FactFilter(_training_triples(job), len(job.graph.entities))
    kind = SampledSoftmax if settings.link == "softmax" else SampledSigmoid
    return kind(known, settings.block_rivals, settings.neighbour_weight)


def _training_triples(job: Job) -> Ints:
    facts = job.graph.train.facts
    if job.settings.train_limit:
        facts = random_stream(job.seed, "limit").permutation(facts)[: job.settings.train_limit]
    both = job.graph.both_directions(facts)
    return {"tail": facts, "head": both[len(facts) :], "both": both}[job.settings.corrupt]


def _table(job: Job) -> EntityTable:
    if job.settings.table in GRAPH_TABLES:
        return resolve(GRAPH_TABLES[job.settings.table]).of(job.graph, job.settings)
    if job.settings.table == "free":
        return FreeTable(len(job.graph.entities))
    distinct = job.settings.distinct_names
    names = job.text.names
    bags = names.bags if names else word_bags(job.graph.entity_text, distinct)[1]
    table = WordTable(len(bags), int(bags.max()) + 1, bags.shape[1])
    table.bags.assign(bags)
    return table


def _sampler(job: Job, facts: Ints) -> Sampler:
    graph, settings = job.graph, job.settings
    if settings.sampler == "typed":
        return TypedSampler(
            AnswerIndex(facts, len(graph.entities)).ranges(2 * len(graph.relations))
        )
    if settings.sampler == "range":
        mixture = (settings.degree_power, settings.untyped_share)
        return RangeSampler(facts, graph.trained_entities, *mixture)
    degrees = np.bincount(graph.train.facts[:, [0, 2]].ravel())
    return DegreeSampler(degrees, settings.degree_power if settings.sampler == "degree" else 0)
