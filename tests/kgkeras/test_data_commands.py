import errno

import pandas as pd
import pytest

import kgkeras
from common.datasets import load_graph
from common.reading.options import DataOptions
from experiments.planning import plan_job
from kgkeras.labels import Vocabularies
from kgkeras.notices import announce
from tests.support import team_facts, write_rows


def test_inspect_finds_what_will_hurt(tmp_path):
    treats = [(f"d{i}", "treats", f"x{i}") for i in range(10)]
    mirrored = [(tail, "treated_by", head) for head, _, tail in treats]
    write_rows(tmp_path / "train.txt", [*treats, treats[0], *mirrored[1:], ("D0", "treats", "x0")])
    write_rows(tmp_path / "test.txt", [mirrored[0], treats[1], ("new", "treats", "x1")])
    report = kgkeras.inspect(tmp_path)
    assert [report[key] for key in ("entities", "relations", "triples", "duplicates")] == [
        22,
        2,
        22,
        1,
    ]
    assert report["case_variants"] == [["D0", "d0"]]
    (pair,) = report["restating_relations"]
    assert pair == {"relation": "treated_by", "other": "treats", "kind": "inverse", "share": 1}
    leaks = {"facts": 3, "in_train": 1, "restated_in_train": 1, "unseen_entities": 1}
    assert report["held_out"] == {"test": leaks}
    assert len(report["warnings"]) == 7
    assert kgkeras.inspect(pd.DataFrame(team_facts()))["warnings"] == []


def test_variants_of_a_label_are_named_and_on_request_merged(capsys):
    clean = pd.DataFrame(team_facts()).replace("member_of", "member of")
    typed = clean.copy()
    typed.iloc[0], typed.iloc[5, 1] = ["P0", "Member\xa0of", "TEAM0"], "member  of"
    announce(plan_job(typed, None, "fast", {}, "none", 0))
    assert "in 3 sets: " in capsys.readouterr().err
    merged = load_graph(typed, options=DataOptions(merge_variants=True))
    assert merged.checksum() == load_graph(clean).checksum() != load_graph(typed).checksum()


def test_merged_labels_keep_their_names_and_what_an_earlier_run_has_seen(tmp_path, capsys):
    seen = pd.DataFrame(team_facts(30), columns=["head", "relation", "tail"])
    grown = pd.DataFrame(team_facts(120) + team_facts(30)).map(str.upper)
    names = write_rows(tmp_path / "names.tsv", [("p0", "Ada"), ("P100", "Bo")])
    options = DataOptions(merge_variants=True, entity_names=names, target_relation="Knows")
    graph = load_graph(grown, 0, options, seen)
    held_out = graph.labelled((graph.valid + graph.test).facts).map(str.lower)
    assert len(held_out) and held_out.merge(seen).empty
    assert graph.relations[list(graph.targets)].tolist() == ["knows"]
    assert graph.names[graph.entities.get_indexer(["p0", "P100"])].tolist() == ["Ada", "Bo"]
    assert graph.entities[Vocabularies(graph).entities.find("P0")] == "p0"
    assert "Took 'P0' for the entity 'p0'." in capsys.readouterr().err


def test_a_split_that_fails_or_comes_second_leaves_no_data(tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def let_another_finish(*arguments):
        monkeypatch.undo()
        kgkeras.split("kinship", tmp_path)
        return load_graph(*arguments)

    monkeypatch.setattr("kgkeras.split_folder._holds", fill_the_disk)
    with pytest.raises(kgkeras.UserError, match="no room"):
        kgkeras.split("nations", tmp_path)
    assert not [*tmp_path.glob("[!.]*"), *tmp_path.glob("*/*")]
    monkeypatch.setattr("kgkeras.split_folder.load_graph", let_another_finish)
    with pytest.raises(kgkeras.UserError, match="already in use"):
        kgkeras.split("nations", tmp_path)
    assert load_graph(tmp_path).checksum() == load_graph("kinship").checksum()


@pytest.mark.parametrize(
    ("label", "suffix"), [("=Paris, Texas", ".txt"), ("two\nlines", ".csv"), ('"quoted"', ".csv")]
)
def test_split_writes_what_train_would_cut(tmp_path, label, suffix):
    frame = pd.DataFrame(team_facts()).replace("city0", label)
    frame["truth"] = frame.index % 20 > 0
    frame.columns = ["head", "relation", "tail", "truth"]
    assert kgkeras.split(frame, tmp_path, seed=3) == {"train": 240, "valid": 30, "test": 30}
    assert {path.suffix for path in tmp_path.iterdir()} == {suffix}
    assert load_graph(tmp_path).checksum() == load_graph(frame, seed=3).checksum()
    with pytest.raises(kgkeras.UserError, match="already in use"):
        kgkeras.split(frame, tmp_path)
