"""The devices and workers that train together, through `tf.distribute`."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import cache
from typing import Any, Self

import tensorflow as tf

from common.console import say
from common.errors import UserError, WorkerLost

DETAILS = 3
LOST = (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError)


class Order(IntEnum):
    """What the chief tells the other workers to do. They decide nothing, so none runs ahead."""

    LEAVE = 0
    BEGIN = 1
    SHARE_DENSE = 2
    TRAIN = 3


class Team:
    """Each device of each worker holds a replica. The chief's first is replica 0."""

    def __init__(self, strategy: tf.distribute.Strategy) -> None:
        self._strategy, self.size = strategy, strategy.num_replicas_in_sync
        self.devices: Sequence[str] = strategy.extended.worker_devices
        #: The numbers of this worker's replicas.
        self.own: list[int] = []
        strategy.experimental_distribute_values_from_function(
            lambda context: self.own.append(context.replica_id_in_sync_group)
        )
        self.is_chief = self.own[0] == 0
        #: Whether the others are within an order, and so cannot hear the next.
        self.is_busy = False

    @classmethod
    @cache  # a second strategy would reuse the keys of the first one's collectives
    def mirrored(cls) -> Self:
        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        return cls(tf.distribute.MirroredStrategy(devices))

    @classmethod
    @cache
    def of_workers(cls) -> Self:
        """Waits until all have started."""
        say(f"Waiting until all {_listed_workers()} workers of TF_CONFIG have started.")
        try:
            return cls(tf.distribute.MultiWorkerMirroredStrategy())
        except RuntimeError as error:
            raise UserError("multi-worker must be a process's first use of TensorFlow.") from error
        except (ValueError, tf.errors.OpError) as error:
            cause = str(error).splitlines()[0]
            raise UserError(f"The workers of TF_CONFIG could not meet: {cause}") from error

    def run[T](self, function: Callable[[Any], T], values: Sequence[Any]) -> Sequence[T]:
        """On each of this worker's replicas, with its value. `function` may use collectives."""
        spread = self._strategy.experimental_distribute_values_from_function(
            lambda context: values[self.own.index(context.replica_id_in_sync_group)]
        )

        def placed(value: Any) -> T:
            """A collective needs tensors that name their device."""
            return function(
                tf.nest.map_structure(lambda x: x if x is None else tf.identity(x), value)
            )

        return self._strategy.experimental_local_results(self._strategy.run(placed, (spread,)))

    def of_chief(self, values: Sequence[list[tf.Tensor]]) -> Sequence[list[tf.Tensor]]:
        """Replica 0's list of tensors, in the place of each of this worker's."""

        def summed(own: list[tf.Tensor]) -> list[tf.Tensor]:
            return tf.distribute.get_replica_context().all_reduce("SUM", own)

        numbered = zip(self.own, values, strict=True)
        return self.run(summed, [[*map(tf.zeros_like, own)] if n else own for n, own in numbered])

    def tell(self, order: Order, *details: int) -> None:
        if self.size > len(self.own):
            self._pass_on(tf.constant([order, *details, *[0] * (DETAILS - len(details))], tf.int64))

    @contextmanager
    def ordering(self, order: Order, *details: int) -> Iterator[None]:
        """Around the chief's own part in an order. If that is cut short, the team stays busy."""
        self.is_busy = True
        self.tell(order, *details)
        yield
        self.is_busy = False

    def hear(self) -> tuple[Order, list[int]]:
        order, *details = self._pass_on(tf.zeros(1 + DETAILS, tf.int64)).numpy().tolist()
        return Order(order), details

    def agrees_on(self, number: int) -> bool:
        """Whether every worker gives the same."""
        numbers = self._gathered(tf.constant([number], tf.int64))
        return bool(tf.reduce_all(numbers == number))

    @contextmanager
    def minding_losses(self, way_out: str = "Start all again, with --resume.") -> Iterator[None]:
        try:
            yield
        except LOST as error:
            raise WorkerLost(f"Another worker has stopped, or is cut off. {way_out}") from error

    @tf.function(autograph=False)
    def _pass_on(self, message: tf.Tensor) -> tf.Tensor:
        return self.of_chief([[message]] * len(self.own))[0][0]

    @tf.function(autograph=False)
    def _gathered(self, value: tf.Tensor) -> tf.Tensor:
        def gather(own: tf.Tensor) -> tf.Tensor:
            return tf.distribute.get_replica_context().all_gather(own, 0)

        return self.run(gather, [value] * len(self.own))[0]


def _listed_workers() -> int:
    """Without a TF_CONFIG, TensorFlow would train alone and say nothing."""
    try:
        config = json.loads(os.environ["TF_CONFIG"])
        cluster, task = config["cluster"], config["task"]
        cluster[task["type"]][int(task["index"])]
        return sum(len(cluster.get(kind, ())) for kind in ("chief", "worker"))
    except (ValueError, LookupError, TypeError) as error:
        example = {
            "cluster": {"worker": ["first:2222", "second:2222"]},
            "task": {"type": "worker", "index": 0},
        }
        raise UserError(
            "multi-worker needs TF_CONFIG, which lists the workers and says which one this is, "
            f"such as {json.dumps(example)}"
        ) from error
