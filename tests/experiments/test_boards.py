import numpy as np
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import kgkeras
from tests.support import team_facts

ODD = 'a "b"\tc d'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    facts = pd.DataFrame([*team_facts(), (ODD, "in", "city0")])
    settings = {"dim": 12, "epochs": 4, "validate_every": 2}
    return kgkeras.train(
        facts, settings=settings, histograms=True, out=tmp_path_factory.mktemp("r")
    )


@pytest.mark.parametrize(
    ("folder", "tag", "column"),
    [
        ("train", "loss", "loss"),
        ("train", "learning_rate", "scheduled_rate"),
        ("train", "examples_per_second", "examples_per_second"),
        ("train", "mrr", "train_mrr"),
        ("validation", "mrr", "val_mrr"),
    ],
)
def test_the_scalars_are_the_history(run, folder, tag, column):
    events = EventAccumulator(str(run.path / "tensorboard" / folder)).Reload().Scalars(tag)
    expected = pd.read_csv(run.path / "history.csv", index_col="epoch")[column].dropna()
    assert {event.step: event.value for event in events} == pytest.approx(expected.to_dict())


def test_each_weight_has_its_own_histogram(run):
    events = EventAccumulator(str(run.path / "tensorboard" / "train")).Reload()
    tags = events.PluginTagToContent("histograms")
    assert [len(events.Tensors(tag)) for tag in tags] == [4] * len(run.model.trainable_weights)


def test_the_projectors_labels_belong_to_its_vectors(run):
    folder = run.path / "tensorboard" / "train"
    header, *rows = (line.split("\t") for line in (folder / "labels.tsv").read_text().splitlines())
    labels = pd.DataFrame(rows, columns=header).set_index("name")
    assert labels.loc["team0", "mostly"] == "tail of member_of"
    ids = run.graph.entities.get_indexer(labels.rename({'a "b" c d': ODD}).index)
    assert sorted(ids) == list(range(len(run.graph.entities)))
    expected = run.model.table.kernel.numpy()[ids, :12]
    np.testing.assert_allclose(np.loadtxt(folder / "vectors.tsv"), expected, atol=1e-4)
