"""Small graphs, models and processes that several test modules use."""

import os
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import tensorflow as tf

from common.graph import COLUMNS, Graph, Split, build_graph, training_labels_first
from common.model import Entities
from common.score_rows import ScoreRows


def table(rows):
    return pd.DataFrame(list(rows), columns=COLUMNS, dtype="str").assign(truth=True)


def graph_of(train, valid=(), test=(), names=None):
    tables = {"train": table(train), "valid": table(valid), "test": table(test)}
    graph = training_labels_first(build_graph(tables))
    return graph.named(names) if names else graph


def random_triples(seed, count, entities=12, relations=3):
    random = np.random.default_rng(seed)
    return random.integers([entities, relations, entities], size=(count, 3)).astype(np.int32)


def team_facts(people=60, teams=6):
    """People share a team, and with it a city and their colleagues."""
    facts = []
    for i in range(people):
        facts += [(f"p{i}", "member_of", f"team{i % teams}"), (f"p{i}", "in", f"city{i % teams}")]
        facts += [(f"p{i}", "knows", f"p{(i + teams * step) % people}") for step in (1, 2, 3)]
    return facts


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
    return path


class LookUp:
    """A scorer with a table [subjects, relations, answers]."""

    queries_per_block = 8

    def __init__(self, scores):
        self.scores = scores.astype(np.float32)

    def score_all(self, subjects, relations):
        return ScoreRows.of(tf.constant(self.scores[subjects, relations]))

    def score_triples(self, triples):
        return self.scores[tuple(triples.T)]


def facts_split(triples):
    return Split(np.asarray(triples, np.int32).reshape(-1, 3), np.ones(len(triples), bool))


def numbered_graph(entities, relations, train=(), valid=(), test=()):
    labels = (pd.RangeIndex(count).astype("str") for count in (entities, relations))
    return Graph(*labels, *map(facts_split, (train, valid, test)))


def scramble(model, seed=0):
    """Give every weight a generic value, so that zeros and ones hide no mistake."""
    random = np.random.default_rng(seed)
    for weight in model.weights:
        if weight.dtype == "float32":
            value = random.normal(0, 0.5, weight.shape)
            weight.assign(np.abs(value) + 0.5 if weight.name in ("variance", "counts") else value)
    return model


def embedded(model, ids):
    ids = tf.constant(ids, tf.int32)
    return Entities(ids, model.table(ids))


def start_kgkeras(*arguments, **environment):
    command = [sys.executable, "-m", "kgkeras", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, env=os.environ | environment, **pipes)


def wait_for(condition, patience=180):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result
