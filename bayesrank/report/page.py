"""The parts of a page, and their HTML."""

import base64
import contextlib
import hashlib
import json
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata, resources
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from bayesrank import text
from bayesrank.files import PathLike, write_whole
from bayesrank.report.tables import HtmlTable

type Destination = PathLike | None

_CELL_STYLES = ("parts",)
_STYLES = ("parts", "theme", "page", "tables", "controls", "explorer", "print")
_SCRIPTS = (
    *("elements", "tables", "finder", "scores", "chances"),
    *("views", "pair", "leaderboard", "history", "referees", "start"),
)
_wording: ContextVar[Callable[[str], str]] = ContextVar("wording", default=text.prose)


@contextlib.contextmanager
def worded_by(wording: Callable[[str], str]) -> Iterator[None]:
    """Let another interface word the options that a page's messages name."""
    token = _wording.set(wording)
    try:
        yield
    finally:
        _wording.reset(token)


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
    description: str
    """What it shows, for those who cannot see it."""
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


class Note(NamedTuple):
    """Small print."""

    text: str


class Widget(NamedTuple):
    """A place that a script fills, from the page's data."""

    script: str
    parts: Sequence["Part"] = ()
    """What it shows at first, and without a script."""


type Part = str | Chart | HtmlTable | Facts | Points | Note | Widget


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
    """Reasons not to rely on the findings. They stand above them, and `cautions` just below."""
    cautions: Sequence[Statement] = ()
    limits: Sequence[str] = ()
    status: str = ""
    sections: Sequence[Section] = field(default_factory=list)
    data: Mapping[str, Any] = field(default_factory=dict)
    """For the widgets."""

    def document(self, path: Destination = None) -> str:
        """The whole page, which is also written to `path`, whole or not at all."""
        script = _assets("scripts/{}.js", _SCRIPTS)
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        html = _render(
            "report.html",
            page=self,
            style=_assets("styles/{}.css", _STYLES),
            data=_packed(self.data),
            script=script,
            digest=digest,
            version=metadata.version("bayesrank"),
        )
        if path is not None:
            write_whole(path, lambda part: part.write_bytes(html.encode()))
        return html

    def cell(self) -> str:
        """A fragment for a notebook, with no script, in the notebook's own colours."""
        return _render("cell.html", page=self, style=_assets("styles/{}.css", _CELL_STYLES))


def _render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(values)


def _assets(pattern: str, names: Sequence[str]) -> Markup:
    folder = resources.files(__package__) / "templates"
    return Markup("".join(folder.joinpath(pattern.format(n)).read_text("utf-8") for n in names))


def _packed(data: object) -> str:
    """Compressed JSON in base64, which is small, and in which no text can become markup."""
    spelt = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return base64.b64encode(zlib.compress(spelt.encode(), 4)).decode()


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(str(__package__)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "kind": lambda part: type(part).__name__,
        "prose": lambda words: _wording.get()(words),
        "packed": _packed,
    }
    return templates
