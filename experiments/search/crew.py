"""The worker processes of one machine. Trials run apart, so that any one of them can die."""

import os
import subprocess
import sys
import uuid
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Self

import cloudpickle

from common.errors import CannotWrite, UserError
from experiments.search.folder import SearchFolder
from experiments.search.plan import SearchPlan

#: The exit status of a worker that wants a fresh process to take its place.
RETIRED = 75
#: That of one that found the disk full, and so could not even write its log.
NO_ROOM = 74


class Crew:
    """Keeps `size` workers going until the chief at `address` has no more trials for them."""

    def __init__(self, plan: SearchPlan, folder: SearchFolder, address: str, size: int) -> None:
        self.name = uuid.uuid4().hex[:8]
        self._folder, self._address, self._size = folder, address, size
        # Unlike pickle, this can send a model that a script or a notebook defined.
        self._orders = cloudpickle.dumps((plan, replace(folder, path=folder.path.absolute())))
        self._workers: dict[str, subprocess.Popen[bytes]] = {}
        self._names = (f"{self.name}-{number}" for number in count(1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(sparing=None)

    @property
    def empty(self) -> bool:
        return not self._workers

    def tend(self, hiring: bool) -> list[str]:
        """Fill empty places if `hiring`, and name the workers that were killed."""
        killed = []
        for name, process in list(self._workers.items()):
            if (status := process.poll()) is None:
                continue
            self._dismiss(name)
            if status == NO_ROOM:
                raise CannotWrite(
                    f"There is no room, or no right, to write to {self._folder.path}."
                )
            if status == 1:
                reason = self._log(name).read_text(errors="replace").strip().rpartition("\n")[2]
                raise UserError(f"A worker failed (see {self._log(name)}). {reason}")
            if status not in (0, RETIRED):
                killed.append(name)
        while hiring and not killed and len(self._workers) < self._size:
            self._hire(next(self._names))
        return killed

    def stop(self, sparing: str | None) -> None:
        self._size = 1 if sparing else 0
        for name in self._workers.keys() - {sparing}:
            self._dismiss(name)

    def _hire(self, name: str) -> None:
        host, _, port = self._address.rpartition(":")
        environment = os.environ | {
            "KERASTUNER_TUNER_ID": name,
            "KERASTUNER_ORACLE_IP": host,
            "KERASTUNER_ORACLE_PORT": port,
            "no_grpc_proxy": host.strip("[]"),
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        self._log(name).parent.mkdir(exist_ok=True)
        with self._log(name).open("wb") as log:
            process = self._workers[name] = subprocess.Popen(
                [sys.executable, "-P", "-m", "experiments.search.worker"],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=environment,
            )
        assert process.stdin
        with suppress(BrokenPipeError):  # it has died already, and `tend` will say why
            process.stdin.write(self._orders)
            process.stdin.flush()

    def _dismiss(self, name: str) -> None:
        process = self._workers.pop(name)
        process.kill()
        process.communicate()

    def _log(self, name: str) -> Path:
        return self._folder.path / "logs" / f"{name}.log"
