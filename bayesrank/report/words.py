"""Names and numbers as a reader meets them."""

import itertools
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from bayesrank import text
from bayesrank.errors import Message, parts_of

_LONGEST_NAME, _LONGEST_TITLE = 60, 300
# The data keep their selection only as these sentences; a name leads one that not all parts share.
_SELECTION = re.compile(r"""(?P<part>['"].*?['"]: )*Only rows whose (?P<test>.*) were kept\.""")


def clipped(value: object, most: int) -> str:
    """A label on one line, without its middle if it is long. A message keeps its options."""
    if isinstance(value, Message):
        return Message(
            *(p if isinstance(p, Message) else clipped(p, most) for p in parts_of(value))
        )
    label = text.label(value)
    return label if len(label) <= most else f"{label[: most * 2 // 3]}…{label[-(most // 3) :]}"


def without_advice(message: str) -> str:
    """The sentences before the first that names an option."""
    parts = parts_of(message)
    plain = list(itertools.takewhile(lambda part: not isinstance(part, Message), parts))
    opening = "".join(plain)
    return opening if len(plain) == len(parts) else re.sub(r"(^|(?<=\.) )[^.]*$", "", opening)


def title(
    given: str | None, sources: Sequence[str], otherwise: str, reading: Sequence[str] = ()
) -> str:
    """By default, the names of the data's files, and which of their rows were kept."""
    if given is not None and str(given).strip():
        return clipped(given, _LONGEST_TITLE)
    files = [clipped(source, _LONGEST_NAME) for source in sources if source != "standard input"]
    subject = series(files[:2], len(files)) or otherwise
    found = list(filter(None, map(_SELECTION.match, reading)))
    if any(each["part"] for each in found):
        return f"{subject}, in part"
    tests = " and ".join(each["test"] for each in found)
    return clipped(f"{subject}, where {tests}", _LONGEST_TITLE) if tests else subject


def name(value: object) -> str:
    """A label in quotation marks, for a sentence."""
    label = clipped(value, _LONGEST_NAME)
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in label):
        label = f"\N{FIRST STRONG ISOLATE}{label}\N{POP DIRECTIONAL ISOLATE}"
    return f"“{label}”"


def series(parts: Iterable[str], total: int = 0, last: str = "and") -> str:
    """Join as "a, b and c", and count those of `total` that are not given."""
    parts = list(parts)
    if total > len(parts):
        parts.append(f"{total - len(parts):,} more")
    return f" {last} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def names(labels: Iterable[object], most: int = 4) -> str:
    labels = list(labels)
    return series(map(name, labels[:most]), len(labels))


def percent(share: float, decimals: int = 0) -> str:
    """A probability, which is never rounded to a certainty."""
    least = 10.0**-decimals
    if share * 100 < least:
        return f"<{least:g}%"
    if share * 100 > 100 - least:
        return f">{100 - least:g}%"
    return "–" if math.isnan(share) else f"{share:.{decimals}%}"


def chance(share: float, decimals: int = 0) -> str:
    """As `percent`, for a sentence."""
    return percent(share, decimals).replace("<", "under ").replace(">", "over ")


def fixed(value: float, decimals: int = 2) -> str:
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞" if value > 0 else "−∞"
    return f"{value:z,.{decimals}f}".replace("-", "−")


def significant(value: float) -> str:
    """For numbers in the data's own units, which may be of any size."""
    if not math.isfinite(value) or value == 0 or 0.01 <= abs(value) < 1e6:
        return fixed(value, 3 if abs(value) < 100 else 0)
    return f"{value:.3g}".replace("-", "−")


def whole(value: float) -> str:
    return fixed(value, 0)


def span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else fixed(value, 3)
