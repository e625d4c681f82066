import shutil

import pytest
from playwright.sync_api import sync_playwright

import kgkeras
from tests import awkward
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


@pytest.fixture(scope="session")
def awkward_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")
    weak = {"dim": 8, "epochs": 2, "epoch_steps": 4}
    data = awkward.write_data(folder / "data")
    return kgkeras.train(data, "distmult", settings=weak, words="none", out=folder / "run")


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """It lists what it has `requested`, and must meet no error in a script."""
    with browser.new_page() as page:
        page.requested, errors = [], []
        page.on("request", lambda request: page.requested.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert not errors
