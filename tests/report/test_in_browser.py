"""The report as a reader gets it, in headless Chromium."""

import os
import shutil
from functools import cache

import pytest

import bayesrank as br
from tests import specimens
from tests.specimens import HOSTILE

webdriver = pytest.importorskip("selenium.webdriver")

FLAGS = [
    "--headless=new",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


def unbounded():
    """Strengths of infinity, minus infinity and none, around three finite ones."""
    orders = [["top", "a", "b", "c", "low"], ["c", "b", "a"], ["a", "c"], ["top", "odd", "low"]]
    return specimens.quiet(br.BradleyTerry().fit, br.Rankings.from_orderings(orders), method="mle")


RESULTS = {
    "hostile": specimens.hostile,
    "comparison": specimens.comparison,
    "large": lambda: specimens.field(5000, 100),
    "mixture": lambda: specimens.fitted("mixture"),
    "unbounded": unbounded,
}


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture(scope="module")
def visit(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")

    @cache
    def address(name):
        RESULTS[name]().report(folder / f"{name}.html")
        return (folder / f"{name}.html").as_uri()

    def visit(name, width=1200):
        screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        browser.get(address(name))
        return browser

    return visit


def each(page, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
    return page.execute_script(script, selector)


def column(page, position):
    return each(
        page, f"#strengths tbody tr:not([hidden]) > :nth-child({position})", "e.textContent"
    )


def heading(page, position):
    return page.find_element("css selector", f"#strengths th:nth-child({position}) button")


@pytest.mark.parametrize("name", ["hostile", "comparison", "large", "mixture"])
@pytest.mark.parametrize("width", [320, 1200])
def test_the_page_loads_alone_and_nothing_overflows(visit, name, width):
    page = visit(name, width)
    assert each(page, "html", "e.scrollWidth - e.clientWidth") == [0]
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert page.get_log("browser") == []
    # A plot that is shrunk by much has text too small to read.
    assert min(each(page, "img", "e.naturalWidth && e.width / (e.naturalWidth * 104 / 96)")) > 0.6


def test_hostile_labels_stay_text(visit):
    page = visit("hostile")
    assert page.title != "run"
    assert each(page, "script, b, u, :not(picture) > img", "e.tagName") == ["SCRIPT"]
    assert set(HOSTILE[:-1]) <= set(column(page, 1))
    assert {"$\\nope^$", "_under", "=1+1"} <= {
        text.partition(". ")[2] for text in specimens.drawn_text(page.page_source)
    }


def test_the_keyboard_sorts_by_number_both_ways(visit):
    page = visit("large")
    strengths = [float(text.replace("−", "-")) for text in column(page, 3)]
    heading(page, 2).send_keys(webdriver.Keys.TAB)
    for key, order in ((webdriver.Keys.ENTER, "ascending"), (webdriver.Keys.SPACE, "descending")):
        page.switch_to.active_element.send_keys(key)
        shown = [float(text.replace("−", "-")) for text in column(page, 3)]
        assert shown == sorted(strengths, reverse=order == "descending")
        assert each(page, "[aria-sort]", "e.cellIndex + e.ariaSort") == [f"2{order}"]


def test_infinities_sort_to_the_ends_and_missing_values_last(visit):
    page = visit("unbounded")
    for first, last in (("low", "top"), ("top", "low")):
        heading(page, 3).click()
        names = column(page, 1)
        assert (names[0], *names[-2:]) == (first, last, "odd")
    heading(page, 1).click()
    assert column(page, 1) == ["a", "b", "c", "low", "odd", "top"]


def test_a_name_can_be_found(visit):
    page = visit("large")
    name = column(page, 1)[500]
    page.find_element("css selector", "#strengths input").send_keys(name.upper())
    assert column(page, 1) == [name]
