import shutil

import pytest

import kgkeras
from tests.support import team_facts, write_rows

NAMES = [("p0", "Ada"), ("p1", "Bo"), ("p2", "Bo"), ("team0", "[bold]Öl[/] :smile:")]


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """A trained run, moved away from its data, which is gone."""
    folder = tmp_path_factory.mktemp("teams")
    facts = team_facts()
    write_rows(folder / "data" / "train.txt", [fact for i, fact in enumerate(facts) if i % 11 > 1])
    write_rows(folder / "data" / "valid.txt", facts[::11])
    write_rows(folder / "data" / "test.txt", facts[1::11])
    write_rows(folder / "data" / "entity_names.tsv", NAMES)
    kgkeras.train(folder / "data", settings={"dim": 16, "epochs": 60}, out=folder / "made")
    shutil.rmtree(folder / "data")
    return kgkeras.load((folder / "made").rename(folder / "moved"))
