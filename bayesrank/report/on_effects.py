"""The section on effects."""

from functools import partial

from bayesrank import plots
from bayesrank.report import descriptions, tables, words
from bayesrank.report.charts import chart
from bayesrank.report.digest import Digest
from bayesrank.report.findings_on_effects import is_joint
from bayesrank.report.page import Note, Part
from bayesrank.results.meaning import plain_names


def effects(digest: Digest) -> list[Part]:
    fit = digest.fit
    if digest.chances is None:
        return []
    aside = ", draws aside" if digest.has_draws else ""
    lead = (
        "Take two entries that are equal in strength and all else, so that each wins half the "
        f"time{aside}. Then change one thing for one of them."
    )
    if fit.has("noise"):
        lead += " Both entries have typical noise."
    if any(map(partial(is_joint, fit.design), fit.design.encoder.blocks)):
        lead += " Rows that share a name cannot move alone: read them together."
    caption = "Dots are estimates and lines are 95% ranges; grey ones include 50%, no effect."
    title = "Chance of beating an equal rival"
    chances = digest.chances.set_index("contrast").rename_axis("entry against rival")
    seen = descriptions.ranges(title, chances, words.chance, "chance")
    return [
        lead,
        chart(title, caption, seen, partial(plots.effects, fit, "chance")),
        tables.table("Effects as chances", chances, tables.CHANCES, ""),
        effect_table(digest),
        Note(
            "Roles: a condition is given to an item from outside, and changes for it. A trait "
            "describes the item: it is nearly constant, or follows from its results."
        ),
    ]


def effect_table(digest: Digest, most: int = tables.MOST_SEARCHED) -> tables.HtmlTable:
    assert digest.effects is not None
    frame = digest.effects.rename(plain_names([digest.fit.design]))
    whole = tables.given_by("fit.effects()", "effects")
    return tables.table("Effects on strength, per unit", frame, tables.EFFECTS, whole, most)
