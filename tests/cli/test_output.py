import csv
import io
import json
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from bayesrank.cli import output
from bayesrank.cli.layout import TextColumn, lay_out

NAMES = ["NA", "None", "007", "7", "Räikkönen", "=1+1", "<b>", "[red]x[/]", "-3", "@a", ":cat:"]
CONTROLLED = ["a\x1b[2Jb", "c\x9b1md", "e\u202ef", "g\nh"]


@pytest.fixture
def oddly_named(cli):
    names = NAMES + CONTROLLED
    rows = [(1, name, k) for k, name in enumerate(names, 1)]
    rows += [(2, name, k) for k, name in enumerate(reversed(names), 1)]
    pd.DataFrame(rows, columns=["contest", "item", "rank"]).to_csv("odd.csv", index=False)
    return lambda words: cli(f"fit odd.csv --method mle {words}")


def has_controls(text):
    kinds = {unicodedata.category(character) for character in text.replace("\n", "")}
    return bool(kinds & {"Cc", "Cf"})


@pytest.mark.parametrize("words", ["--top 99", "--table strengths"])
def test_a_table_shows_names_as_typed_and_controls_spelled_out(oddly_named, words):
    _, out, err = oddly_named(words)
    assert {*NAMES, r"a\x1b[2Jb", r"e\u202ef", r"g\nh"} <= set(out.split())
    assert not has_controls(out + err)


def test_json_is_exact(oddly_named):
    outcome = oddly_named("--format json")
    assert {row["item"] for row in outcome.json()} == {*NAMES, *CONTROLLED}
    assert not has_controls(outcome.out)


def test_csv_neutralises_formulas_and_nothing_else(oddly_named):
    out = oddly_named("--format csv").out
    rows = list(csv.DictReader(io.StringIO(out)))
    assert set(NAMES) - {row["item"] for row in rows} == {"=1+1", "@a"}
    assert {"'=1+1", "'@a"} <= {row["item"] for row in rows}
    assert all(float(row["lower"]) < 0 for row in rows)
    assert not has_controls(out)


def test_an_error_shows_no_controls(cli):
    Path("r.csv").write_text("contest,item,rank\n1,a,1\n1,b,2\n")
    for arguments in (["--formula", "\x1b[2J"], ["--\x1b[2J"], ["\x1b[2J"], ["--top", "\x1b[2J"]):
        assert not has_controls(cli("fit r.csv", *arguments).refusal())


@given(st.lists(st.tuples(st.text(min_size=1), st.floats()), min_size=1))
def test_any_table_is_valid_json_and_safe_csv(rows):
    frame = pd.DataFrame(rows, columns=["=name", "value"]).set_index("=name")
    as_json, as_csv = io.StringIO(), io.StringIO()
    output.write_json(output.records(frame), as_json)
    output.write_csv(frame, as_csv)
    records = json.loads(as_json.getvalue(), parse_constant=pytest.fail)
    assert [record["=name"] for record in records] == [name for name, _ in rows]
    header, *cells = csv.reader(io.StringIO(as_csv.getvalue()))
    assert (header, len(cells)) == (["'=name", "value"], len(rows))
    for (name, value), (_, number) in zip(cells, rows, strict=True):
        assert not name.lstrip().startswith(("=", "@"))
        assert value == "" if number != number else float(value) == number


@given(
    st.lists(st.text("ab 語é", max_size=120), min_size=1, max_size=4),
    st.integers(1, 14),
    st.integers(40, 120),
)
def test_a_layout_fits_and_loses_nothing(labels, n_columns, width):
    numbers = [[f"-{7**k}.{row}25" for row in range(len(labels))] for k in range(n_columns)]
    columns = [TextColumn.of("x", labels, True), *(TextColumn.of("p_q", c, False) for c in numbers)]
    lines = list(lay_out(columns, 1, width))
    assert max(map(cell_len, lines)) <= width
    words = " ".join(lines).split()
    assert all(words.count(number) == 1 for column in numbers for number in column)
    n_blocks = sum(line.startswith("─") for line in lines)
    letters = [character for character in "".join(lines) if character in "ab語é"]
    assert "".join(letters) == "".join(labels).replace(" ", "") * n_blocks


def test_tiny_and_huge_effects_keep_their_digits(capsys):
    terms = pd.Index(["gram", "nano", "tonne"], name="term")
    sizes = {"estimate": [0.000123, 1.23e-9, 1.23e9], "sd": [0.00002, 2e-10, 2e8]}
    output.whole_table(pd.DataFrame(sizes, terms), "table")
    assert {"0.000123", "1.23e-09", "1.23e+09"} <= set(capsys.readouterr().out.split())
