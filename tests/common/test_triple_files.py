import gzip
import lzma

import pandas as pd
import pytest

from common.datasets import load_graph
from common.errors import UserError
from common.reading.options import DataOptions, Format
from common.reading.triples import read_triples

FACTS = [["Zoë", "lives in", "Montréal"], ["007", "lives in", "nan"], ["#1", "likes", "NULL"]]


def lines(separator="\t", rows=FACTS, end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def read(tmp_path, content, name="facts.txt", **layout):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_triples(path, Format(**layout)).rows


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
    "title of three cells": "Facts,2026,draft\nhead,relation,tail\n" + lines(","),
    "header repeated in other words": "head,relation,tail\n"
    + lines(",", [FACTS[0], ["\ufeffSubject", "Predicate", "Object"], *FACTS[1:]]),
    "header after facts": lines(rows=[FACTS[0], ["h", "r", "t"], *FACTS[1:]]),
    "markdown": "|head|relation|tail|\n|---|:---|---|\n"
    + lines("|", [["", *row, ""] for row in FACTS]),
    "edge list": "Source,Target,Type,Notes,Label\n"
    + lines(",", [[h, t, r, "new", f"{h} to {t}"] for h, r, t in FACTS]),
    "other order": "object;source;subject;relation\n"
    + lines(";", [[t, "web", h, r] for h, r, t in FACTS]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_ordinary_files_read_alike(tmp_path, form):
    assert read(tmp_path, SAVED_AS[form]).to_numpy().tolist() == [[*row, True] for row in FACTS]


def test_compressed_file_and_data_frame(tmp_path):
    expected = [[*row, True] for row in FACTS]
    for suffix, module in (("gz", gzip), ("xz", lzma)):
        packed = read(tmp_path, module.compress(lines().encode()), f"facts.tsv.{suffix}")
        assert packed.to_numpy().tolist() == expected
    indexed = pd.DataFrame(FACTS, columns=["h", "r", "t"]).set_index("h")
    for frame in (pd.DataFrame(FACTS), pd.DataFrame([["h", "r", "t"], *FACTS]), indexed):
        assert read_triples(frame).rows.to_numpy().tolist() == expected
    with pytest.raises(UserError, match="not a list"):
        load_graph(FACTS)


def test_a_fact_may_consist_of_headings(tmp_path):
    assert len(read(tmp_path, "a,link,b\nstart,link,end\nc,link,d\n")) == 3
    assert len(read(tmp_path, "h,r,t\na,link,b\nstart,link,end\n")) == 2


def test_between_tabs_commas_and_lone_quotes_are_text(tmp_path):
    rows = [['"Weird Al', "born in", "Downey, California, US"], ['12" single', "is", "a, b, c"]]
    assert read(tmp_path, lines(rows=rows)).iloc[:, :3].to_numpy().tolist() == rows


@pytest.mark.parametrize("label", ["Paris, Texas", 'the "A", team', "two\nlines", '"'])
def test_quoted_cells(tmp_path, label):
    frame = pd.DataFrame([[label, "r", "Zoë"], ["a", "r", label]], columns=["h", "r", "t"])
    rows = read(tmp_path, frame.to_csv(index=False))
    assert rows.iloc[:, :3].to_numpy().tolist() == frame.to_numpy().tolist()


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
        ("h,r,t,correct\na,r,b,1\nc,r,d,0\ne,r,f,\n", "does the column 'correct' mark triples"),
        ("person,relation,firm,start,end\na,r,b,1990,1995\n", "--columns 'person,relation,firm'"),
        ("subject,action,object,type\na,r,b,new\n", "--columns 'subject,action,object'"),
        ("h,r,t\na,likes,b\nhead,tail,relation\nc,d,likes\n", "line 3: a second header"),
        ("a," * 300 + "\n", "over 256 columns"),
        ("1\ta\tr\tb\n2\tc\tr\td\n", "has 4 columns"),
        ('a,r,b\n"c,r,d\ne,r,f\n', "line 2: a quoted field"),
        (bytes(range(256)) * 3 + b"\x81", "not a text file"),
    ],
)
def test_a_broken_file_is_refused_by_its_cause(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("first", "line", "message"),
    [
        ("drug,effect,disease", "d{0},treats,x{0}", r"line 1: .* a header or a fact"),
        ("Name,Relationship,Name", "d{0},treats,x{0}", r"line 1: .* a header or a fact"),
        ("d1,edge,value", "d{0},treats,x{0}", r"line 1: .* a header or a fact"),
        ("", "e{0},e{1},next", "second column seems to hold entities"),
        ("", "d{0} x{0} treats", "second column seems to hold entities"),
        ("", "Ann {0},Bob {1}", "line 2: expected a head"),
        ("", "(e{0}, next, e{1})", "Remove the brackets"),
        ("head,relation,tail", "{0},next,{1}.0", "tail 1.0 and the head 1 would be two"),
        ('a,r,"Heroes\nb,r,12"', "e{0},r,e{1}", "line 1: a quote is not closed"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, first, line, message):
    path = tmp_path / "facts.csv"
    path.write_text("\n".join([first, *(line.format(i, i + 1) for i in range(9))]))
    with pytest.raises(UserError, match=message):
        load_graph(path)


def test_a_data_frames_column_names_and_float_ids_do_no_harm():
    frame = pd.DataFrame({"1": [1, 2], "link": ["r", "r"], "2": [2.0, 3.0]})
    rows = read_triples(frame, whole_graph=True).rows
    assert rows.to_numpy().tolist() == [["1", "r", "2", True], ["2", "r", "3", True]]


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        (
            "who;what;how\n" + lines(";", [[h, t, r] for h, r, t in FACTS]),
            {"columns": "Who,how,what"},
        ),
        (lines(",", [["9", t, r, h] for h, r, t in FACTS]), {"columns": "4,3,2"}),
        (lines(",", [[h, t, r] for h, r, t in FACTS]), {"columns": "head,tail,relation"}),
        (
            "id,tail,relation,head\n" + lines(",", [["9", t, r, h] for h, r, t in FACTS]),
            {"columns": "head,relation,tail"},
        ),
        (
            "head,tail,relation\n" + lines(",", [[h, t, r] for h, r, t in FACTS]),
            {"columns": "head,tail,relation"},
        ),
        ("who,how,what\n" + lines(","), {"header": True}),
        (lines("~"), {"separator": "~"}),
        (lines().encode("mac_roman"), {"encoding": "MacRoman"}),
    ],
)
def test_options_settle_a_doubt(tmp_path, content, layout):
    assert read(tmp_path, content, **layout).iloc[:, :3].to_numpy().tolist() == FACTS


