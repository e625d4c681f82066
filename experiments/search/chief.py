"""keras-tuner's chief: it serves the oracle, and passes on the trials of workers that are lost."""

import json
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Self

import grpc
from keras_tuner.engine.trial import Trial, TrialStatus
from keras_tuner.src import protos
from keras_tuner.src.distribute.oracle_chief import OracleServicer

from common.errors import UserError
from experiments.search.folder import Outcome, SearchFolder
from experiments.search.oracles import open_oracle, trial_number
from experiments.search.plan import SearchPlan
from experiments.search.values import trial_settings

SERVICE, METHOD = "kgkeras.Chief", "Report"
SILENT_SECONDS = 60
KILLED = "its process was killed twice, most likely for lack of memory"


@dataclass(frozen=True)
class Standing:
    """What the chief tells a crew."""

    #: Whether there may be trials that nobody has started.
    hiring: bool
    #: The worker of each running trial.
    running: dict[int, str]


class Chief:
    """`start_server` of keras-tuner cannot be stopped, and waits for ever for a dead worker."""

    def __init__(self, plan: SearchPlan, folder: SearchFolder, trials: int, listen: str) -> None:
        self._plan, self._folder = plan, folder
        self._oracle = open_oracle(plan, trials, folder.path / "oracle.json")
        self._heard: dict[str, float] = {}
        self._lost_once: set[str] = set()
        self._thread = ThreadPoolExecutor(1)  # all that touches the oracle takes its turn here
        self._server = grpc.server(self._thread, options=[("grpc.so_reuseport", 0)])
        self._servicer = OracleServicer(self._oracle)
        protos.get_service_grpc().add_OracleServicer_to_server(self._servicer, self._server)
        report = grpc.unary_unary_rpc_method_handler(self._answer, json.loads, str.encode)
        service = grpc.method_handlers_generic_handler(SERVICE, {METHOD: report})
        self._server.add_generic_rpc_handlers([service])
        try:
            port = self._server.add_insecure_port(listen)
        except RuntimeError as error:
            raise UserError(f"Cannot listen on {listen}. Give a free HOST:PORT of ours.") from error
        host = listen.rpartition(":")[0]
        self.address = f"{socket.gethostname() if host in ('0.0.0.0', '[::]') else host}:{port}"

    def __enter__(self) -> Self:
        self._server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop(grace=None).wait()
        self._thread.shutdown()

    def report(self, crew: str, killed: list[str]) -> Standing:
        """Hear from the chief's own crew."""
        standing = self._thread.submit(self._report, crew, killed).result()
        if self._oracle.write_error:
            raise self._oracle.write_error
        return standing

    def _answer(self, request: dict[str, Any], context: object) -> str:
        return json.dumps(self._report(request["crew"], request["killed"]).hiring)

    def _report(self, crew: str, killed: list[str]) -> Standing:
        oracle, now = self._oracle, time.monotonic()
        self._heard[crew] = now
        for worker, trial in list(oracle.ongoing_trials.items()):
            if worker in killed:
                self._lose(worker, trial, KILLED)
            elif now - self._heard.setdefault(worker.partition("-")[0], now) > SILENT_SECONDS:
                self._lose(worker, trial, "its machine fell silent")
        running = {trial_number(trial): name for name, trial in oracle.ongoing_trials.items()}
        waiting = len(oracle.trials) - len(oracle.end_order) - len(running)
        more = len(oracle.trials) < oracle.max_trials and not self._servicer.stop_triggered
        return Standing(bool(more or waiting), running)

    def _lose(self, worker: str, trial: Trial, reason: str) -> None:
        if trial.trial_id not in self._lost_once:  # the fault may have been the machine's
            self._lost_once.add(trial.trial_id)
            self._oracle.requeue(worker)
            return
        number = trial_number(trial)
        if not self._folder.outcome(self._folder.trial(number)):
            settings = trial_settings(self._plan, number, trial.hyperparameters.values)
            self._folder.write_outcome(Outcome(number, settings, "failed", message=reason))
        trial.status = TrialStatus.FAILED
        self._oracle.end_trial(trial)


def reporter(channel: grpc.Channel) -> Callable[[str, list[str]], bool]:
    """`Chief.report` for a crew on another machine. It learns whether to hire."""
    call = channel.unary_unary(f"/{SERVICE}/{METHOD}", str.encode, json.loads)
    return lambda crew, killed: call(
        json.dumps({"crew": crew, "killed": killed}), timeout=SILENT_SECONDS
    )
