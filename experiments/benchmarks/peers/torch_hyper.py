"""HypER as one would write it in PyTorch: a grouped convolution, dense targets, and a sort."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from experiments.benchmarks.worker import Done

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH, SMOOTHING, STEPS_PER_WAIT = 128, 0.1, 96
Answers = dict[tuple[int, int], list[int]]


class HypER(nn.Module):
    def __init__(
        self, entities: int, relations: int, dim: int = 200, filters: int = 32, taps: int = 9
    ) -> None:
        super().__init__()
        self.taps = taps
        self.entities, self.relations = nn.Embedding(entities, dim), nn.Embedding(relations, dim)
        nn.init.xavier_normal_(self.entities.weight)
        nn.init.xavier_normal_(self.relations.weight)
        self.bias = nn.Parameter(torch.zeros(entities))
        self.hypernetwork = nn.Linear(dim, filters * taps)
        self.prepare = nn.Sequential(nn.BatchNorm1d(1), nn.Dropout(0.2))
        self.project = nn.Sequential(
            nn.BatchNorm1d(filters),
            nn.Dropout1d(0.2),
            nn.Flatten(),
            nn.Linear(filters * (dim - taps + 1), dim),
            nn.Dropout(0.3),
            nn.BatchNorm1d(dim),
            nn.ReLU(),
        )

    def forward(self, subjects: torch.Tensor, relations: torch.Tensor) -> torch.Tensor:
        x = self.prepare(self.entities(subjects)[:, None]).transpose(0, 1)
        filters = self.hypernetwork(self.relations(relations)).view(-1, 1, self.taps)
        maps = nn.functional.conv1d(x, filters, groups=len(subjects))
        query = self.project(maps.view(len(subjects), -1, maps.shape[-1]))
        return nn.functional.linear(query, self.entities.weight, self.bias)


def train(done: Done, arrays: str, fused: bool) -> None:
    graph = np.load(arrays)
    model, answers = _model(graph), _answers(graph["train"])
    optimizer = torch.optim.Adam(model.parameters(), 0.001, fused=fused or None)
    while True:
        for batch in _batches(answers, len(model.bias)):
            _step(model, optimizer, *batch)
            done(BATCH)


def gpu_step(done: Done, arrays: str, captured: bool) -> None:
    """The step alone, on one batch that stays on the GPU; if `captured`, as a CUDA graph."""
    torch.set_float32_matmul_precision("high")  # TF32, as XLA uses by default
    graph = np.load(arrays)
    model = _model(graph)
    optimizer = torch.optim.Adam(model.parameters(), 0.001, fused=True, capturable=captured)
    batch = next(_batches(_answers(graph["train"]), len(model.bias)))
    step: Callable[[], None] = partial(_step, model, optimizer, *batch)
    if captured:
        with torch.cuda.stream(torch.cuda.Stream()):  # capture needs a warm-up on a side stream
            for _ in range(3):
                step()
        torch.cuda.synchronize()
        with torch.cuda.graph(recording := torch.cuda.CUDAGraph()):
            step()
        step = recording.replay
    while True:
        for _ in range(STEPS_PER_WAIT):
            step()
        torch.cuda.synchronize()
        done(STEPS_PER_WAIT * BATCH)


def _batches(answers: Answers, entities: int) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """An epoch of queries and their targets."""
    queries = torch.tensor(list(answers))
    for batch in queries[torch.randperm(len(queries))].split(BATCH)[:-1]:
        targets = torch.full((BATCH, entities), 1 / entities, device=DEVICE)
        targets[_places(answers, batch)] += 1 - SMOOTHING
        yield batch.to(DEVICE), targets


def _step(model: HypER, optimizer: Any, queries: torch.Tensor, targets: torch.Tensor) -> None:
    loss = nn.functional.binary_cross_entropy_with_logits(model(*queries.T), targets)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


@torch.inference_mode()
def rank(done: Done, arrays: str) -> None:
    graph = np.load(arrays)
    model, known = _model(graph).eval(), _answers(graph["known"])
    for batch in itertools.cycle(torch.tensor(graph["test"]).long().split(BATCH)):
        subjects, relations, answers = batch.to(DEVICE).T
        scores = model(subjects, relations)
        targets = scores.gather(1, answers[:, None])
        scores[_places(known, batch[:, :2])] = -torch.inf
        order = scores.scatter_(1, answers[:, None], targets).argsort(1, descending=True)
        ranks = (order == answers[:, None]).nonzero()[:, 1].cpu() + 1
        done(len(ranks))


def _model(graph: Any) -> HypER:
    return HypER(int(graph["entities"]), 2 * int(graph["relations"])).to(DEVICE)


def _answers(triples: Any) -> Answers:
    answers = defaultdict(list)
    for subject, relation, answer in triples.tolist():
        answers[subject, relation].append(answer)
    return answers


def _places(answers: Answers, queries: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """The rows and columns of the queries' answers, in a block of scores."""
    pairs = [(row, x) for row, (s, r) in enumerate(queries.tolist()) for x in answers[s, r]]
    return tuple(torch.from_numpy(np.array(pairs)).to(DEVICE).T)
