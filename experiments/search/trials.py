"""keras-tuner's worker: it asks the chief for trials, and runs each as an ordinary job."""

import gc
import sys
import time
import traceback
from dataclasses import replace
from typing import Any

import keras
import keras_tuner
from keras_tuner.engine.base_tuner import BaseTuner
from keras_tuner.engine.trial import Trial

from common.boards import write_trial
from common.errors import CannotWrite, Diverged, UserError
from common.storage import explaining_failure
from experiments.search.crew import NO_ROOM, RETIRED
from experiments.search.folder import Outcome, SearchFolder
from experiments.search.hopeless import Hopeless, StopIfHopeless
from experiments.search.oracles import OBJECTIVE, trial_number
from experiments.search.plan import SearchPlan
from experiments.search.values import trial_settings
from experiments.training import run_job

# TensorFlow keeps part of every compiled step for good, so a fresh process takes over.
TRIALS_PER_PROCESS = 3
PAUSE_SECONDS = 0.1


class Worker(BaseTuner):
    """The KERASTUNER_* variables say where the chief is."""

    def __init__(self, plan: SearchPlan, folder: SearchFolder) -> None:
        stand_in = keras_tuner.oracles.RandomSearchOracle(OBJECTIVE)
        super().__init__(stand_in, directory=folder.path, project_name="logs")
        self._plan, self._folder, self._trials_left = plan, folder, TRIALS_PER_PROCESS

    def pre_create_trial(self) -> None:
        if self._trials_left <= 0:
            sys.exit(RETIRED)
        time.sleep(PAUSE_SECONDS)  # told to wait, keras-tuner asks again at once

    def run_trial(self, trial: Trial) -> dict[str, Any]:
        number = trial_number(trial)
        outcome = self._folder.outcome(self._folder.trial(number))
        if not outcome:
            settings = trial_settings(self._plan, number, trial.hyperparameters.values)
            try:
                with explaining_failure(self._folder.path):
                    outcome = self._run(number, settings)
                    self._record(outcome)
            # These are no fault of the trial's, which a later search takes up again.
            except CannotWrite:
                sys.exit(NO_ROOM)
            except OSError as error:
                sys.exit(str(error))
        if outcome.score is None:
            raise keras_tuner.errors.FailedTrialError
        return {OBJECTIVE.name: outcome.score}

    def save(self) -> None:
        """The chief holds all the state."""

    def _run(self, number: int, settings: dict[str, Any]) -> Outcome:
        plan, run, began = self._plan, self._folder.trial(number), time.perf_counter()
        self._trials_left -= 1
        keras.backend.clear_session(free_memory=False)
        gc.collect()
        outcome = Outcome(number, settings, "failed")
        # The recipe runs to its end, and Hyperband has a rule of its own.
        exempt = number == 1 or plan.tuner == "hyperband"
        watch = [] if exempt else [StopIfHopeless(self._folder, run, f"val_{plan.metric}")]
        try:
            job = plan.job.varied(settings if number > 1 else {})
            outcome = replace(outcome, command=job.command())
            options: dict[str, Any] = {"histograms": plan.histograms, "callbacks": watch}
            run_job(job, run, began, test=False, resume=True, as_trial=True, **options)
            score = run.read_metrics()["valid"][plan.metric]
            outcome = replace(outcome, status="finished", score=score)
        except Hopeless as stop:
            outcome = replace(outcome, status="hopeless", score=stop.best, message=str(stop))
        except CannotWrite, OSError:
            raise
        except Exception as error:
            traceback.print_exc()
            known = "diverged" if isinstance(error, Diverged) else str(error)
            outcome = replace(
                outcome, message=known if isinstance(error, UserError) else repr(error)
            )
            self._trials_left = 0  # its memory may be spent
        return replace(outcome, seconds=round(time.perf_counter() - began, 1))

    def _record(self, outcome: Outcome) -> None:
        folder = self._folder
        # The dashboard shows the first metrics in the alphabet.
        results = {} if outcome.score is None else {f"best_{self._plan.metric}": outcome.score}
        name = f"{folder.path.name}/{outcome.trial}"
        values = outcome.settings | {"status": outcome.status}
        write_trial(folder.trial(outcome.trial).path / "tensorboard", name, values, results)
        folder.write_outcome(outcome)
