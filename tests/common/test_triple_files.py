import gzip

import pandas as pd
import pytest

from common.datasets import load_graph
from common.errors import UserError
from common.triple_files import read_triples

FACTS = [["Zoë", "lives in", "Montréal"], ["007", "lives in", "nan"], ["#1", "likes", "NULL"]]


def lines(separator="\t", rows=FACTS, end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def read(tmp_path, content, name="facts.txt"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_triples(path)


SAVED_AS = {
    "plain": lines(),
    "crlf": lines(end="\r\n"),
    "carriage returns": lines(end="\r"),
    "byte-order mark": lines().encode("utf-8-sig"),
    "utf-16": lines().encode("utf-16"),
    "windows-1252": lines().encode("cp1252"),
    "decomposed accents": lines().replace("ë", "e\u0308"),
    "commas": lines(","),
    "commas and spaces": lines(", "),
    "semicolons": lines(";"),
    "pipes": lines("|"),
    "quoted": lines(",", [[f'"{cell}"' for cell in row] for row in FACTS]),
    "quoted between tabs": lines("\t", [[f'"{cell}"' for cell in row] for row in FACTS]),
    "empty rows": "\n" + lines(end="\n\t\t\n"),
    "empty columns": lines(rows=[["", *row, ""] for row in FACTS]),
    "title": "Our facts\n\n" + lines(),
    "header": "Subject\tPREDICATE\tobject\n" + lines(),
    "title and header": "Our facts,,\nhead,relation,tail\n" + lines(","),
    "repeated header": "h\tr\tt\n" + lines(rows=[FACTS[0], ["h", "r", "t"], *FACTS[1:]]),
    "other order": "object;source;subject;relation\n"
    + lines(";", [[t, "web", h, r] for h, r, t in FACTS]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_ordinary_files_read_alike(tmp_path, form):
    assert read(tmp_path, SAVED_AS[form]).to_numpy().tolist() == [[*row, True] for row in FACTS]


def test_compressed_file_and_data_frame(tmp_path):
    expected = [[*row, True] for row in FACTS]
    packed = read(tmp_path, gzip.compress(lines().encode()), "facts.tsv.gz")
    assert packed.to_numpy().tolist() == expected
    assert read_triples(pd.DataFrame(FACTS)).to_numpy().tolist() == expected


def test_between_tabs_commas_and_lone_quotes_are_text(tmp_path):
    rows = [['"Weird Al', "born in", "Downey, California, US"], ['12" single', "is", "a, b, c"]]
    assert read(tmp_path, lines(rows=rows)).iloc[:, :3].to_numpy().tolist() == rows


def test_a_fourth_column_marks_truth(tmp_path):
    rows = read(tmp_path, "a r b 1.0E+00\na r c -1\na r d FALSE\n")
    assert rows["truth"].tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("head\trelation\ttail\n", "no triples"),
        ("a\tr\tb\n\nc\tr\nd\tr\te\n", "line 3: expected a head"),
        ("a,r,b\nParis, Texas,r,b\nc,r,d\n", "line 2: more cells"),
        ("a\tr\tb\t1\nc\tr\td\tmaybe\n", "line 2: expected true"),
        ("h,r,t,label\na,r,b,right\nc,r,d,wrong\n", "line 2: expected true"),
        ("h,r,t,correct\na,r,b,1\nc,r,d,0\n", "does the column 'correct' mark triples"),
        ("a," * 300 + "\n", "over 256 columns"),
        ("1\ta\tr\tb\n2\tc\tr\td\n", "has 4 columns"),
        ('a,r,b\n"c,r,d\ne,r,f\n', "line 2: a quoted field"),
        (bytes(range(256)) * 3 + b"\x81", "not a text file"),
    ],
)
def test_a_broken_file_is_refused_by_its_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


def test_an_unknown_header_never_becomes_a_fact(tmp_path):
    path = tmp_path / "facts.csv"
    path.write_text("drug,effect,disease\n" + "".join(f"d{i},treats,x{i}\n" for i in range(9)))
    with pytest.raises(UserError, match=r"line 1: .* a header or a fact"):
        load_graph(path)


def test_another_column_order_is_not_misread(tmp_path):
    path = tmp_path / "facts.csv"
    path.write_text("".join(f"e{i},e{i + 1},next\n" for i in range(9)))
    with pytest.raises(UserError, match="second column seems to hold entities"):
        load_graph(path)
