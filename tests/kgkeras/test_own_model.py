"""A user's own model: the docs' example, and that a run imports nothing by itself."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

import kgkeras
from kgkeras.cli import main

PAGE = (Path(__file__).parents[2] / "docs/own-model.md").read_text("utf-8")
SOURCE, COMMANDS = (
    re.findall(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL)[0] for kind in ("python", "sh")
)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("tucker.py").write_text(SOURCE, "utf-8")
    yield
    sys.modules.pop("tucker", None)


def test_the_example_runs_as_printed_and_its_run_needs_the_model_named(capsys):
    for line in COMMANDS.splitlines()[:2]:
        main(shlex.split(line)[1:])
    assert "probability" in capsys.readouterr().out
    run = kgkeras.load("runs/tucker")
    assert run.metrics["test"]["mrr"] > run.metrics["popularity"]["test"]["mrr"]
    assert (run.config["settings"]["dim"], run.config["settings"]["learning_rate"]) == (64, 0.005)

    del sys.modules["tucker"]
    for use in (run.evaluate, lambda: kgkeras.train("nations", start_from=run.path)):
        with pytest.raises(kgkeras.UserError, match="never imports code"):
            use()
    assert "tucker" not in sys.modules
    with pytest.raises(kgkeras.UserError, match="holds the model 'tucker:TuckER', not complex"):
        kgkeras.load(run.path, "ComplEx").evaluate()


def test_a_class_that_no_module_holds_is_tuned_and_then_opened_from_its_file():
    script = {"__name__": "__main__"}
    exec(SOURCE, script)
    best = kgkeras.tune("nations", script["TuckER"], trials=1, settings={"epochs": 2}, out="search")
    assert "relation_dim" in json.loads(Path("search/search.json").read_bytes())["space"]
    opened = kgkeras.load(best.path, "tucker.py:TuckER")
    assert opened.has_evidence and opened.evaluate() == best.metrics["test_with_evidence"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("absent:TuckER", "No module named 'absent'"),
        ("tucker:tucker", "has no class tucker"),
        ("tucker:TuckERArchitecture", "is no model"),
        ("tucker:", "MODULE:CLASS"),
        ("mine/json.py:TuckER", "The name json is taken"),
    ],
)
def test_a_wrong_address_is_explained(model, message):
    with pytest.raises(kgkeras.UserError, match=message):
        kgkeras.train("nations", model)


def test_a_field_may_not_hide_a_setting_of_training():
    script = {"__name__": "__main__"}
    exec(SOURCE.replace("input_dropout: float", "margin: float"), script)
    with pytest.raises(kgkeras.UserError, match="margin is a setting of training"):
        kgkeras.train("nations", script["TuckER"])
