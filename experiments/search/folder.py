"""The search folder: what is searched, each trial's run and outcome, and the winner."""

import shutil
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import pandas as pd

from common.console import say
from common.storage import DRAFT, read_json, reading, replacing, write_json
from experiments.config import job_config, require_same, require_same_job
from experiments.folders import require_unused
from experiments.model_entry import ModelEntry
from experiments.records import SearchConfig, read_record
from experiments.run_folder import RunFolder
from experiments.search.plan import SearchPlan

OUTCOME = "trial.json"
# What only the winner needs.
HEAVY_FILES = ("model.keras", "checkpoint.npz", "facts.npz", "vocabulary.json")


@dataclass(frozen=True)
class Outcome:
    trial: int
    settings: dict[str, Any]
    status: Literal["finished", "hopeless", "failed"]
    #: The validation figure. For a hopeless trial, the best before it was stopped.
    score: float | None = None
    seconds: float | None = None
    command: str = ""
    message: str = ""


@dataclass(frozen=True)
class SearchFolder:
    path: Path
    named: ModelEntry | None = None

    @property
    def best(self) -> RunFolder:
        return RunFolder(self.path / "best", self.named)

    def trial(self, number: int) -> RunFolder:
        return RunFolder(self.path / "trials" / f"{number:03}", self.named)

    def check(self, plan: SearchPlan | None) -> None:
        """Refuse a folder that holds anything but this search."""
        if not (self.path / "search.json").is_file():
            require_unused(self.path)
        elif plan:
            stored, wanted = self.read_config(), _config(plan)
            require_same_job(self.path, stored, wanted)
            require_same(self.path, stored, wanted, ["tuner"])
            require_same(self.path, _ranges(stored), _ranges(wanted))

    def begin(self, plan: SearchPlan) -> None:
        self.check(plan)
        write_json(self.path / "search.json", _config(plan))

    def read_config(self) -> dict[str, Any]:
        return read_record(self.path / "search.json", SearchConfig)

    def chief_address(self) -> str:
        with reading(self.path / "chief.json") as path:
            return read_json(path)["address"]

    def write_outcome(self, outcome: Outcome) -> None:
        path = self.trial(outcome.trial).path
        path.mkdir(parents=True, exist_ok=True)
        write_json(path / OUTCOME, asdict(outcome))

    def outcome(self, run: RunFolder) -> Outcome | None:
        """None until the trial has ended."""
        with reading(run.path / OUTCOME) as path:
            return Outcome(**read_json(path)) if path.exists() else None

    def outcomes(self) -> list[Outcome]:
        found = (self.outcome(RunFolder(path)) for path in self.path.glob("trials/*"))
        return sorted(filter(None, found), key=lambda outcome: outcome.trial)

    def leader(self) -> Outcome | None:
        """The best finished trial. The earliest wins a tie, so that the recipe does."""
        finished = [outcome for outcome in self.outcomes() if outcome.status == "finished"]
        return max(finished, key=lambda outcome: outcome.score or 0, default=None)

    def table(self, metric: str) -> pd.DataFrame:
        rows = [
            {"trial": own.trial, "status": own.status, f"valid_{metric}": own.score}
            | own.settings
            | {"seconds": own.seconds, "command": own.command, "message": own.message}
            for own in self.outcomes()
        ]
        return pd.DataFrame(rows)

    def tidy(self, metric: str) -> None:
        """List the trials so far, and free the room of those that can no longer win."""
        ended, leader = self.outcomes(), self.leader()
        for outcome in ended:
            for name in HEAVY_FILES if outcome != leader else ():
                (self.trial(outcome.trial).path / name).unlink(missing_ok=True)
        with replacing(self.path / "trials.csv") as draft:
            self.table(metric).to_csv(draft, index=False)

    def crown(self, winner: Outcome) -> None:
        """Make `best` a copy of this trial's run, unless it is one already."""
        self._spare_changed_best()
        if self.outcome(self.best) == winner:
            return
        source = self.trial(winner.trial).path
        with TemporaryDirectory(prefix=DRAFT, dir=self.path) as scratch:
            draft = Path(scratch, "best")
            # Not copytree, which hides the cause of a failure. The trial has its HParams row.
            for file in {*source.rglob("*.*")} - {*source.glob("tensorboard/events.*")}:
                (copy := draft / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
            if self.best.path.exists():
                self.best.path.rename(Path(scratch, "former"))
            draft.rename(self.best.path)

    def _spare_changed_best(self) -> None:
        """A winner that was refitted or trained on is the user's work, and no trial any more."""
        former = self.outcome(self.best)
        runs = (self.best, self.trial(former.trial)) if former else ()
        if len({(run.path / "config.json").read_bytes() for run in runs}) > 1:
            names = (self.path / f"best-changed-{number}" for number in count(1))
            kept = self.best.path.rename(next(name for name in names if not name.exists()))
            say(f"{self.best.path} has been trained further, and is kept as {kept}.")


def _config(plan: SearchPlan) -> dict[str, Any]:
    return job_config(plan.job) | {
        "tuner": plan.tuner,
        "space": {name: str(values) for name, values in plan.space.items()},
        "given": {"words": plan.job.words, "descriptions": plan.job.descriptions},
        "histograms": plan.histograms,
    }


def _ranges(config: dict[str, Any]) -> dict[str, str]:
    return {f"--range {name}": values for name, values in config["space"].items()}
