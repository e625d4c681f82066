import gzip

import numpy as np
import pytest

from common.errors import UserError
from common.name_vectors import NameVectors, TextVectors
from common.word_vectors import look_up
from common.words import MOST_WORDS, split_words, word_bags
from tests.support import graph_of


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("__bird_genus_1", ["bird", "genus"]),
        ("__2", []),
        ("thomas_lee_1690", ["thomas", "lee", "1690"]),
        ("Denton, Texas", ["denton", "texas"]),
        ("/film/film/genre", ["film", "film", "genre"]),
        ("<http://example.org/city#New_York>", ["new", "york"]),
    ],
)
def test_split_words(name, words):
    assert split_words(name) == words


def test_senses_share_words_and_wordless_names_share_nothing():
    _, bags = word_bags(["__bank_1", "__bank_2", "__2", "__3", "river_bank"])
    assert bags.tolist() == [[0, -1], [0, -1], [1, -1], [2, -1], [3, 0]]


def test_other_names_with_the_same_words_can_be_kept_apart():
    names = ["http://x.org/film/8", "http://x.org/person/8", "a_b", "B A", "__a_1", "__a_2"]
    words, bags = word_bags(names, distinct=True)
    assert [len({frozenset(bag) for bag in bags[i : i + 2]}) for i in (0, 2, 4)] == [2, 2, 1]
    assert sum(word.startswith(" ") for word in words) == 2


def test_long_names_stay_distinct_in_a_bounded_width():
    _, bags = word_bags(["very " * 50 + "long", "very " * 50 + "tall"])
    assert bags.shape == (2, MOST_WORDS)
    assert bags[0].tolist() != bags[1].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "cat 1 2\nnan 3 4\n",
        "2 2\ncat 1.0 2.0 \nnan 3.0 4.0 \n",
        "*UNKNOWN* 0 0\r\nCat 9 9\r\ncat 1 2\r\nNaN 3 4\r\nNAN 8 8\r\n",
        '" 5 5\ncat and dog 7 7\n\ncat\t1\t2\nnan 3 4',
    ],
    ids=["glove", "word2vec", "turian", "phrases"],
)
def test_text_formats(tmp_path, text):
    path = tmp_path / "vectors.txt.gz"
    path.write_bytes(gzip.compress(text.encode()))
    vectors, known = look_up(str(path), ["cat", "nan", "dog", "cat-nan"])
    assert vectors.tolist() == [[1, 2], [3, 4], [0, 0], [2, 3]]
    assert known.tolist() == [True, True, False, True]


@pytest.mark.parametrize("text", ["dog 1 2\ncat 1\n", "dog 1 2\ncat 1 x\n", "\na is b\n"])
def test_a_broken_vector_is_named_by_its_line(tmp_path, text):
    (tmp_path / "vectors.txt").write_text(text)
    with pytest.raises(UserError, match="line 2"):
        look_up(str(tmp_path / "vectors.txt"), ["cat"])


def test_builtin_vectors_are_gloves():
    vectors, _ = look_up("builtin", ["the"])
    np.testing.assert_allclose(vectors[0, :3], [-0.038194, -0.24487, 0.72812], atol=0.012)


def test_names_take_the_mean_of_their_known_words(tmp_path):
    (tmp_path / "vectors.txt").write_text("red 2 0\nfox 0 4\nhunts 1 1\nreverse 3 5\n")
    graph = graph_of([("red_fox", "hunts", "red_vole"), ("red_vole", "eats", "zz")])
    names = NameVectors(graph, str(tmp_path / "vectors.txt"))
    assert names.entities().vectors.tolist() == [[1, 2], [2, 0], [0, 0]]
    assert names.relations().vectors.tolist() == [[0, 0], [1, 1], [3, 5], [2, 3]]
    assert names.coverage() == {
        "entities": {"all": 1, "some": 1, "none": 1},
        "relations": {"all": 1, "some": 0, "none": 1},
    }


def test_start_is_centred_on_training_rows_scaled_and_padded():
    vectors = np.array([[1.0, 0], [3, 0], [0, 0], [2, 7]])
    text = TextVectors(vectors, np.array([True, True, False, True]), trained=3)
    start = text.start(np.full((4, 3), 0.5), length=5, seed=0)
    np.testing.assert_allclose(start - 0.5, [[-5, 0, 0], [5, 0, 0], [0, 0, 0], [0, 5, 0]])
    plain = text.start(np.full((4, 3), 0.5), length=None, seed=0)
    np.testing.assert_array_equal(plain[[0, 1, 3]], [[1, 0, 0], [3, 0, 0], [2, 7, 0]])
    assert plain[2].all()


def test_long_vectors_keep_their_main_directions():
    random = np.random.default_rng(0)
    vectors = random.normal(size=(20, 2)) @ random.normal(size=(2, 6))
    start = TextVectors(vectors, np.ones(20, bool), 20).start(np.zeros((20, 2)), None, 0)
    np.testing.assert_allclose(start @ start.T, vectors @ vectors.T, atol=1e-9)
