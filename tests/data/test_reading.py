"""Files as people save them."""

import csv
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.data.reading import read_frame
from bayesrank.errors import DataError
from bayesrank.terms.design import build_design

pytestmark = pytest.mark.filterwarnings("error")

ORDERS = [
    ["Zoë", "Ann Lee", "Bo"],
    ["Bo", "Zoë", "Ann Lee"],
    ["Zoë", "Bo", "Ann Lee"],
    ["Ann Lee", "Zoë", "Bo"],
]
ITEMS = ["Ann Lee", "Bo", "Zoë"]
TABLES = {
    "long": [["Race", "Driver", "Place"]]
    + [[f"R{k}", item, order.index(item) + 1] for k, order in enumerate(ORDERS) for item in ITEMS],
    "ranks": [["Judge", *ITEMS]]
    + [[f"J{k}", *(order.index(item) + 1 for item in ITEMS)] for k, order in enumerate(ORDERS)],
    "sheet": [["Driver", "R0", "R1", "R2", "R3"]]
    + [[item, *(order.index(item) + 1 for order in ORDERS)] for item in ITEMS],
    "orderings": [["Voter", "1st choice", "2nd choice", "3rd choice"]]
    + [[f"V{k}", *order] for k, order in enumerate(ORDERS)],
    "pairs": [["Player 1", "Player 2", "Winner"]] + [[*sorted(o[:2]), o[0]] for o in ORDERS],
}
HABITS = {
    "plain": lambda rows: rows,
    "title": lambda rows: [["Season 2024, final"], [], *rows],
    "details": lambda rows: [["Exported by", "Ann"], ["On", "Monday"], [], *rows],
    "empty rows": lambda rows: [*rows[:2], [], *rows[2:], [""] * len(rows[0])],
    "offset": lambda rows: [[], *(["", *row, ""] for row in rows)],
    "header case": lambda rows: [[f" {rows[0][0].upper()} ", *rows[0][1:]], *rows[1:]],
    "joined": lambda rows: [*rows[:3], rows[0], *rows[3:]],
    "remarks": lambda rows: [[*rows[0], "Remarks"], *([*row, "a, b; c"] for row in rows[1:])],
}
LONG = "race,driver,place,x\n1,a,1,{}\n1,b,2,{}\n"


def expected(layout):
    return br.Rankings.from_orderings([o[:2] if layout == "pairs" else o for o in ORDERS])


