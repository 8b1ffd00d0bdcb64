"""Headless Chromium, and the chances that a page works out in it beside those of the fit."""

import os
import shutil

import numpy as np
import pandas as pd

from bayesrank.report.digest import Digest, quietly
from bayesrank.report.explorer.scores import scores
from bayesrank.report.page import Page, Section, Widget

FLAGS = [
    "--headless=new",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]


def is_installed():
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


def chromium():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def load(browser, path, width=1200, theme="light", height=800):
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    emulate(browser, theme)
    browser.get("about:blank")
    browser.get(path.as_uri())
    return ready(browser)


def emulate(browser, theme, media=""):
    features = [{"name": "prefers-color-scheme", "value": theme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})


def ready(browser):
    browser.execute_script("return started.then(() => null)")
    return browser


def each(page, selector, expression="e.textContent"):
    script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
    return page.execute_script(script, selector)


def write_without_plots(fit, path):
    """The parts of a report that its scripts draw; gives their data."""
    with quietly():
        data = scores(Digest(fit))
    sections = [Section(name, [Widget(name)]) for name in ("pair", "leaderboard")]
    Page("", "", [], sections=sections, data={"scores": data}).document(path)
    return data


_CHANCES = """
const [cases] = arguments;
return started.then(({ scores }) => cases.map(({ a, b, date, context, weights }) => {
  const view = { date: scores.dates[date], context: scores.contexts[context] };
  return Object.values(chances(scores, a, b, view, weights));
}));
"""


def errors(browser, fit, path, n_cases=60):
    """Cases by win, draw and loss: the page's chance less the fit's.

    Half are of two names alone, against `head_to_head`. Half are at a random date, context and
    conditions, against `predict`. Rivals are near in rank, where chances are least certain.
    """
    data, rng = write_without_plots(fit, path), np.random.default_rng(1)
    names = pd.Series(fit.data.items, fit.data.items.astype(str))[data["names"]].to_numpy()
    has_views = bool(data["dates"] or data["contexts"] or data["conditions"])
    cases, expected = [], []
    for turn in range(n_cases):
        case, columns = _view(data, rng) if has_views and turn % 2 else ({}, {})
        items = data["dates"][case["date"]]["items"] if "date" in case else range(len(names))
        items = np.setdiff1d(items, data["unbounded"])
        a = rng.choice(items[np.take(data["league"], items) == 0])
        rivals = items[(np.take(data["league"], items) == 0) & (items != a)]
        b = rng.choice(rivals[np.argsort(abs(rivals - a))][: max(len(rivals) // 3, 4)])
        cases.append({"weights": []} | case | {"a": int(a), "b": int(b)})
        pair = list(names[[a, b]])
        with quietly():
            if columns:
                win, loss = fit.predict(
                    pd.DataFrame({"item": pair} | _traits(fit, pair) | columns)
                )["p_win"]
            else:
                win, loss = fit.head_to_head(pair).to_numpy()[[0, 1], [1, 0]]
        expected.append([win, 1 - win - loss, loss])
    return np.array(load(browser, path).execute_script(_CHANCES, cases)) - expected


def _traits(fit, pair):
    """A leaderboard takes a number that varies for an item, such as age, at the item's mean."""
    items, found = fit.data.items[fit.data.item], {}
    for name in fit.design.roles.trait_columns:
        column = fit.data.column(name)
        by_item = column.groupby(items).agg("mean" if column.dtype == float else "first")
        found[name] = by_item[pair].array
    return found


def _view(data, rng):
    """A random state of the page's menus, and the columns that say the same to `predict`."""
    case, columns = {"weights": []}, {}
    if data["dates"]:
        case["date"] = int(rng.integers(len(data["dates"])))
        columns[data["clock"]["name"]] = data["dates"][case["date"]]["label"]
    if data["contexts"]:
        case["context"] = int(rng.integers(len(data["contexts"])))
        context = data["contexts"][case["context"]]
        columns[context["column"]] = context["label"]
    for condition in data["conditions"]:
        combination = np.zeros(2, int)
        for menu in condition["menus"]:
            chosen = np.resize(rng.integers(len(menu["labels"]), size=2 - menu["isShared"]), 2)
            columns[menu["name"].replace(" and ", ":")] = [
                _value(menu["labels"][n]) for n in chosen
            ]
            combination = combination * len(menu["labels"]) + chosen
        for sign, n in zip((1, -1), combination, strict=True):
            case["weights"] += [[row, sign * weight] for row, weight in condition["weights"][n]]
    for crossing in [name for name in columns if ":" in name]:
        cells = zip(*(level.split(":") for level in columns.pop(crossing)), strict=True)
        columns |= zip(crossing.split(":"), map(list, cells), strict=True)
    return case, columns


def _value(label):
    return {"no": 0, "yes": 1}.get(label, label)
