"""Whatever a parser is given, it returns something sound or raises UserError."""

import csv
import io
from contextlib import nullcontext, suppress

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from common.datasets import load_graph
from common.descriptions import read_descriptions
from common.errors import UserError
from common.reading.delimited import parse_cells
from common.reading.options import FOUND_OUT, Format
from common.reading.triples import read_pairs, read_questions, read_triples
from common.word_vectors import look_up
from experiments.planning import plan_job
from experiments.search.plan import plan_search
from paths_tf.files import read_path_files

PIECES = ["a", "b", "head", "relation", "tail", "truth", "1", "-1", "0.5", "nan", "?", "**", "é"]
PIECES += [*'\t\t,,;| "\n\n\r\0\x1f', "a\tb\ta\n", "a,b,1\n", "a\tb,**b\ta\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
CONTENTS = TEXTS.map(str.encode) | st.binary(max_size=40)


def has_no_blank_label(path):
    graph = load_graph(path)
    return "" not in graph.entities and "" not in graph.relations


def has_paths_within_its_graph(path):
    read = read_path_files({"train": path}, FOUND_OUT)
    return not read or read[1].train.sources.max() < len(read[0].entities)


READERS = {
    "graph": has_no_blank_label,
    "paths": has_paths_within_its_graph,
    "questions": lambda path: ((read_questions(path) == "").sum(axis=1) == 1).all(),
    "names": lambda path: "" not in read_pairs(path).values(),
    "descriptions": lambda path: all(read_descriptions(path).values()),
    "word vectors": lambda path: np.isfinite(look_up(str(path), ["a", "b"])[0]).all(),
}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzed") / "train.txt"


SOUND = dict.fromkeys(READERS, "a\tb\tc\n") | {"questions": "a,b,?", "names": "a,b"}
SOUND["word vectors"] = "a 1 0.5"


@pytest.mark.parametrize("kind", READERS)
@given(content=CONTENTS, place=st.integers(0, 7), alone=st.booleans())
@example(content=b"", place=0, alone=False)
def test_a_file_alone_or_within_a_sound_one(file, kind, content, place, alone):
    sound = b"" if alone else SOUND[kind].encode()
    file.write_bytes(sound[:place] + content + sound[place:])
    with suppress(UserError) if content or alone else nullcontext():
        assert READERS[kind](file)


@given(columns=TEXTS)
def test_columns(file, columns):
    file.write_text("head,relation,tail,truth\na,b,c,1\n")
    with suppress(UserError):
        assert len(read_triples(file, Format.of({"columns": columns})).rows) in (1, 2)


@pytest.fixture(scope="module")
def job():
    return plan_job("nations", "ntn", "fast", {}, "none", 0)


@given(parts=st.lists(st.sampled_from([*"::,, ", "1", "0.5", "-2", "log", "none", "inf", "x"])))
def test_a_range(job, parts):
    with suppress(UserError):
        values = plan_search(job, (), "none", {"margin": "".join(parts)}, "random").space["margin"]
        assert min(getattr(values, "values", None) or [values.low]) > 0


CELLS = st.text('ab,;"\n é', min_size=1, max_size=5).map(str.strip).filter(bool)


@settings(max_examples=100)
@given(rows=st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=1, max_size=4), always=st.booleans())
def test_what_a_csv_writer_wrote_is_read_back(rows, always):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL if always else csv.QUOTE_MINIMAL).writerows(rows)
    assert parse_cells(text.getvalue(), "text", 3, ",").to_numpy().tolist() == [*map(list, rows)]