def as_text(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return br.read(tmp_path / name, **options)

    return write_and_read


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("layout", TABLES)
def test_each_layout_is_recognised(layout, habit, read, tmp_path):
    rows = HABITS[habit](TABLES[layout])
    for data in read(as_text(rows)), br.read(workbook(tmp_path / "data.xlsx", results=rows)):
        assert data.fingerprint == expected(layout).fingerprint
        assert f"The layout is {layout}" in str(data.summary())
        assert data.has_referees == (layout in ("ranks", "orderings"))


@pytest.mark.parametrize("layout", TABLES)
def test_parquet(layout, tmp_path):
    names, *rows = TABLES[layout]
    pd.DataFrame(rows, columns=names).set_index(names[0]).to_parquet(tmp_path / "data.parquet")
    assert br.read(tmp_path / "data.parquet").fingerprint == expected(layout).fingerprint


@pytest.mark.parametrize(
    ("separator", "line_end", "encoding"),
    [
        (";", "\r\n", "utf-8-sig"),
        ("\t", "\r\n", "utf-16"),
        ("|", "\r", "utf-8"),
        (",", "\n", "utf-16-le"),
    ],
)
def test_dialects(separator, line_end, encoding, read):
    text = as_text(TABLES["long"], delimiter=separator, lineterminator=line_end)
    assert read(text.encode(encoding)).fingerprint == expected("long").fingerprint
    hinted = f"sep={separator}{line_end}{text}".encode(encoding)
    assert read(hinted).fingerprint == expected("long").fingerprint


@pytest.mark.parametrize(
    "name",
    ["Räikkönen", "Pérez", "Søren", "Muñoz", "João", "Þór", "O’Brien", "Šimon", "Groß", "Œuvre"],
)
def test_short_windows_files_keep_their_names(name, read):
    with pytest.warns(br.BayesRankWarning, match=f"{name}.*encoding="):
        data = read(f"race,driver,place\n1,{name},1\n1,Z,2\n".encode("cp1252"))
    assert data.items[data.item[0]] == name


def test_other_encodings_are_named(read):
    raw = "race,driver,place\n1,Wałęsa,1\n1,Z,2\n".encode("cp1250")
    with pytest.warns(br.BayesRankWarning, match="encoding="):
        read(raw)
    assert "Wałęsa" in read(raw, encoding="cp1250").items
    with pytest.raises(DataError, match="Line 2 is not utf-8"):
        read(raw, encoding="utf-8")


def test_labels_stay_as_typed(read):
    names = ["NA", "None", "007", "7", "Räikkönen", "=1+1", "<b>"]
    data = read(
        as_text([["contest", "item", "rank"], *([1, n, k] for k, n in enumerate(names, 1))])
    )
    assert list(data.column("item")) == names


def test_invisible_differences_are_merged_with_a_warning(read):
    with pytest.warns(br.BayesRankWarning, match="read as one"):
        data = read("race,driver,place\n1,Zoë,1\n1,Bo,2\n2,Zoe\u0308,2\n2,Bo ,1\n")
    assert list(data.items) == ["Bo", "Zoë"]


cell = st.text("ab,;\" \n'", max_size=5).map(lambda text: f"x{text}x")


@given(st.lists(cell, min_size=1, max_size=4), st.sampled_from(",;\t"), st.sampled_from([2, 300]))
def test_any_quoted_text_survives_in_short_and_long_files(tmp_path_factory, notes, separator, n):
    notes = ["x"] * n + notes + ["x"] * (len(notes) % 2)
    rows = [[k // 2, k % 2, k % 2 + 1, note] for k, note in enumerate(notes)]
    path = tmp_path_factory.mktemp("quoted") / "data.csv"
    path.write_bytes(
        as_text([["race", "item", "rank", "note"], *rows], delimiter=separator).encode()
    )
    data = br.read(path)
    assert list(data.column("note")) == notes
    assert list(data.row) == list(range(2, len(rows) + 2))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (('"1,5"', "2"), [1.5, 2]),
        (('"1,234.5"', '"1,234"'), [1234.5, 1234]),
        (('"1.234,5"', "−2"), [1234.5, -2]),
        (("1.234", "2.345"), [1.234, 2.345]),
        (("$3", "12%"), [3, 0.12]),
        (("007", "7"), ["007", "7"]),
        (("1", "fast"), ["1", "fast"]),
        (("TRUE", "false"), [True, False]),
    ],
)
def test_covariates_are_typed(cells, values, read):
    assert list(read(LONG.format(*cells)).column("X")) == values


def test_covariates_are_typed_without_absent_rows(read):
    data = read(LONG.format("1.5", "NA") + "1,c,3,\n1,d,DNS,pit lane\n")
    assert data.column("x").dtype == float
    assert list(data.row[data.column("x").isna()]) == [3, 4]


def test_an_ambiguous_number_needs_the_decimal_sign(read):
    text = LONG.format('"1,234"', "2")
    with pytest.raises(DataError, match=r"'x' holds '1,234'.*decimal="):
        build_design(read(text), "x")
    assert read(text).column("x")[0] == "1,234"  # unused, it is no obstacle
    assert read(text, decimal=",").column("x")[0] == 1.234
    assert read(text, decimal=".").column("x")[0] == 1234
    assert read("race;driver;place;x\n1;a;1;1,234\n1;b;2;2\n").column("x")[0] == 1.234


MANY = "race,driver,place\n" + "".join(f"{k},a,1\n{k},b,2\n" for k in range(200))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        (",,\n,,\n", {}, "is empty"),
        ("race,driver,place\n", {}, "no rows below the header"),
        ("race driver place\n1 a 1\n", {}, "separator="),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), {}, "not text"),
        ("race,driver,place\n1,a,1\n1,b", {}, "Row 3 has fewer cells"),
        (MANY + "9,c", {}, "Row 402 has fewer cells"),
        (MANY + "9,Lee, Ann,3\n", {}, "Row 402 has more cells"),
        (MANY + '9,c,"3', {}, "Row 402 has a quotation mark"),
        (MANY + '9,c,"3\n9,d,4\n', {}, "Row 402 has a quotation mark"),
        (MANY + "\n\n9,,3\n", {}, "Row 404 has nothing in column 'driver'"),
        (
            "race,driver,place,place\n1,a,1,2\n1,b,2,1\n",
            {},
            "More than one column is named 'place'",
        ),
        ("judge,a,b,a\nx,1,2,3\ny,2,1,3\n", {}, "More than one column is named 'a'"),
        ("race,driver,place,position\n1,a,1,2\n1,b,2,1\n", {}, "could each set the order.*rank="),
        ("race,driver,result\n1,a,7.51\n1,b,8.02\n", {}, 'score="result" if higher'),
        ("race,driver,grid,laps\n1,a,1,50\n1,b,2,50\n", {}, "no column 'rank'"),
        ("Lauf,Fahrer,Platz\nx,a,1\nx,b,2\n", {}, "contest=, item= and rank="),
        ("who,p,q\nx,1,2\ny,2,1\n", {}, 'layout="ranks".*layout="sheet"'),
        ("judge,p,q,r,years\nx,1,2,3,4\ny,2,1,3,6\n", {}, "'years'.*items=.p:r"),
        ("voter,1st,2nd\nx,p,q\ny,r,p\n", {}, 'omitted="absent".*omitted="behind"'),
        ("p,q,r\nq,p,r\nr,q,p\n", {"layout": "orderings"}, "header=False"),
        ("2,1,3\n1,2,3\n3,2,1\n", {}, "header=False"),
        (MANY, {"header": -1}, "count from 1.*header=1"),
        ("Title\n" + MANY, {"header": 3}, "try header=2"),
        (MANY, {"where": {"driver": "z"}}, "No row has 'z' in column 'driver'.*'a', 'b'"),
        (MANY, {"omitted": "behind"}, "omitted does not apply to the long layout"),
        (MANY, {"layout": "wide"}, "'long', 'pairs'"),
        (MANY, {"encoding": "klingon"}, "encoding is 'klingon'"),
        (b"PK\x03\x04 cut", {"name": "data.xlsx"}, "cannot be opened as a workbook"),
        (b"PAR1 cut", {"name": "data.parquet"}, "cannot be read as Parquet"),
        ("# NUMBER VOTERS: 5\n3: 1,2\n", {"name": "data.soc"}, "states 5 voters"),
        ("3: 1,2\n1: 2,{1", {"name": "data.toc"}, "Line 2"),
        ("# ALTERNATIVE NAME 1: a\n3: 1,2\n", {"name": "data.soc"}, "Line 2 lists alternative '2'"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_bad_files(content, options, message, read):
    with pytest.raises(DataError, match=message):
        read(content, **options)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(DataError, match="cannot be opened"):
        br.read(tmp_path / "nothing.csv")
    with pytest.raises(DataError, match="is a folder"):
        br.read(tmp_path)


def test_where_and_joined_contest_columns(read):
    rows = [[s, r, d, p] for s in (2022, 2023, 2024) for r in (1, 2) for p, d in enumerate("ab", 1)]
    text = as_text([["Season", "Round", "Driver", "Pos"], *rows])
    assert read(text, where={"season": 2023}).left_out["rows not selected by where="] == 8
    data = read(text, contest="season:round", where={"Season": ["2022", 2024.0]})
    assert list(data.contests) == ["2022:1", "2022:2", "2024:1", "2024:2"]


def test_a_count_that_is_no_tally_is_mentioned(read):
    text = "a,b,outcome,count\nx,y,a,3\nx,y,a,2\n"
    assert list(read(text).weight) == [1, 1]
    assert 'weight="count"' in read(text).reading[-1]
    assert list(read(text, weight="Count").weight) == [3, 2]


def test_matches_with_scores_only(read):
    data = read("Home Team,Away Team,Home Score,Away Score\nx,y,0,2\ny,z,1,1\n")
    assert "In row 2, 'y' beat 'x'." in data.reading
    assert data.fingerprint == br.Rankings.from_orderings([["y", "x"], [{"y", "z"}]]).fingerprint


def test_a_standings_sheet(read):
    text = (
        "Pos,Driver,Team,A,B,C,Points\n1,p,red,1,Ret,1,50\n2,q,blue,2,1,DNS,43\n3,r,red,3,2,2,33\n"
    )
    data = read(text + ",Total,,6,3,3,126\n")
    assert (list(data.contests), "".join(data.column("driver"))) == (list("ABC"), "pqrqrppr")
    assert list(data.column("team")[:3]) == ["red", "blue", "red"]
    assert data.left_out == {"rows of totals": 1, "entries that did not take part": 1}


def test_short_lists_of_choices(read):
    top = br.Rankings.from_orderings([["p", "q"], ["r"]], omitted="behind").fingerprint
    assert read("voter,second,first\nx,q,p\ny,,r\n", omitted="behind").fingerprint == top
    assert read("p,q\nr\n", layout="orderings", header=False, omitted="behind").fingerprint == top


@pytest.mark.parametrize("header", [None, 1, 2])
@pytest.mark.parametrize("items", [None, range(4, 7), "E:G", ["p: 1", "q", "r"], "p: 1:r"])
def test_a_survey_with_two_header_rows(header, items, read):
    text = "Respondent ID,Seen?,,,Rank them,,\n,p: 1,q,r,p: 1,q,r\n11,p,q,r,2,1,3\n12,p,q,r,,,\n"
    data = read(text, header=header, items=items)
    assert (list(data.column("item")), list(data.referees)) == (["q", "p: 1", "r"], ["11"])


def test_letters_are_those_of_the_spreadsheet(read):
    assert list(read(",judge,p,q,n\n,x,1,2,1\n,y,2,1,2\n", items="C:D").items) == ["p", "q"]


def test_a_zero_among_places_from_one_is_pointed_out(read):
    with pytest.warns(br.BayesRankWarning, match="rank of 0"):
        read("race,driver,place\n1,a,1\n1,b,5\n2,a,0\n2,b,1\n")


def test_sheets_of_a_workbook(tmp_path):
    notes = [["About", "these results"], ["Source", "the club"]]
    path = workbook(tmp_path / "one.xlsx", notes=notes, results=TABLES["long"])
    assert br.read(path).n_contests == 4
    path = workbook(tmp_path / "two.xlsx", spring=TABLES["long"], autumn=TABLES["long"][:4])
    with pytest.raises(DataError, match='sheet="spring"'):
        br.read(path)
    assert br.read(path, sheet="Autumn").n_contests == br.read(path, sheet=2).n_contests == 1


def test_merged_cells_numbers_and_errors_in_a_workbook(tmp_path):
    rows = [["race", "driver", "place", "x"], ["R", 7, 1, 1.234], [None, "007", 2, "1,5"]]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "data.xlsx", results=rows))
    book.active.merge_cells("A2:A3")
    book.save(path)
    data = br.read(path)
    assert (list(data.column("driver")), list(data.column("x"))) == (["7", "007"], [1.234, 1.5])
    book.active["C3"] = "#N/A"
    book.save(path)
    with pytest.raises(DataError, match=r"'#N/A'.*row 3"):
        br.read(path)


