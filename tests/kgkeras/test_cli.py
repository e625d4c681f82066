import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kgkeras.cli import main


def fresh_process(*arguments, **environment):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=inherited | environment)


def kgkeras(*arguments, **environment):
    result = fresh_process("-m", "kgkeras", *arguments, **environment)
    assert result.returncode == 0, result.stderr
    return result


def test_a_fresh_process_gives_the_same_answers_without_noise(run):
    question = ["--head", "p0", "--relation", "knows", "--top", 3, "--json"]
    result = kgkeras("predict", run.path, *question, TF_ENABLE_ONEDNN_OPTS="1")
    assert result.stderr == ""
    expected = run.predict("p0", "knows", top=3).to_dict("records")
    assert json.loads(result.stdout) == [pytest.approx(row, abs=1e-4) for row in expected]


def test_help_mistakes_and_commands_about_data_need_no_tensorflow(tmp_path):
    about_data = (["inspect", "umls"], ["split", "umls", "--out", tmp_path])
    about_data += (["rules", Path(__file__).with_name("format_1") / "run"],)
    for arguments in (["--help"], ["train", "nations", "--set", "epochs=0"], *about_data):
        imported = fresh_process("-X", "importtime", "-m", "kgkeras", *arguments).stderr
        assert "argparse_flags" in imported
        assert "tensorflow" not in imported


def test_a_users_module_that_hides_one_of_ours_is_named(tmp_path):
    (tmp_path / "common.py").touch()
    (tmp_path / "script.py").write_text("import kgkeras\nkgkeras.inspect('nations')\n")
    assert "common.py hides kgkeras's package" in fresh_process(tmp_path / "script.py").stderr


def test_the_closing_table_names_recipe_text_and_published_figure(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    small = ["--set", "epochs=1", "--set", "dim=8", "--set", "train_limit=500"]
    small += ["--set", "evidence=false"]
    main(["train", "wordnet", "--model", "ntn", *small])
    shown = capsys.readouterr().out
    for part in (
        "recipe fast with",
        "epochs=1",
        "GloVe",
        "21,088",
        "0.862",
        "Socher",
        "popularity",
    ):
        assert part in shown
    main(["train", "wordnet", "--model", "ntn", "--words", "none", "--notest", *small])
    shown = capsys.readouterr().out
    assert "Text: none" in shown
    assert "21,088" not in shown
    assert len(list((tmp_path / "runs").iterdir())) == 2


def test_labels_are_printed_as_text(run, capsys):
    main(["predict", str(run.path), "--head", "p0", "--relation", "member_of", "--include_known"])
    assert "[bold]Öl[/] :smile:" in capsys.readouterr().out


@pytest.mark.parametrize("command", [["complete"], ["score"], ["similar", "p0"]])
def test_a_listing_goes_to_the_screen_or_to_a_new_file(run, tmp_path, capsys, command):
    arguments, out = [command[0], str(run.path), *command[1:], "--top", "3"], tmp_path / "a.json"
    main([*arguments, "--out", str(out)])
    rows = json.loads(out.read_text())
    assert len(rows) == 3 and capsys.readouterr().out == ""
    main(arguments)
    assert next(iter(rows[2].values())) in capsys.readouterr().out
    with pytest.raises(SystemExit):
        main([*arguments, "--out", str(out)])
    assert "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "COMMAND"),
        (["train", "nations", "--set", "epochs"], "KEY=VALUE"),
        (["train", "nations", "--model", "nt"], "Unknown model 'nt'"),
        (["train", "nations", "--seed", "-1"], "seed"),
        (["train", "missing.tsv"], "missing.tsv is no file"),
        (["train", "nations", "--resume"], "needs --out"),
        (["tune", "nations", "--trials", "0"], "trials must be a whole number"),
        (["tune", "nations", "--max_time", "soon"], "such as 30m"),
        (["tune", "nations", "--listen", "8000"], "HOST:PORT"),
        (["tune", "nations", "--max_time", "1,5h"], "such as 30m"),
        (["tune", "nations", "--listen", "127.0.0.1:99999"], "HOST:PORT"),
        (["reproduce", "ntn", "--recipe", "slow"], "Unknown ntn recipe"),
        (["reproduce", "ntn", "--set", "epoch=1", "--dry_run"], "Nearest: 'epochs'"),
        (["inspect", "~$facts.xlsx"], "is no file"),
        (["inspect", "nations", "--separator", "ab"], "Bad --separator"),
        (["train", "nations", "--target_relation", "embasy"], "Nearest: 'embassy'"),
        (["join", "."], "no running search"),
        (["evaluate", "."], "not a run folder"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(
    tmp_path, monkeypatch, capsys, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    shown = capsys.readouterr()
    assert (stop.value.code, shown.out, shown.err.count("\n")) == (2, "", 1)
    assert cause in shown.err
    assert not any(tmp_path.iterdir())
