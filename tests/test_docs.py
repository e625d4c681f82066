import re
import shlex
from pathlib import Path

import pytest

import kgkeras
from experiments.registry import MODELS
from kgkeras.cli import main

ROOT = Path(__file__).parents[1]


def test_every_setting_is_documented():
    pages = "".join(
        (ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("settings", "models")
    )
    documented = set(re.findall(r"`(\w+)`", pages))
    assert {name for entry in MODELS.values() for name in entry.settings.model_fields} <= documented


@pytest.mark.parametrize(
    ("page", "result", "rows"),
    [("README.md", "answers", 5), ("docs/architecture.md", "scores", 199)],
)
def test_python_examples_run_as_printed(tmp_path, monkeypatch, page, result, rows):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert len(names[result]) == rows
    assert result == "scores" or names[result]["reasons"].any()


def test_the_readmes_own_data_example_runs_as_printed(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    (example,) = (block for block in blocks if "--refit" in block)
    for line in example.splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "kgkeras"
        main(arguments)
    (run,) = map(kgkeras.load, tmp_path.glob("runs/*"))
    assert run.metrics["refit"]["facts"] == len(run.graph.rows)
    assert run.metrics["test"]["mrr"] > run.metrics["popularity"]["test"]["mrr"]
    assert "probability" in capsys.readouterr().out