def test_preflib(read):
    names = "".join(f"# ALTERNATIVE NAME {k}: {name}\n" for k, name in enumerate("pqrs", 1))
    text = f"# NUMBER VOTERS: 5\n{names}3: 2, {{1,3}}\n2: 3\n"
    with pytest.raises(DataError, match=r"Of 5 voters, 2 list only one.*absent.*behind"):
        read(text, "data.toi")
    assert read(text, "data.toi", omitted="absent").left_out["voters in contests of one item"] == 2
    lists = [["q", {"p", "r"}], ["r"], ["s"]]
    top = br.Rankings.from_orderings(lists, omitted="behind", weights=[3, 2, 0])
    assert read(text, "data.toi", omitted="behind").fingerprint == top.fingerprint


def test_a_frame_of_coming_entries(tmp_path):
    (tmp_path / "next.csv").write_text("Next race\n\nDriver;x\n7;1,5\n8;2\n")
    frame = read_frame(tmp_path / "next.csv", labels=["driver"])
    assert frame.to_dict("index") == {4: {"driver": "7", "x": 1.5}, 5: {"driver": "8", "x": 2}}
    (tmp_path / "next.csv").write_text("driver\na\nb\n")
    assert list(read_frame(tmp_path / "next.csv", labels=["driver"])["driver"]) == ["a", "b"]


