import gzip
import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from common import datasets, word_vectors
from common.datasets import Benchmark, load_graph
from common.downloads import SHIPPED, Download
from common.errors import UserError
from tests.support import team_facts, write_rows


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("wordnet", (38588, 38194, 11, 112581, 5218, 21088)),
        ("wn18rr", (40943, 40559, 11, 86835, 3034, 3134)),
        ("umls", (135, 135, 46, 5216, 652, 661)),
        ("kinship", (104, 104, 25, 8544, 1068, 1074)),
        ("nations", (14, 14, 55, 1592, 199, 201)),
    ],
)
def test_shipped_sets_are_the_published_ones(name, sizes):
    graph = load_graph(name)
    parts = (graph.relations, graph.train, graph.valid, graph.test)
    assert (len(graph.entities), graph.trained_entities, *map(len, parts)) == sizes
    assert graph.benchmark == name
    assert (graph.names is not None) == (name == "wn18rr")


def test_shipped_data_is_small_and_leaves_out_the_restricted_set():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 12e6
    assert not (SHIPPED / "fb15k-237").exists()


def test_folder_with_names_and_other_file_names(tmp_path):
    write_rows(tmp_path / "Train.TSV", [("a", "r", "b"), ("b", "r", "c")])
    write_rows(tmp_path / "dev.txt", [("a", "r", "c")])
    write_rows(tmp_path / "entity_names.tsv", [("a", "Denton, Texas")])
    graph = load_graph(tmp_path)
    assert (len(graph.train), len(graph.valid), len(graph.test)) == (2, 1, 0)
    assert graph.names.tolist() == ["Denton, Texas", "b", "c"]


LAYOUTS = {
    "libkge": {
        "entity_ids.del": "0\t7\n1\tb\n",
        "relation_ids.del": "0\tr\n",
        "train.del": "0\t0\t1\n",
        "train_sample.del": "0\t0\t1\n",
        "valid.del": "1\t0\t0\n",
    },
    "openke": {
        "entity2id.txt": "2\n7\t0\nb\t1\n",
        "relation2id.txt": "1\nr\t0\n",
        "train2id.txt": "1\n0 1 0\n",
        "valid2id.txt": "1\n1 0 0\n",
    },
    "pykeen": {
        f"{split}/{name}.tsv.gz": content
        for split, row in (("training", "0\t0\t1"), ("validation", "1\t0\t0"))
        for name, content in (
            ("entity_to_id", "id\tlabel\n0\t7\n1\tb\n"),
            ("relation_to_id", "id\tlabel\n0\tr\n"),
            ("numeric_triples", f"head\trelation\ttail\n{row}\n"),
        )
    },
    "prefixed": {"wordnet-mlj12-train.txt": "7\tr\tb\n", "wordnet-mlj12-valid.txt": "b\tr\t7\n"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_libraries_folders(tmp_path, layout):
    for name, text in LAYOUTS[layout].items():
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    graph = load_graph(tmp_path)
    assert graph.labelled(graph.rows.facts).to_numpy().tolist() == [
        ["7", "r", "b"],
        ["b", "r", "7"],
    ]


def test_without_a_validation_file_one_is_held_out_of_train(tmp_path):
    write_rows(tmp_path / "train.txt", team_facts())
    write_rows(tmp_path / "test.txt", [("p0", "knows", "p30")])
    graph = load_graph(tmp_path)
    assert (len(graph.train), len(graph.valid), len(graph.test)) == (270, 30, 1)


def test_a_held_out_file_in_another_order_is_refused(tmp_path):
    write_rows(tmp_path / "train.txt", [("head", "tail", "relation"), ("a", "b", "r")])
    write_rows(tmp_path / "valid.txt", [("b", "a", "r")])
    with pytest.raises(UserError, match=r"valid\.txt: most of its relations"):
        load_graph(tmp_path)


def test_published_files_are_recognised_wherever_they_lie():
    assert load_graph(SHIPPED / "nations").benchmark == "nations"


def test_own_data_folder_comes_first_and_changed_files_are_no_benchmark(tmp_path, monkeypatch):
    for split in ("train", "valid", "test"):
        write_rows(tmp_path / "umls" / f"{split}.txt", [("a", "r", "b")])
    monkeypatch.setenv("KGKERAS_DATA", str(tmp_path))
    graph = load_graph("umls")
    assert (len(graph.train), graph.benchmark) == (1, None)


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serves tmp_path on loopback, and gives the `Download` of a file in it."""
    monkeypatch.setenv("KGKERAS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield lambda path: Download(
        url=f"http://127.0.0.1:{server.server_port}/{path.name}",
        sha256=hashlib.sha256(path.read_bytes()).hexdigest(),
    )
    server.shutdown()
    server.server_close()


@pytest.fixture
def remote(tmp_path, publish, monkeypatch):
    splits = {
        split: publish(write_rows(tmp_path / f"{split}.txt", [("a", "r", split)]))
        for split in ("train", "valid", "test")
    }
    names = publish(write_rows(tmp_path / "names.txt", [("a", "Ada")]))
    benchmark = Benchmark(splits=splits, names=names, notice="Research use only.")
    monkeypatch.setitem(datasets.BENCHMARKS, "remote", benchmark)
    return tmp_path


def test_a_download_is_checked_cached_and_announced(remote, capsys):
    graph = load_graph("remote")
    assert (graph.benchmark, graph.names[0]) == ("remote", "Ada")
    assert "Research use only." in capsys.readouterr().err
    (remote / "train.txt").unlink()
    assert load_graph("remote").checksum() == graph.checksum()


@pytest.mark.parametrize(
    ("layout", "content"),
    [
        ("name, gloss", "a\tAda, a writer, born 1815\ntrain\tTrain\n"),
        (
            "wikidata",
            '{"a": {"description": "a writer, born 1815"}, "train": {"description": null}}',
        ),
    ],
)
def test_descriptions_are_downloaded_in_their_published_layout(remote, publish, layout, content):
    (remote / "texts").write_text(content)
    source = datasets.Descriptions(**dict(publish(remote / "texts")), layout=layout)
    benchmark = datasets.BENCHMARKS["remote"].model_copy(update={"descriptions": source})
    datasets.BENCHMARKS["remote"] = benchmark
    texts = datasets.find_descriptions("remote", "remote")
    assert (texts["a"].strip(), texts["train"]) == ("a writer, born 1815", "")


def test_a_changed_or_missing_download_is_refused(remote):
    write_rows(remote / "train.txt", [("x", "y", "z")])
    with pytest.raises(UserError, match="checksum is wrong"):
        load_graph("remote")
    assert not any((remote / "cache").iterdir())
    (remote / "train.txt").unlink()
    with pytest.raises(UserError, match=r"KGKERAS_DATA .* remote/train\.txt"):
        load_graph("remote")


def test_a_glove_release_is_unpacked_by_name(tmp_path, publish, monkeypatch):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.6B.50d.txt", "cat 1 2\n")
        archive.writestr("glove.6B.100d.txt", "cat 3 4\n")
    for name, expected in (("glove.6B.50d", [[1, 2]]), ("glove.6B.100d", [[3, 4]])):
        monkeypatch.setitem(word_vectors.RELEASES, name, publish(tmp_path / "glove.zip"))
        assert word_vectors.look_up(name, ["cat"])[0].tolist() == expected
