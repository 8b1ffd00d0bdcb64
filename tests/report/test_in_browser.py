"""The report as a reader gets it, in headless Chromium."""

import base64
import io
import re
from functools import cache

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bayesrank as br
from tests import specimens
from tests.report import browser
from tests.report.browser import each
from tests.report.pages import FITS, match_frame
from tests.specimens import HOSTILE

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

pytestmark = [
    pytest.mark.skipif(not browser.is_installed(), reason="needs chromium and chromedriver"),
    pytest.mark.filterwarnings("ignore::bayesrank.BayesRankWarning"),
]
WHOLE = ["failed", "thurstone", "camps", "tour", "long", "hostile", "comparison"]


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as chromium:
        yield chromium


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")

    @cache
    def written(name):
        path, fit = folder / f"{name}.html", FITS[name]()
        if name in ("leagues", "crossed"):
            browser.write_without_plots(fit, path)
        else:
            fit.report(path, title=HOSTILE[0] if name == "hostile" else None)
        return path

    return written


@pytest.fixture
def visit(chromium, written):
    yield lambda name, *screen: browser.load(chromium, written(name), *screen)
    assert chromium.get_log("browser") == []


def one(page, selector):
    return page.find_element("css selector", selector)


def column(page, title):
    """Of the leaderboard that is showing."""
    shown = "#leaderboard [data-script] > div:not([hidden])"
    position = [head.strip() for head in each(page, f"{shown} thead th")].index(title) + 1
    return each(page, f"{shown} tbody tr > :nth-child({position})")


def numbers(page, title):
    return [float(text.replace("−", "-").replace(",", "")) for text in column(page, title)]


def heading(page, title):
    return page.find_element("xpath", f"//*[@id='leaderboard']//thead//button[.='{title}']")


def type_into(page, label, *keys):
    box = one(page, f"input[aria-label^='{label}']")
    box.send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, *keys)


def choose(page, within, text, nth=0):
    page.find_elements("xpath", f"//*[@id='{within}']//option[.='{text}']")[nth].click()


def shown_chances(page):
    return list(map(float, each(page, "[data-chance]", "e.dataset.chance")))


@pytest.mark.parametrize("name", WHOLE)
def test_on_a_phone_the_page_loads_alone_and_all_that_matters_is_legible(visit, name):
    page = visit(name, 375)
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert each(page, "html", "e.scrollWidth - e.clientWidth") == [0]
    if name != "comparison":
        assert max(each(page, ".br-scroll", "e.scrollWidth - e.clientWidth")) <= 1
    heads = each(page, "#leaderboard thead th", "e.offsetWidth && e.textContent")
    assert {"Item", "Rank", "Strength", "Contests"} <= set(heads)
    # Plots set their text at 9 points, which is 12 pixels in an image at its natural size.
    assert min(each(page, "img", "e.width / e.naturalWidth")) > 0.95
    assert len(shown_chances(page)) > 1
    assert not re.search(
        r"\b(NaN|nan|undefined|null|None)\b", one(page, "body").get_property("innerText")
    )
    assert all(re.search(r"\d", alt) for alt in each(page, "img, svg", "e.alt ?? e.ariaLabel"))
    each(page, "#leaderboard .more-columns", "e.click()")
    assert all(each(page, "#leaderboard thead th", "e.offsetWidth"))


def test_a_failed_fit_says_so_first_and_beside_its_chances(visit):
    page = visit("failed")
    assert each(page, "#findings strong") == [
        "Do not rely on this fit yet",
        "This fit gives no firm answer",
    ]
    assert "failed its checks" in one(page, "#head-to-head").text


def lightness(element):
    return np.median(matplotlib.image.imread(io.BytesIO(element.screenshot_as_png))[..., :3])


def test_the_dark_theme_covers_the_plots_and_stays_off_paper(visit):
    page = visit("tour", 1200, "dark")
    assert max(lightness(one(page, part)) for part in (".br-findings", "img", "svg")) < 0.2
    browser.emulate(page, "dark", "print")
    assert min(lightness(one(page, part)) for part in (".br-findings", "img")) > 0.9


def test_hostile_labels_stay_text(visit):
    page = visit("hostile")
    type_into(page, "One side", "<script>doc", Keys.ENTER)
    type_into(page, "Add to the plot", "</scr", Keys.ENTER)
    one(page, "#leaderboard .field:last-child option:last-child").click()
    assert page.title.startswith(HOSTILE[0])
    assert each(page, "script, b, u, :not(picture) > img", "e.tagName") == ["SCRIPT"]
    assert set(HOSTILE[:-1]) <= set(column(page, "Item"))
    assert HOSTILE[0] in each(page, ".outcomes bdi")
    assert "</script><b>x" in each(page, ".chips button")
    assert "</script><b>x" in one(page, "svg").get_attribute("aria-label")
    assert each(page, ".evidence tbody th")[0].startswith("Contest <b>")
    assert {"$\\nope^$", "_under", "=1+1"} <= {
        text.partition(". ")[2] for text in specimens.drawn_text(page.page_source)
    }