def test_public_files_equal_their_frames(public_data):
    for path in sorted(public_data.glob("*.csv")):
        frame = pd.read_csv(path)
        build = br.Rankings.from_long if "rank" in frame else br.Rankings.from_best_worst
        build = br.Rankings.from_pairs if "a" in frame else build
        data, same = br.read(path), build(frame)
        assert data.fingerprint == same.fingerprint, path.name
        pd.testing.assert_frame_equal(data.covariates, same.covariates)
    assert br.read(public_data / "kart_league.csv").left_out == {"contests of one item": 119}
    assert len(br.read(public_data / "nascar_2002.csv").summary().winless) == 4
    assert len(br.read(public_data / "football.csv").summary().leagues) == 2
    assert br.read(public_data / "f1_2014_2025.csv").summary().n_unranked == 729


def test_public_files_as_saved(public_data):
    folder = public_data / "as-saved"
    films = br.read(folder / "StarWars.csv")
    ranks = pd.read_csv(folder / "StarWars.csv", header=1, encoding="cp1252").iloc[:, 9:15]
    ranks.columns = [name.removesuffix(".1") for name in ranks]
    assert (films.n_contests, films.n_items) == (836, 6)
    assert films.fingerprint == br.Rankings.from_ranks(ranks).fingerprint
    sheet = pd.read_csv(folder / "f1_2021_sheet.csv", dtype=str).melt("Driver").dropna()
    melted = br.Rankings.from_long(sheet, "variable", "Driver", "value")
    assert br.read(folder / "f1_2021_sheet.csv").fingerprint == melted.fingerprint
    voters = {"00002-00000001.soi": 475, "00006-00000001.toc": 9, "00006-00000003.soc": 9}
    voters |= {"00023-00000001.toi": 204, "00032-00000004.toi": 15, "sushi.soc": 5000}
    for name, count in voters.items():
        assert br.read(folder / name, omitted="behind").weight.sum() == count


