"""Refusing a job that cannot fit in this machine's memory, before it takes any."""

from pathlib import Path
from typing import NamedTuple

import psutil

from common.errors import UserError
from experiments.job import Job

GIB, FLOAT = 2**30, 4
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
# Measured on the CPU, and rounded down, so that a job which fits is not refused.
LIBRARIES, BYTES_PER_FACT, EVIDENCE_PER_FACT, EVIDENCE_PER_ENTITY = 0.8 * GIB, 200, 60, 600
#: The table itself, the best epoch's, the one being scored or saved, and the optimiser's.
TABLE_COPIES = {"rows": 3, "clipped": 4, "rows-adam": 5, "dense": 6}
DENSE_COPIES, SCORE_COPIES = 5, 2


class Need(NamedTuple):
    size: float
    what: str
    way_out: str


def needs(job: Job) -> list[Need]:
    graph, own = job.graph, job.settings
    entities, facts, dim = len(graph.entities), len(graph.train), dict(own)["dim"]
    rows = job.text.names.bags.max() + 1 if job.text.names and own.table == "words" else entities
    table = FLOAT * int(rows) * dim * TABLE_COPIES[own.table_update] * own.has_entity_vectors
    dense = FLOAT * DENSE_COPIES * job.model.kind.weights_at_least(own, len(graph.relations))
    is_exact = own.objective == "exact"
    batch = min(own.batch_size, 2 * facts) // job.replicas
    scores = FLOAT * SCORE_COPIES * batch * (entities if is_exact else own.negatives)
    evidence = own.evidence * (EVIDENCE_PER_FACT * facts + EVIDENCE_PER_ENTITY * entities)
    lower_dim = f"Lower dim from {dim}"
    rivals = "set objective=sampled" if is_exact else "negatives"
    return [
        Need(LIBRARIES + BYTES_PER_FACT * facts, "the facts", "Train on a part of the graph"),
        Need(table, "the entity table", lower_dim),
        Need(dense, "the model's other weights", lower_dim),
        Need(scores, "a batch's scores", f"Lower batch_size, or {rivals}"),
        Need(evidence, "graph evidence", "Set evidence=false"),
    ]


def require_room(job: Job) -> None:
    parts, room = needs(job), machine_memory()
    if (total := sum(part.size for part in parts)) <= room:
        return
    facts, *shrinkable = parts
    largest = facts if facts.size > room else max(shrinkable)
    raise UserError(
        f"This job needs at least {total / GIB:,.1f} GiB of memory, and this machine has "
        f"{room / GIB:,.1f}. {largest.size / GIB:,.1f} GiB of it is for {largest.what}. "
        f"{largest.way_out}."
    )


def machine_memory() -> int:
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else "max"
    total = psutil.virtual_memory().total
    return total if limit == "max" else min(total, int(limit))
