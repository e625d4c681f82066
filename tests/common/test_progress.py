import io
import time
from types import SimpleNamespace

import pytest
from rich.console import Console

from common import progress
from common.progress import tracked, waiting


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(progress, "time", clock)
    return clock


def test_short_work_is_silent_and_passes_every_step_on(clock, capsys):
    assert list(tracked(range(50), "ranking")) == list(range(50))
    with waiting("reading"):
        pass
    assert capsys.readouterr().err == ""


def test_a_log_gets_a_plain_line_now_and_then_whose_estimate_omits_compiling(clock, capsys):
    for step in tracked(iter(range(20)), "ranking", 20):
        clock.now += 1 if step else 30
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["ranking  10%, 0:00:18 left", "ranking  60%, 0:00:08 left"]


def test_a_terminal_gets_a_bar_that_goes_even_after_an_error(clock, monkeypatch):
    terminal = Console(file=io.StringIO(), force_terminal=True, _environ={"TERM": "xterm"})
    monkeypatch.setattr(progress, "console", terminal)
    with pytest.raises(ZeroDivisionError):
        for step in tracked(range(10), "[bold]ranking"):
            clock.now += 1 + 0 / (step - 5)
    shown = terminal.file.getvalue()
    assert "[bold]ranking" in shown and "50%, 0:00:05 left" in shown
    assert shown.endswith("\x1b[2K") and "\x1b[?25h" in shown  # wiped, with the cursor back


def test_one_long_call_says_what_it_is_doing(monkeypatch, capsys):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    heard = ""
    with waiting("reading"):
        for _ in range(1000):
            if heard := capsys.readouterr().err:
                break
            time.sleep(0.01)
    assert heard.startswith("reading  ") and heard.endswith(" s so far\n")
