"""keras-tuner's oracles, made to start from the recipe and to survive a kill."""

import sys
import warnings
from pathlib import Path
from typing import Any

import keras_tuner
from keras_tuner.engine.trial import Trial, TrialStatus

from common.arrays import random_stream
from common.storage import read_json, reading, write_json
from experiments.search.plan import SearchPlan
from experiments.search.values import LENGTH, PARTS_OF_A_RUN, hyperparameters, nearest_to_recipe

OBJECTIVE = keras_tuner.Objective("score", "max")
# The recipe, then nine short trials, their best three for longer, and the best of those.
TRIALS_FOR_THREE_ROUNDS = 14


class DurableOracle(keras_tuner.Oracle):
    """Keeps its whole state in one atomic file, where keras-tuner rewrites many in place."""

    max_trials: int
    #: Raised inside keras-tuner, an error would leave its lock held.
    write_error: OSError | None = None

    def attach(self, path: Path, first: dict[str, Any], trials: int) -> None:
        self._path, self._first, self.max_trials, self.verbose = path, first, trials, 0
        if not path.exists():
            return
        with reading(path):
            stored = read_json(path)
            self.trials = {state["trial_id"]: Trial.from_state(state) for state in stored["trials"]}
            self.set_state(stored["oracle"] | {"ongoing_trials": {}})
        unfinished = [key for key, own in self.trials.items() if own.status == TrialStatus.RUNNING]
        self._retry_queue = unfinished[::-1]

    def populate_space(self, trial_id: str) -> dict[str, Any]:
        if not self.trials:
            return {"status": TrialStatus.RUNNING, "values": self._first}
        with warnings.catch_warnings(action="ignore"):  # scikit-learn's, about its fits
            return super().populate_space(trial_id)

    def requeue(self, worker: str) -> None:
        """Offer this worker's trial to the next one that asks."""
        self._retry_queue.append(self.ongoing_trials.pop(worker).trial_id)

    def save(self) -> None:
        trials = [trial.get_state() for trial in self.trials.values()]
        try:
            write_json(self._path, {"oracle": self.get_state(), "trials": trials})
        except OSError as error:
            self.write_error = error

    def _save_trial(self, trial: Trial) -> None:
        pass


class RandomSearch(DurableOracle, keras_tuner.oracles.RandomSearchOracle):
    pass


class Bayesian(DurableOracle, keras_tuner.oracles.BayesianOptimizationOracle):
    def populate_space(self, trial_id: str) -> dict[str, Any]:
        answer = super().populate_space(trial_id)
        repeats = answer["values"] and self._duplicate(answer["values"])
        return self._random_populate_space() if repeats else answer


class Hyperband(DurableOracle, keras_tuner.oracles.HyperbandOracle):
    """keras-tuner's could spend all trials on short runs, so ours ends on a whole one."""

    def populate_space(self, trial_id: str) -> dict[str, Any]:
        if self.trials and len(self.trials) + 1 == self.max_trials and (last := self._finale()):
            return last
        answer = super().populate_space(trial_id)
        if answer["status"] == TrialStatus.STOPPED:
            return self._finale() or answer
        if self.trials and answer["status"] == TrialStatus.RUNNING:
            answer["values"][LENGTH] *= PARTS_OF_A_RUN // self.max_epochs
        return answer

    def _finale(self) -> dict[str, Any] | None:
        """A whole run of the best short trial, unless it has had one."""
        short = [own for own in self.trials.values() if _length(own) < PARTS_OF_A_RUN]
        if any(own.status == TrialStatus.RUNNING for own in short):
            return {"status": TrialStatus.IDLE}
        scored = [own for own in short if own.status == TrialStatus.COMPLETED]
        best = max(scored, key=lambda own: (_length(own), own.score), default=None)
        whole = [_point(own) for own in self.trials.values() if own not in short]
        if not best or _point(best) in whole:
            return None
        return {"status": TrialStatus.RUNNING, "values": _point(best) | {LENGTH: PARTS_OF_A_RUN}}


def _length(trial: Trial) -> int:
    return trial.hyperparameters.values.get(LENGTH, PARTS_OF_A_RUN)


def _point(trial: Trial) -> dict[str, Any]:
    values = trial.hyperparameters.values
    return {name: value for name, value in values.items() if not name.startswith("tuner/")}


def open_oracle(plan: SearchPlan, trials: int, path: Path) -> DurableOracle:
    shared = {
        "objective": OBJECTIVE,
        "hyperparameters": hyperparameters(plan.space),
        # keras-tuner counts up from its seed, so that 1 and 2 would draw the same numbers.
        "seed": int(random_stream(plan.job.seed, "search").integers(1, 2**30)),
        "max_consecutive_failed_trials": sys.maxsize,
    }
    oracle: DurableOracle
    if plan.tuner == "hyperband":
        parts = PARTS_OF_A_RUN if trials >= TRIALS_FOR_THREE_ROUNDS else 3
        oracle = Hyperband(max_epochs=parts, hyperband_iterations=sys.maxsize, **shared)
    elif plan.tuner == "bayesian":
        oracle = Bayesian(num_initial_points=max(2, trials // 3), **shared)
    else:
        oracle = RandomSearch(**shared)
    oracle.attach(path, nearest_to_recipe(plan), trials)
    return oracle


def trial_number(trial: Trial) -> int:
    return int(trial.trial_id) + 1
