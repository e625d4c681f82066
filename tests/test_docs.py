import re
from pathlib import Path

import pytest

from experiments.registry import MODELS

ROOT = Path(__file__).parents[1]


def test_every_setting_is_documented():
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/settings.md").read_text("utf-8")))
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