def test_the_first_click_sorts_best_first_over_all_the_rows(visit):
    page, table = visit("long"), FITS["long"]().strengths()
    assert "1,100 rows; 1,000 are shown" in one(page, "#leaderboard [role=status]").text
    heading(page, "Item").click()
    assert column(page, "Item") == sorted(table.index)[:1000]
    heading(page, "Rank").click()
    assert column(page, "Item") == table.index[:1000].tolist()
    heading(page, "Rank").send_keys(Keys.TAB)
    scroller = one(page, "#leaderboard .br-scroll")
    for key, order, first in (Keys.ENTER, "descending", 0), (Keys.SPACE, "ascending", -1):
        page.execute_script("arguments[0].scrollTop = 500", scroller)
        page.switch_to.active_element.send_keys(key)
        assert column(page, "Item")[0] == table.index[first]
        assert each(page, "[aria-sort]", "e.textContent + e.ariaSort") == [f"Strength{order}"]
        assert scroller.get_property("scrollTop") == 0
    type_into(page, "Find a name in: Strengths", table.index[1050].upper())
    assert column(page, "Item") == [table.index[1050]]


def test_infinities_sort_to_the_ends_and_get_no_chances(visit):
    page = visit("unbounded")
    for first, last in (("top", "low"), ("low", "top")):
        heading(page, "Strength").click()
        names = column(page, "Item")
        assert (names[0], *names[-2:]) == (first, last, "odd")
    heading(page, "Item").click()
    assert column(page, "Item") == ["a", "b", "c", "low", "odd", "top"]
    type_into(page, "One side", "top")
    assert "top has not both won and lost" in one(page, ".answer").text


def test_a_search_ignores_hyphens_counts_its_rows_and_leaves_nothing_stale(visit):
    page = visit("tour")

    def state():
        box, status = one(page, "#leaderboard input"), one(page, "#leaderboard [role=status]")
        return box.get_property("value"), len(column(page, "Item")), status.text

    for query, count in ("nobody", 0), ("TEAM17", 1), ("team 1", 11):
        type_into(page, "Find a name in: Strengths", query)
        assert state()[1] == count
        assert re.fullmatch(f"{count} of 20 rows match(es)? “{query}”", state()[2])
    page.execute_script(
        "addEventListener('beforeprint', () => window.printed = arguments[0].rows.length)",
        one(page, "#leaderboard tbody"),
    )
    assert base64.b64decode(page.print_page()).startswith(b"%PDF")
    assert page.execute_script("return printed") == 20
    assert state()[:2] == ("team 1", 11)
    choose(page, "head-to-head", "clay")
    on_clay = shown_chances(page)
    page.get("about:blank")
    page.back()
    browser.ready(page)
    assert state()[:2] in [("", 20), ("team 1", 11)]
    is_on_clay = "clay" in each(page, "#head-to-head select", "e.value")
    assert (shown_chances(page) == on_clay) == is_on_clay


def test_a_search_finds_letters_that_a_keyboard_may_lack(visit):
    names = ["Frøya", "Łódź", "Đoković", "Weiß", "Kırşehir", "Færder", "Curaçao"]
    keys = visit("unbounded").execute_script("return arguments[0].map(plain)", names)
    assert keys == ["froya", "lodz", "dokovic", "weiss", "kirsehir", "faerder", "curacao"]


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("point", 0.001),
        ("thurstone point", 0.001),
        ("mode", 0.006),
        ("draws", 0.01),
        ("fading", 0.01),
        ("crossed", 0.01),
        ("tour", 0.01),
        ("personal", 0.01),
        ("leagues", 0.01),
        ("thurstone", 0.015),
    ],
)
def test_the_chances_are_the_fits_own(chromium, tmp_path, name, most):
    assert abs(browser.errors(chromium, FITS[name](), tmp_path / "page.html", 24)).max() < most


@pytest.mark.parametrize(
    ("formula", "n_menus"),
    [("C(lane) + poly(load, 2)", 2), ("home * load + home:C(surface)", 3), ("log(top - load)", 0)],
)
def test_any_formulas_menus_give_the_fits_chances(chromium, tmp_path, formula, n_menus):
    frame, rng = match_frame(6, 600), np.random.default_rng(2)
    frame["lane"], frame["load"] = 7 * rng.integers(45, size=1200), rng.lognormal(size=1200)
    frame["top"] = frame["load"] + rng.lognormal(size=1200)
    fit = br.BradleyTerry(formula).fit(br.Rankings.from_long(frame), "mle")
    assert abs(browser.errors(chromium, fit, tmp_path / "page.html", 8)).max() < 0.002
    assert len({*each(chromium, ".field:has(select) > span")}) == n_menus


