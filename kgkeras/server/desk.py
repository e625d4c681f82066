"""The one thread that asks the model. Predictions that wait together are made together."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from common.questions import FEW_QUESTIONS
from kgkeras.server.answers import Answerer, Question
from kgkeras.server.schemas import Prediction

#: How long a block waits for the clients of the last one to ask again.
PATIENCE, GLANCE = 0.004, 0.0004


class Desk:
    """A block of eight questions costs two to three times as much as one."""

    def __init__(self, answerer: Answerer) -> None:
        self._answerer, self._thread = answerer, ThreadPoolExecutor(1, "model")
        self._waiting = deque[tuple[Question, Future[list[Prediction]]]]()
        self._expected = 1

    async def call[T](self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self._thread.submit(work, *arguments))

    async def predict(self, question: Question) -> list[Prediction]:
        answer = Future[list[Prediction]]()
        answer.set_running_or_notify_cancel()  # so that a client's leaving cannot cancel it
        self._waiting.append((question, answer))
        self._thread.submit(self._answer_waiting, answer)
        return await asyncio.wrap_future(answer)

    def _answer_waiting(self, own: Future[list[Prediction]]) -> None:
        if own.done():
            return
        deadline = time.monotonic() + PATIENCE
        while len(self._waiting) < self._expected and time.monotonic() < deadline:
            time.sleep(GLANCE)
        waiting = list(self._waiting)
        block = [pair for pair in waiting if pair[0].options == waiting[0][0].options]
        block = block[: FEW_QUESTIONS[-1]]
        for _ in waiting:
            self._waiting.popleft()
        self._waiting.extendleft(pair for pair in reversed(waiting) if pair not in block)
        try:
            answers = self._answerer.predict([question for question, _ in block])
        except Exception as error:
            for _, future in block:
                future.set_exception(error)
            return
        self._expected = min(len(block) + len(self._waiting), FEW_QUESTIONS[-1])
        for (_, future), answer in zip(block, answers, strict=True):
            future.set_result(answer)