@pytest.mark.parametrize(
    ("sides", "ranks", "are_teams"),
    [
        ("xxyy", [1, 1, 2, 2], True),
        ("xyyy", [2, 1, 1, 1], True),
        ("xxyy", [1, 2, 3, 3], False),
        ("wxyz", [1, 2, 3, 4], False),
        ("xxxx", [1, 1, 1, 1], False),
    ],
)
def test_a_column_named_side_is_teams_only_where_it_can_be(tmp_path, sides, ranks, are_teams):
    frame = pd.DataFrame({"game": 1, "player": list("abcd"), "place": ranks, "Side": list(sides)})
    frame.to_csv(tmp_path / "games.csv", index=False)
    data = br.read(tmp_path / "games.csv")
    assert (data.side is not None) == are_teams
    assert ("Side" in data.covariates) != are_teams


def _with_tyres(tmp_path, odd):
    tyres = ["dur", "pluie légère"] * 2 + [odd, "dur"]
    frame = {"race": [1, 1, 2, 2, 3, 3], "driver": list("xyyxxy"), "place": [1, 2] * 3}
    pd.DataFrame(frame | {"tyre": tyres}).to_csv(tmp_path / "races.csv", index=False)
    return br.read(tmp_path / "races.csv")


def test_a_level_is_one_however_its_accents_are_stored(tmp_path):
    data = _with_tyres(tmp_path, "pluie le\u0301ge\u0300re")
    assert len(br.BradleyTerry("C(tyre)").design(data).effect_names) == 1


@pytest.mark.parametrize("odd", ["Pluie légère", "pluie légère.", "ｐluie légère"])
def test_levels_that_look_alike_are_kept_apart_with_a_warning(tmp_path, odd):
    data = _with_tyres(tmp_path, odd)
    with pytest.warns(br.BayesRankWarning, match="'tyre' levels .* differ only in case"):
        assert len(br.BradleyTerry("C(tyre)").design(data).effect_names) == 2
