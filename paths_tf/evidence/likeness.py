"""How alike entities are, by the model's vectors or by those of their text."""

import numpy as np

from common.arrays import Floats, Ints, row_chunks, unit_rows
from paths_tf.evidence.fans import Fans, edges_by, inverse, stride
from paths_tf.evidence.kernels import inlined, kernel

DIM, MOST_COMPARED, MOST_FITTED_ROWS = 64, 24, 20_000
#: The cosine of the subject and the candidate; the largest and the mean of the candidate and a
#: known answer; and those of the subject and one that has the candidate as its answer.
LIKENESSES = ("cosine", "answer_best", "answer_mean", "subject_best", "subject_mean")


def directions(vectors: Floats, trained: int) -> Floats:
    """Unit vectors along the main axes of the first `trained` rows, in half precision."""
    sample = unit_rows(vectors[: trained : trained // MOST_FITTED_ROWS + 1])
    centre = sample.mean(0)
    _, axes = np.linalg.eigh((sample - centre).T @ (sample - centre))

    def reduced(rows: Floats) -> Floats:
        along = (unit_rows(rows) - centre) @ axes[:, -DIM:]
        return unit_rows(along * rows.any(axis=1, keepdims=True)).astype(np.float16)

    return np.concatenate([reduced(vectors[rows]) for rows in row_chunks(len(vectors))])


@kernel
def gather_likeness(
    fans: Fans, space: Floats, questions: Ints, shortlists: Ints, found: Floats
) -> None:
    """Fill `found` [questions, shortlist, likenesses]."""
    for number in range(len(questions)):
        subject, relation = questions[number, 0], questions[number, 1]
        first, last = edges_by(fans, subject, relation)
        for place in range(shortlists.shape[1]):
            candidate = shortlists[number, place]
            found[number, place, 0] = _cosine(space, subject, candidate)
            best, mean = _among(fans, space, candidate, first, last)
            found[number, place, 1], found[number, place, 2] = best, mean
            low, high = edges_by(fans, candidate, inverse(fans, relation))
            best, mean = _among(fans, space, subject, low, high)
            found[number, place, 3], found[number, place, 4] = best, mean


@inlined
def _among(fans: Fans, space: Floats, entity: int, low: int, high: int) -> tuple[float, float]:
    best, total, count = 0.0, 0.0, 0
    for edge in range(low, high, stride(high - low, MOST_COMPARED)):
        cosine = _cosine(space, entity, fans.end[edge])
        best, total, count = max(best, cosine), total + cosine, count + 1
    return best, total / max(count, 1)


@inlined
def _cosine(space: Floats, first: int, second: int) -> float:
    total = np.float32(0)
    for axis in range(space.shape[1]):
        total += space[first, axis] * space[second, axis]
    return total  # type: ignore[return-value]
