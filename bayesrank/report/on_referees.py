"""The section on referees."""

from functools import partial

import pandas as pd

from bayesrank import plots
from bayesrank.errors import Option
from bayesrank.models.mixture.verdicts import doubt, without_absent_classes
from bayesrank.report import descriptions, tables
from bayesrank.report.charts import chart, n_named
from bayesrank.report.digest import Digest
from bayesrank.report.findings_on_referees import limits_on_verdicts, readings
from bayesrank.report.page import Part, Widget

_CLASSES = {
    "referee": "careful",
    "semi-referee": "at random",
    "reversed": "in reverse",
    "habit": "by habit",
}
_DOUBT = "Doubt is the chance that a referee was not ranking by the common order."
_AGREEMENT = (
    "Agreement is the share of a referee's pairs of items that go the panel's way; ranking at "
    "random gives about 50%."
)
_OF_CAMPS = (
    "The panel's order is that of the largest camp, so a careful referee of another may agree "
    "little with it."
)


def verdicts(digest: Digest) -> list[Part]:
    if (table := digest.referees) is None:
        return []
    caption = (
        "A long bar means that chance, or the opposite order, explains this referee's rankings "
        "better than the common order does. It is a reason to look again, and no proof."
    )
    if "log_ratio" in table:
        caption = "How much better the common order explains each referee than chance does."
    draw = partial(plots.referees, table, n_named(table))
    lead = _AGREEMENT if "log_ratio" in table else f"{_DOUBT} {_AGREEMENT}"
    parts: list[Part] = [
        lead if digest.camps is None else f"{lead} {_OF_CAMPS}",
        Widget("referees", [referee_table(digest, table)]),
        chart("Doubt about each referee", caption, descriptions.referees(table), draw),
    ]
    if (shares := digest.optional("shares")) is not None:
        shares = shares.rename(_CLASSES).rename_axis("kind")
        parts.append(tables.table("Shares among referees like these", shares, tables.SHARES, ""))
    return parts


def agreement(digest: Digest) -> list[Part]:
    """For a model that gives no verdicts."""
    if (table := digest.trusted_referees) is None:
        return []
    columns = [column._replace(is_minor=False) for column in tables.REFEREES]
    return [
        f"{_AGREEMENT} This fit trusts everyone, and a low share from a few contests may be luck. "
        "To test for carelessness, use " + Option(model="PlackettLuceMixture") + ".",
        Widget("referees", [tables.table("Referees", table, columns, "")]),
    ]


def referee_table(
    digest: Digest, frame: pd.DataFrame, most: int = tables.MOST_SEARCHED
) -> tables.HtmlTable:
    frame = frame.assign(
        reading=readings(frame, digest.threshold, is_firm=not limits_on_verdicts(digest))
    )
    if "log_ratio" not in frame:
        frame = without_absent_classes(frame.assign(doubt=doubt))
    whole = tables.given_by("fit.referees()", "referees")
    return tables.table("Referees", frame, tables.REFEREES, whole, most)
