"""The parts of a page, and their HTML."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata, resources
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from bayesrank import text
from bayesrank.files import PathLike, write_whole
from bayesrank.report.tables import HtmlTable

type Destination = PathLike | None


class Statement(NamedTuple):
    """A finding or an alert: a line to remember, and what it rests on."""

    headline: str
    detail: str


class Image(NamedTuple):
    source: str
    width: int
    height: int


class Chart(NamedTuple):
    """One plot, laid out for a wide screen and for a phone."""

    title: str
    caption: str
    wide: Image
    narrow: Image


class Facts(NamedTuple):
    """Names and their values."""

    title: str
    values: dict[str, str]


class Points(NamedTuple):
    """A list of sentences."""

    title: str
    lines: Sequence[str]


type Part = str | Chart | HtmlTable | Facts | Points


class Section(NamedTuple):
    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Page:
    """All text here is plain, and is escaped as it is rendered."""

    title: str
    subtitle: str
    findings: Sequence[Statement]
    failures: Sequence[Statement] = ()
    """Reasons not to rely on the findings; with `cautions`, they stand above them."""
    cautions: Sequence[Statement] = ()
    limits: Sequence[str] = ()
    status: str = ""
    sections: Sequence[Section] = field(default_factory=list)

    def document(self, path: Destination = None) -> str:
        """The whole page, which is also written to `path`, whole or not at all."""
        script = _asset("report.js")
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        html = _render(
            "report.html",
            page=self,
            style=_asset("parts.css") + _asset("report.css"),
            script=script,
            digest=digest,
            version=metadata.version("bayesrank"),
        )
        if path is not None:
            write_whole(path, lambda part: part.write_bytes(html.encode()))
        return html

    def cell(self) -> str:
        """A fragment for a notebook, with no script, in the notebook's own colours."""
        return _render("cell.html", page=self, style=_asset("parts.css"))


def _render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def _asset(name: str) -> Markup:
    return Markup(resources.files(__package__).joinpath("templates", name).read_text("utf-8"))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(str(__package__)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"kind": lambda part: type(part).__name__, "prose": text.prose}
    return templates
