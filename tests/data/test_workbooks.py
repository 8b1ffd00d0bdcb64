"""Workbooks as scripts and people save them."""

import datetime as dt
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import bayesrank as br
from bayesrank.data.files import extents
from bayesrank.errors import DataError, LimitError

HEADER = ["race", "driver", "place"]
ROWS = [[1, "a", 1], [1, "b", 2], [1, "c", "=3"], [1, "d", "=3"]]
TRUTH = br.Rankings.from_orderings([["a", "b", {"c", "d"}]]).fingerprint


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.xlsx"


def write(book, name, rows):
    sheet = book.add_worksheet(name)
    for number, row in enumerate(rows):
        sheet.write_row(number, 0, row)
    return sheet


def rewrite(path, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in part for part in parts.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part.replace(old, new))


@pytest.mark.parametrize("engine", ["xlsxwriter", "openpyxl"])
def test_tied_places_saved_as_formulas(path, engine):
    pd.DataFrame(ROWS, columns=HEADER).to_excel(path, index=False, engine=engine)
    assert br.read(path).fingerprint == TRUTH


def test_a_formula_is_its_value_only_if_it_was_calculated(path):
    for values, is_read in [((1, 0), True), ((0, 0), False)]:
        with xlsxwriter.Workbook(path) as book:
            sheet = write(book, "r", [["race", "driver", "points"], [1, "a"], [1, "b"]])
            for row, value in enumerate(values, 1):
                sheet.write_formula(row, 2, "=SUM(F1:F2)", None, value)
        if is_read:
            assert br.read(path).place.tolist() == [0, 1]
        else:
            with pytest.raises(DataError, match=r"Cell C2 is =SUM\(F1:F2\)"):
                br.read(path)


def test_a_chart_as_the_first_tab(path):
    with xlsxwriter.Workbook(path) as book:
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=results!$C$2:$C$5"})
        book.add_chartsheet("chart").set_chart(chart)
        write(book, "results", [HEADER, *ROWS])
        write(book, "notes", [[], ["", "", "=9"]])
    assert br.read(path).fingerprint == br.read(path, sheet=2).fingerprint == TRUTH
    with pytest.raises(DataError, match="Tab 'chart' has no cells"):
        br.read(path, sheet=1)


@pytest.mark.parametrize(
    ("rows", "place"),
    [
        ([[*HEADER, "x"], [1, "a", 1, "#N/A"], [1, "#N/A", 2, 1]], "Cell B3 is #N/A"),
        ([HEADER, [1, "a", 1], [1, "b", 2], [1, "#REF!", 3]], "Cell B4 is #REF!"),
        ([HEADER, [1, "#N/A", 1], [1, "#N/A", 2]], "Cell B2 is #N/A"),
        ([["winner", "loser"], ["a", "b"], ["b", "#N/A"]], "Cell B3 is #N/A"),
        ([["judge", "a", "#REF!", "c"], ["j", 1, 2, 3], ["k", 2, 3, 1]], "column C is #REF!"),
    ],
)
def test_a_failed_formula_is_no_name(path, rows, place):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    with pytest.raises(DataError, match=place):
        br.read(path)


@pytest.mark.parametrize("style", ["[h]:mm:ss", "hh:mm:ss", "mm:ss.0"])
def test_times_and_durations(path, style):
    seconds = {"c": 90_000, "a": 83.4, "d": 180_000.5, "b": 3723}
    with xlsxwriter.Workbook(path) as book:
        sheet = write(book, "r", [["race", "runner", "time"], *([1, name] for name in seconds)])
        for row, time in enumerate(seconds.values(), 1):
            sheet.write_number(row, 2, time / 86_400, book.add_format({"num_format": style}))
    times = ["25:00:00", "00:01:23.4", "50:00:00.5", "01:02:03"]
    if style.startswith("["):
        times = ["90000 s", "83.4 s", "180000.5 s", "3723 s"]
    assert br.read_frame(path, labels=["time"])["time"].tolist() == times
    assert br.read(path).fingerprint == br.Rankings.from_orderings([list("abcd")]).fingerprint


def test_a_covariate_of_durations_is_in_seconds(path):
    book = openpyxl.Workbook()
    for row in [[*HEADER, "stop"], [1, "a", 1, dt.timedelta(seconds=83.4)], [1, "b", 2, None]]:
        book.active.append(row)
    book.save(path)
    assert br.read(path).column("stop").fillna(-1).tolist() == pytest.approx([83.4, -1])


@pytest.mark.parametrize("cell", ["XFD3", "XFD5000", "XFD1048576", "C1048576"])
@pytest.mark.parametrize("states_its_extent", [True, False])
def test_a_stray_cell_is_refused_by_name(path, cell, states_its_extent):
    with xlsxwriter.Workbook(path) as book:
        write(book, "r", [HEADER, *ROWS[:2]]).write(cell, "x")
    if not states_its_extent:
        rewrite(path, f'ref="A1:{cell}"'.encode(), b'ref="A1:C3"')
    with pytest.raises(LimitError, match=f"cell {cell} "):
        br.read(path)


def test_a_large_sheet_is_scanned_if_its_extent_is_more_than_it_can_fill(path, monkeypatch):
    monkeypatch.setattr(extents, "_LARGE_XML", 0)
    with xlsxwriter.Workbook(path) as book:
        write(book, "plain", [HEADER, *ROWS[:2]])
        write(book, "stray", [HEADER, *ROWS[:2]]).write("XFD5000", "x")
    assert br.read(path, sheet="plain").n_entries == 2
    with pytest.raises(LimitError, match="XFD5000"):
        br.read(path, sheet="stray")


def test_a_far_cell_that_is_only_coloured_costs_nothing(path):
    with xlsxwriter.Workbook(path) as book:
        red = book.add_format({"bg_color": "red"})
        write(book, "r", [HEADER, *ROWS]).write_blank("XFD1048576", None, red)
    assert br.read(path).fingerprint == TRUTH


def test_a_stray_cell_in_ods(tmp_path):
    def cell(text):
        return f'<table:table-cell office:value-type="string"><text:p>{text}</text:p>'

    def save(far):
        rows = [["winner", "loser"], ["a", "b"]]
        filled = ("".join(f"{cell(text)}</table:table-cell>" for text in row) for row in rows)
        body = "".join(f"<table:table-row>{row}</table:table-row>" for row in filled)
        gap = '<table:table-cell table:number-columns-repeated="1023"/>'
        body += f'<table:table-row table:number-rows-repeated="99997">{gap}</table:table-row>'
        body += f"<table:table-row>{gap}{far}</table:table-row>"
        with zipfile.ZipFile(tmp_path / "data.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
            table = f'<table:table table:name="r">{body}</table:table>'
            archive.writestr("content.xml", f"<office:spreadsheet>{table}</office:spreadsheet>")
        return tmp_path / "data.ods"

    assert br.read(save("")).n_contests == 1
    with pytest.raises(LimitError, match="cell AMJ100000 "):
        br.read(save(cell("x") + "</table:table-cell>"))
