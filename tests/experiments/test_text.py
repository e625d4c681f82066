import numpy as np
import pytest

import kgkeras
from common.descriptions import description_vectors, read_descriptions
from common.downloads import SHIPPED
from experiments.assembly import build_model
from experiments.planning import plan_job
from tests.support import write_rows

TOPICS = ["music", "river", "football", "medicine", "army", "bread"]
# Entities of one topic link to each other.
LINKS = [(i, (i + 6 * step) % 300) for i in range(300) for step in (1, 2, 5)]


def write_graph(folder, name, descriptions=None):
    write_rows(folder / "train.txt", [(name(a), "links", name(b)) for a, b in LINKS])
    if descriptions:
        rows = [(name(i), descriptions(i)) for i in range(300)]
        write_rows(folder / "entity_descriptions.tsv", rows)
    return folder


def plan(data, model="hyper-plus", words=None, descriptions=False, **settings):
    return plan_job(data, model, "fast", settings, words, 0, descriptions=descriptions)


@pytest.mark.parametrize("model", ["hyper-plus", "ntn"])
@pytest.mark.parametrize("pattern", ["gene {i}", "Q{i}", "{kind} {i}", "{word}"])
def test_names_that_say_nothing_give_the_job_without_words(tmp_path, capsys, model, pattern):
    with np.load(SHIPPED / "glove.6B.100d.subset.npz") as stored:
        words = np.random.default_rng(0).permutation(stored["words"][2000:4000])
    kinds = np.random.default_rng(0).choice(["gene", "drug"], 300)
    data = write_graph(tmp_path, lambda i: pattern.format(i=i, kind=kinds[i], word=words[i]))
    job, without = plan(data, model), plan(data, model, words="none")
    assert (job.text, job.settings) == (without.text, without.settings)
    assert "names are no more alike" in capsys.readouterr().err


def test_telling_names_are_used_and_the_screen_can_be_turned_off(tmp_path):
    assert plan(write_graph(tmp_path / "a", lambda i: f"{TOPICS[i % 6]} {i}")).text.names
    assert plan(write_graph(tmp_path / "b", "gene {}".format), screen_text=False).text.names


def test_descriptions_weigh_words_by_their_rarity_in_training(tmp_path):
    (tmp_path / "vectors.txt").write_text("the 1 0\nfox 0 1\n")
    texts = ["The fox, the vole", "the", "", "fox"]
    text = description_vectors(texts, str(tmp_path / "vectors.txt"), trained=3)
    weights = np.log([1 + 3 / 3, 1 + 3 / 2])
    np.testing.assert_allclose(
        text.vectors, [weights / weights.sum(), [1, 0], [0, 0], [0, 1]], 1e-6
    )
    assert text.known.tolist() == [True, True, False, True]


def test_an_entity_starts_halfway_between_its_name_and_its_description(tmp_path):
    data = write_graph(tmp_path, lambda i: f"{TOPICS[i % 6]} {i}", lambda i: f"A {TOPICS[i % 3]}.")
    jobs = [plan(data, descriptions=asked, entity_scale=1e-9) for asked in (False, True)]
    of_names, of_both = (build_model(job).table.kernel.numpy()[:, :100] for job in jobs)
    centred = jobs[1].text.descriptions.vectors - jobs[1].text.descriptions.vectors.mean(0)
    scaled = jobs[1].settings.word_length * centred / np.linalg.norm(centred, axis=1)[:, None]
    np.testing.assert_allclose(of_both, (of_names + scaled) / 2, atol=1e-4)


def test_an_entity_without_a_description_starts_from_its_name(tmp_path):
    data = write_graph(
        tmp_path, lambda i: f"{TOPICS[i % 6]} {i}", lambda i: TOPICS[i % 5 + 1] * (i % 6 == 0)
    )
    jobs = [plan(data, descriptions=asked, screen_text=False) for asked in (False, True)]
    of_names, of_both = (build_model(job).table.kernel.numpy() for job in jobs)
    unchanged = np.isclose(of_names, of_both).all(1)
    assert unchanged.tolist() == [not text for text in jobs[1].graph.descriptions]


@pytest.mark.parametrize(
    "content",
    [
        "a\tred fox\nb\tvole\n",
        "a\tred\tfox\nb\tvole\n",
        "a,red, fox\nb,vole\nc,\n",
        'a\t"red\r\nfox"\r\nb\tvole\r\n',
    ],
)
def test_descriptions_as_people_save_them(tmp_path, content):
    (tmp_path / "texts").write_bytes(content.encode())
    assert read_descriptions(tmp_path / "texts") == {"a": "red fox", "b": "vole"}


def test_descriptions_of_other_labels_are_refused(tmp_path):
    write_rows(tmp_path / "entity_descriptions.tsv", [("wd:Q1", "a river")])
    with pytest.raises(kgkeras.UserError, match="'wd:Q1' is described"):
        plan(write_graph(tmp_path, "Q{}".format), descriptions=True)


def test_descriptions_serve_where_names_are_codes(tmp_path):
    data = write_graph(tmp_path / "data", "Q{}".format, lambda i: f"About {TOPICS[i % 6]}, mostly")
    settings = {"dim": 16, "epochs": 1}
    config = kgkeras.train(data, settings=settings, descriptions=True, out=tmp_path / "run").config
    assert (config["word_coverage"], config["described_entities"]) == (None, 300)


@pytest.mark.parametrize(
    ("described", "words", "asked", "used"),
    [
        (True, None, None, 300),
        (True, None, False, 0),
        (True, "none", None, 0),
        (False, None, None, 0),
    ],
)
def test_best_uses_descriptions_where_it_can(tmp_path, described, words, asked, used):
    data = write_graph(tmp_path, "Q{}".format, (lambda i: TOPICS[i % 6]) if described else None)
    job = plan_job(data, "hyper-plus", "best", {}, words, 0, descriptions=asked)
    assert job.text.record()["described_entities"] == used


@pytest.mark.parametrize(
    ("described", "mistake", "message"),
    [
        (None, {}, "has no descriptions"),
        (str, {"words": "none"}, "through word vectors"),
        (str, {"model": "ntn"}, "set table=free"),
    ],
)
def test_descriptions_that_cannot_be_used_are_refused(tmp_path, described, mistake, message):
    with pytest.raises(kgkeras.UserError, match=message):
        plan(write_graph(tmp_path, "Q{}".format, described), descriptions=True, **mistake)