def test_a_reader_picks_a_pair_a_date_a_context_and_the_home_side(visit):
    page, fit = visit("tour"), FITS["tour"]()
    type_into(page, "One side", "TEAM 3", Keys.ENTER)
    type_into(page, "Other side", "m 12")
    assert one(page, ".answer").text == "Pick two different names."
    one(page, "#head-to-head [role=listbox]:not([hidden]) [role=option]").click()
    ahead = fit.strengths(reference="team-12").loc["team-3", "p_better"]
    assert float(each(page, "[data-ahead]", "e.dataset.ahead")[0]) == pytest.approx(ahead, abs=0.02)
    for text, nth in ("2021-03-01", 0), ("clay", 0), ("yes", 1):
        choose(page, "head-to-head", text, nth)
    match = {"item": ["team-3", "team-12"], "date": "2021-03-01", "surface": "clay", "home": [0, 1]}
    (win, draw), (loss, _) = fit.predict(pd.DataFrame(match))[["p_win", "p_draw"]].to_numpy()
    shown = [int(text[:-1]) for text in each(page, ".outcomes strong")]
    assert shown == pytest.approx([100 * win, 100 * draw, 100 * loss], abs=1.5)
    assert sum(shown) == 100
    assert each(page, ".outcomes bdi") == match["item"]


def test_the_home_side_gains_nothing_on_neutral_ground(visit):
    page, fit = visit("crossed"), FITS["crossed"]()
    level = shown_chances(page)
    one(page, "[aria-label='home, one side'] option:last-child").click()
    match = {"item": each(page, ".outcomes bdi"), "home": [1, 0], "neutral": False, "load": 1.0}
    at_home = fit.predict(pd.DataFrame(match).assign(surface="clay"))["p_win"].iloc[0]
    assert shown_chances(page)[0] == pytest.approx(at_home, abs=0.01)
    assert at_home > level[0] + 0.04
    one(page, "[aria-label=neutral] option:last-child").click()
    assert shown_chances(page) == level


def test_leagues_that_never_meet_get_no_chances(visit):
    page = visit("leagues")
    type_into(page, "One side", "17a")
    type_into(page, "Other side", "18b")
    assert "never meet" in one(page, ".answer").text
    assert shown_chances(page) == []
    type_into(page, "Other side", "17b")
    assert len(shown_chances(page)) == 3


def test_each_camp_has_its_own_chances_and_the_panel_their_average(visit):
    page, fit = visit("camps"), FITS["camps"]()
    a, b = fit.data.items.get_indexer(each(page, ".outcomes bdi"))
    z, weight = np.polynomial.hermite_e.hermegauss(9)
    sharpness = np.exp(np.outer(fit.draws("sharpness_sd"), z))
    leads = [fit.draws(name)[:, a] - fit.draws(name)[:, b] for name in ("strength", "strength_2")]
    wins = np.array([expit(lead[:, None] * sharpness) @ weight / weight.sum() for lead in leads])
    assert shown_chances(page)[0] == pytest.approx(
        (wins.T * fit.draws("taste_share")).sum(1).mean(), abs=0.02
    )
    one(page, "#head-to-head option:last-child").click()
    assert shown_chances(page)[0] == pytest.approx(wins[1].mean(), abs=0.02)


@pytest.mark.parametrize("at", [{"date": "2021-03-01"}, {"surface": "clay"}])
def test_the_leaderboard_at_a_date_or_in_a_context_is_the_fits_own(visit, at):
    page, table = visit("tour"), FITS["tour"]().strengths(at=at)
    choose(page, "leaderboard", *at.values())
    table = table.loc[column(page, "Item")]
    assert numbers(page, "Strength") == pytest.approx(table["estimate"].tolist(), abs=0.006)
    assert numbers(page, "Contests") == table["contests"].tolist()
    assert numbers(page, "Rank") == pytest.approx(table["rank"].tolist(), abs=1)
    lower = [float(text.split()[0].replace("−", "-")) for text in column(page, "95% range")]
    assert lower == pytest.approx(table["lower"].tolist(), abs=0.02)
    assert not any(each(page, "#leaderboard img", "e.offsetWidth"))  # they are of another board


def test_any_item_can_be_followed_through_time(visit):
    page, fit = visit("tour"), FITS["tour"]()
    last = fit.strengths().index[-1]
    type_into(page, "Add to the plot", last, Keys.ENTER)
    one(page, ".chips button").click()
    assert each(page, ".chips button") == [*fit.strengths().index[1:3], last]
    assert len(each(page, "polyline")) == 3
    said = re.search(
        rf"{last} went from (\S+) at (\S+) to", one(page, "svg").get_attribute("aria-label")
    )
    then = fit.strengths(at={"date": said[2]}).loc[last, "estimate"]
    assert float(said[1].replace("−", "-")) == pytest.approx(then, abs=0.006)


def test_a_referee_opens_to_their_rankings_beside_the_panels(visit):
    page, fit = visit("camps"), FITS["camps"]()
    assert "The panel's order is that of the largest camp" in one(page, "#referees").text
    for position in (0, 7):
        button = page.find_elements("css selector", "#referees tbody button")[position]
        button.click()
        assert button.text in one(page, ".evidence h3").text
        evidence = fit.evidence(button.text).iloc[0]
        for nth, whose in enumerate(["ranking", "panel"], 1):
            assert " > ".join(each(page, f".evidence td:nth-child({nth}) bdi")) == evidence[whose]
