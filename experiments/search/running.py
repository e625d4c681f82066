"""Running a search to its end, as its chief or as a further machine."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import grpc

from common.console import say
from common.errors import CannotWrite, UserError
from common.storage import write_json
from experiments.conclusion import complete_stored
from experiments.folders import writing_to
from experiments.search.chief import Chief, reporter
from experiments.search.crew import Crew
from experiments.search.folder import Outcome, SearchFolder
from experiments.search.plan import SearchPlan

PAUSE_SECONDS, MOST_IDLE_DEATHS = 0.1, 5


def run_search(
    plan: SearchPlan,
    folder: SearchFolder,
    *,
    trials: int,
    workers: int,
    deadline: float,
    listen: str,
    test: bool,
) -> None:
    """Run the trials that the folder lacks, and make `best`. `deadline` is a perf_counter."""
    with _explaining(folder), writing_to(folder.path):
        folder.begin(plan)
        if kept := len(folder.outcomes()):
            say(f"Going on with the search in {folder.path}. Trials kept: {kept}.")
        with (
            Chief(plan, folder, trials, listen) as chief,
            Crew(plan, folder, chief.address, min(workers, max(1, trials - kept))) as crew,
        ):
            write_json(folder.path / "chief.json", {"address": chief.address})
            _supervise(chief, crew, _Commentary(plan, folder, trials), deadline)
        folder.tidy(plan.metric)
        if not (winner := folder.leader()):
            raise UserError(f"Every trial failed. The first: {folder.outcomes()[0].message}")
        folder.crown(winner)
        complete_stored(plan.job, folder.best, test)


def join_search(plan: SearchPlan, folder: SearchFolder, workers: int) -> None:
    """Work for the folder's chief until it has no more trials, or is gone."""
    address, heard = folder.chief_address(), False
    with (
        grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel,
        Crew(plan, folder, address, workers) as crew,
    ):
        report, killed, hiring = reporter(channel), list[str](), True
        try:
            while hiring or killed or not crew.empty:
                hiring, heard = report(crew.name, killed), True
                killed = crew.tend(hiring)
                time.sleep(10 * PAUSE_SECONDS)
        except grpc.RpcError as error:
            if not heard:
                raise UserError(
                    f"No chief answers at {address}. Start kgkeras tune first, with --listen."
                ) from error


class _Commentary:
    """Says which trials start and end, and keeps the folder's table up to date."""

    def __init__(self, plan: SearchPlan, folder: SearchFolder, trials: int) -> None:
        self._plan, self._folder, self._trials, self._running = plan, folder, trials, set[int]()
        self.path, self._began, self._kept = folder.path, time.monotonic(), len(folder.outcomes())

    @property
    def recipe_has_ended(self) -> bool:
        return bool(self._folder.outcome(self._folder.trial(1)))

    def follow(self, running: set[int]) -> None:
        for number in sorted(self._running - running):
            self._folder.tidy(self._plan.metric)
            if outcome := self._folder.outcome(self._folder.trial(number)):
                say(f"Trial {number} {self._describe(outcome)}{self._estimate()}")
        for number in sorted(running - self._running):
            say(f"Trial {number} of {self._trials} starts{': the recipe itself' * (number == 1)}.")
        self._running = running

    def _estimate(self) -> str:
        ended = len(self._folder.outcomes())
        if not self._kept < ended < self._trials:
            return ""
        each = (time.monotonic() - self._began) / (ended - self._kept)
        return f" About {timedelta(seconds=round(each * (self._trials - ended)))} left."

    def _describe(self, outcome: Outcome) -> str:
        if outcome.score is None:
            return f"failed: {outcome.message}"
        lead = ", the best so far" * (outcome == self._folder.leader())
        figure = f"validation {self._plan.metric} {outcome.score:.4f}{lead}"
        return f"{outcome.message or 'finished'}, in {outcome.seconds:.0f} s: {figure}."


def _supervise(chief: Chief, crew: Crew, commentary: _Commentary, deadline: float) -> None:
    standing, overtime, idle_deaths = chief.report(crew.name, []), False, 0
    while standing.hiring or standing.running:
        if time.perf_counter() > deadline:
            if commentary.recipe_has_ended:
                commentary.follow(standing.running.keys() - {1})
                say(f"Time is up. To go on, repeat the search with --out {commentary.path}")
                return
            if 1 in standing.running and not overtime:
                say("Time is up, but the first trial, the recipe itself, runs to its end.")
                crew.stop(sparing=standing.running[1])
                overtime = True
        time.sleep(PAUSE_SECONDS)
        killed = crew.tend(standing.hiring)
        idle_deaths += len(set(killed) - set(standing.running.values()))
        if idle_deaths > MOST_IDLE_DEATHS:
            raise UserError("Workers are killed as they start. Free memory, or lower --workers.")
        standing = chief.report(crew.name, killed)
        commentary.follow(set(standing.running))


@contextmanager
def _explaining(folder: SearchFolder) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, CannotWrite) as error:
        if leader := folder.leader():
            error.add_note(f"The best trial so far is the run {folder.trial(leader.trial).path}.")
        error.add_note(f"To go on, repeat the search with --out {folder.path}")
        raise
