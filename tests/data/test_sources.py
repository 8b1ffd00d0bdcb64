"""One table gives the same rankings from every kind of file, and from several files."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.data import limits
from bayesrank.data.files import opening
from bayesrank.errors import BayesRankWarning, DataError, LimitError

FRAME = pd.DataFrame(
    {
        "race": [1, 1, 1, 2, 2, 2],
        "driver": ["Åsa", "Ben", "007", "Ben", "007", "Åsa"],
        "place": [1, 2, 3, 1, 2, "DNF"],
        "boost": [0.5, 1.25, 0, 1.234, 2, 3],
    }
)
TRUTH = br.Rankings.from_long(FRAME, "race", "driver", "place")
CSV = FRAME.to_csv(index=False).encode()
RECORDS = FRAME.to_dict("records")
LINES = FRAME.to_json(orient="records", lines=True).encode()


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook():
    buffer = io.BytesIO()
    FRAME.to_excel(buffer, index=False)
    return buffer.getvalue()


def nested():
    races = FRAME.groupby("race")
    return [{"race": k, "results": r.drop(columns="race").to_dict("records")} for k, r in races]


SAVED = {
    **{
        f"{orient}.json": FRAME.to_json(orient=orient).encode()
        for orient in ("records", "columns", "index", "split", "table")
    },
    "lists.json": json.dumps(FRAME.to_dict("list")).encode(),
    "rows.json": json.dumps([list(FRAME), *FRAME.to_numpy().tolist()]).encode(),
    "wrapped.json": json.dumps({"count": 6, "about": {"v": 1}, "results": RECORDS}).encode(),
    "nested.json": json.dumps(nested(), indent=2).encode(),
    "deep.json": json.dumps({"data": {"season": 2024, "races": nested()}}).encode(),
    "utf16.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "lines.jsonl": LINES,
    "windows.ndjson": b"\xef\xbb\xbf" + LINES.replace(b"\n", b"\r\n\r\n"),
    "lines.json": LINES,
    "lines.txt": LINES,
    "data.csv.gz": gzip.compress(CSV),
    "data.jsonl.GZ": gzip.compress(LINES),
    "data.xlsx.gz": gzip.compress(workbook()),
    "data.csv.bz2": bz2.compress(CSV),
    "data.csv.xz": lzma.compress(CSV),
    "unpacked_on_download.csv.gz": CSV,
    "data.zip": zipped(**{"d/r.csv": CSV, "README.txt": "Hi", "__MACOSX/d/._r.csv": "x"}),
    "book.zip": zipped(**{"r.xlsx": workbook()}),
    "no suffix": workbook(),
}


def assert_is_truth(data):
    assert data.fingerprint == TRUTH.fingerprint
    assert list(data.covariates) == ["boost"]
    assert data.column("boost").tolist() == TRUTH.column("boost").tolist()


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("name", SAVED)
def test_every_format_from_a_path_and_from_standard_input(save, monkeypatch, name):
    assert_is_truth(br.read(save(name, SAVED[name])))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SAVED[name])))
    assert_is_truth(br.read("-"))


def test_open_files():
    assert_is_truth(br.read(io.BytesIO(CSV)))
    assert_is_truth(br.read(io.StringIO(CSV.decode())))


def test_objects_and_lists_in_records_become_columns(save):
    match = {"home": {"team": "x", "score": 0}, "away": {"team": "y", "score": 2}, "wet": True}
    chat = {"chat": [{"role": "user", "text": "Hello"}]}
    data = br.read(save("m.json", json.dumps([match | chat, match | chat])))
    assert data.fingerprint == br.Rankings.from_orderings([["y", "x"]] * 2).fingerprint
    assert data.column("wet").all()
    orders = [["a", ["b", "c"], "d"], ["d", "c", "b", "a"]]
    ballots = [{"voter": f"v{k}", "choice": order} for k, order in enumerate(orders)]
    data = br.read(save("b.json", json.dumps(ballots)), omitted="absent")
    assert data.fingerprint == br.Rankings.from_orderings(orders).fingerprint


def test_two_lists_in_one_document_are_a_question(save):
    path = save("two.json", json.dumps({"spring": RECORDS, "autumn": RECORDS[:3]}))
    with pytest.raises(DataError, match="'spring', 'autumn'") as caught:
        br.read(path)
    assert_is_truth(br.read(path, **caught.value.remedies[0]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", LINES[:-9], "Line 6, column .* is not JSON"),
        ("a.jsonl", b"\n" + LINES.replace(b'"Ben"', b"null", 1), "Row 3 has nothing in .*'driver'"),
        ("a.json", "[]", "list is empty"),
        ("a.json", '[{"a": 1}, 3]', "Row 2 of the JSON is no record"),
        ("a.json", '{"a": [1, 2], "b": [1]}', "differ in length"),
        ("a.json", '[{"a": "\\ud83d"}]', "half of an escaped character"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.json", "[{}]", "records are empty"),
        ("a.csv.gz", gzip.compress(CSV)[:-20], "cannot be unpacked"),
        ("a.csv.gz", gzip.compress(b""), "is empty"),
        ("a.zip", SAVED["data.zip"][:-30], "cannot be unpacked"),
        ("a.zip", zipped(**{"d/": ""}), "holds no file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(save, name, content, message):
    with pytest.raises(DataError, match=message):
        br.read(save(name, content))


@pytest.mark.parametrize("pack", [gzip.compress, lambda raw: zipped(**{"a.csv": raw})])
def test_unpacking_has_a_limit(save, monkeypatch, pack):
    for module in (limits, opening):
        monkeypatch.setattr(module, "MAX_UNPACKED_BYTES", len(CSV))
    assert_is_truth(br.read(save("fits", pack(CSV))))
    with pytest.raises(LimitError, match="Unpacked"):
        br.read(save("too long", pack(CSV + b"\n")))


def test_records_that_share_no_keys_are_refused_before_they_are_spread(save):
    with pytest.raises(LimitError, match="cells"):
        br.read(save("a.json", json.dumps([{f"k{k}": 1} for k in range(10_001)])))


def test_an_archive_of_several_tables_is_a_question(save):
    path = save("all.zip", zipped(**{"y/2023.csv": CSV, "y/2024.csv": CSV}))
    with pytest.raises(DataError, match="holds") as caught:
        br.read(path)
    one, both = (br.read(path, **remedy) for remedy in caught.value.remedies)
    assert_is_truth(one)
    assert both.contests.tolist() == ["2023.csv: 1", "2023.csv: 2", "2024.csv: 1", "2024.csv: 2"]
    with pytest.raises(DataError, match="Nothing in"):
        br.read(path, member="2025.csv")
    with pytest.raises(DataError, match="only to a zip archive"):
        br.read(save("2023.csv", CSV), member="2023.csv")


@given(st.data())
def test_a_table_cut_into_files_is_the_whole(tmp_path_factory, drawn):
    rng = np.random.default_rng(drawn.draw(st.integers(0, 10**6)))
    rows = [
        (race, f"j{race % 3}", f"p{item}", place + 1, round(rng.normal(), 2))
        for race in range(8)
        for place, item in enumerate(rng.permutation(7)[: rng.integers(2, 6)])
    ]
    whole = pd.DataFrame(rows, columns=["contest", "referee", "item", "rank", "x"])
    cuts = sorted(drawn.draw(st.sets(st.integers(1, 7), min_size=1, max_size=3)))
    folder, paths = tmp_path_factory.mktemp("parts"), []
    for number, part in whole.groupby(np.searchsorted(cuts, whole["contest"], "right")):
        part = part.assign(contest=part["contest"] - part["contest"].min())
        suffix = drawn.draw(st.sampled_from(["csv", "json", "parquet"]))
        paths.append(folder / f"{number}.{suffix}")
        settings = {"orient": "records"} if suffix == "json" else {"index": False}
        getattr(part[rng.permutation(part.columns)], f"to_{suffix}")(paths[-1], **settings)
    data, truth = br.read(paths), br.Rankings.from_long(whole)
    assert data.fingerprint == truth.fingerprint
    assert data.contests.is_unique
    for name in ("x", "referee", "item"):
        assert data.column(name).tolist() == truth.column(name).tolist()


def test_files_may_differ_in_layout_and_columns(save, tmp_path):
    teams = "game,player,side,place,Wind,kit\n1,a,x,1,3,07\n1,b,x,1,3,7\n1,c,y,2,4,7\n"
    pairs = "winner,loser,wind,kit,fee\nc,d,5,8,1\n"
    data = br.read([save("t.csv", teams), save("p.csv", pairs)])
    assert data.side.tolist() == [0, 0, 1, 2, 3]
    assert data.column("wind").tolist() == [3, 3, 4, 5, 5]
    assert data.column("kit").tolist() == ["07", "7", "7", "8", "8"]
    assert data.column("file").tolist() == ["t.csv"] * 3 + ["p.csv"] * 2
    with pytest.raises(DataError, match=r"'fee' is empty in row 2 of 't\.csv'"):
        br.BradleyTerry("fee").design(data)


def test_messages_on_several_files_name_the_file(save):
    good, bad = save("good.csv", CSV), save("bad.csv", CSV.replace(b"DNF", b"WV"))
    with pytest.raises(DataError, match=r"In 'bad\.csv': .*row 7"):
        br.read([good, bad])
    with pytest.raises(DataError, match=r"'good\.csv' is given twice"):
        br.read([good, bad, good.parent / "." / good.name])
    with pytest.raises(DataError, match=r"'j\.csv' says who gave each ranking"):
        br.read([good, save("j.csv", "judge,item,rank\nk,a,1\nk,b,2\n")])
    with pytest.raises(DataError, match="list of files is empty"):
        br.read(good.parent.glob("*.tsv"))
    with pytest.warns(BayesRankWarning, match="'Ben' and 'ben'"):
        br.read([good, save("lower.csv", CSV.replace(b"Ben", b"ben"))])


def test_a_file_for_each_contest(save):
    paths = [save("spa.csv", "Pos,Driver\n1,a\n2,b\n"), save("imola.csv", "Pos,Driver\n2,a\n1,c\n")]
    for options in ({}, {"contest": "file"}, {"referee": "file"}):
        data = br.read(paths, **options)
        assert data.fingerprint == br.Rankings.from_orderings([["a", "b"], ["c", "a"]]).fingerprint
        assert data.contests.tolist() == ["spa.csv", "imola.csv"]


def test_records_that_hold_nothing_but_results(save):
    truth = br.Rankings.from_orderings([["a", "b", "c"], ["c", "a", "b"]])
    ranks = [{"a": 1, "b": 2, "c": 3}, {"a": 2, "b": 3, "c": 1}]
    by_item = [{"judge": f"j{k}", "ranks": each} for k, each in enumerate(ranks)]
    listed = [{"results": [{"driver": d, "place": p} for d, p in r.items()]} for r in ranks]
    for records in (by_item, listed):
        assert br.read(save("r.json", json.dumps(records))).fingerprint == truth.fingerprint


def test_several_files_survive_saving(save, tmp_path):
    data = br.read([save("a.csv", CSV), save("b.csv", CSV)], missing="drop")
    br.BradleyTerry().fit(data, "map").save(tmp_path / "fit.nc")
    loaded = br.load(tmp_path / "fit.nc").data
    assert (loaded.missing, loaded.row[-1]) == ("drop", "7 of 'b.csv'")


def test_files_of_one_name_in_two_folders(save):
    data = br.read([save("a/r.csv", CSV), save("b/r.csv", CSV)])
    assert (data.n_contests, data.contests.is_unique, data.column("file").nunique()) == (4, True, 2)


def test_a_selection_may_empty_some_files(save):
    paths = [
        save(f"{year}.csv", FRAME.assign(year=year).to_csv(index=False)) for year in (2023, 2024)
    ]
    data = br.read(paths, where={"year": 2024})
    assert data.fingerprint == TRUTH.fingerprint
    assert data.left_out == {"rows not selected by where=": 6, "contests not selected by where=": 2}
    with pytest.raises(DataError, match=r"No row has '2042'.*'2023', '2024'"):
        br.read(paths, where={"year": [2024, 2042]})