def test_noheader_keeps_a_fact_that_looks_like_a_header(tmp_path):
    assert len(read(tmp_path, "head,relation,tail\n" + lines(","), header=False)) == 4


def test_parquet_and_workbooks(tmp_path):
    rows = [*FACTS, ["7", "likes", "1e5"]]
    frame = pd.DataFrame(rows, columns=["Subject", "Predicate", "Object"])
    frame.to_parquet(tmp_path / "facts.parquet")
    frame = frame.astype(object).replace({"7": 7})
    with pd.ExcelWriter(tmp_path / "facts.xlsx") as book:
        frame.to_excel(book, sheet_name="Facts", startrow=2, startcol=1, index=False)
        frame[:1].to_excel(book, sheet_name="Notes")
        book.sheets["Facts"].merge_range("C4:C5", "lives in")
    with pytest.raises(UserError, match="--sheet: Facts, Notes"):
        read_triples(tmp_path / "facts.xlsx")
    for name in ("facts.parquet", "facts.xlsx"):
        found = read_triples(tmp_path / name, Format(sheet="facts")).rows
        assert found.iloc[:, :3].to_numpy().tolist() == rows


def test_rdf_keeps_addresses_whole_and_takes_names_from_labels(tmp_path, capsys):
    (path := tmp_path / "facts.ttl").write_text(
        "@prefix x: <http://example.org/> .\n"
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        'x:a x:knows x:b ; x:age 7 ; rdfs:label "Adele"@fr, "Ada"@en .'
    )
    graph = load_graph(path, options=DataOptions())
    assert graph.entities.tolist() == ["http://example.org/a", "http://example.org/b"]
    assert graph.names[0] == "Ada"
    assert "left out 3 literals" in capsys.readouterr().err
    path.write_text("<a> <r> <b> .\n<a> <r> .")
    with pytest.raises(UserError, match="line 2"):
        load_graph(path)
