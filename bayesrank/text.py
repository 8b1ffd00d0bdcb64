"""Keep users' text visible and inert, wherever it is shown."""

import re

from bayesrank.errors import Message, parts_of

# Control codes, line separators, the marks that reverse the direction of a line, and the code
# points that UTF-8 or XML cannot hold.
_CONTROLS = (
    "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"
)
_IN_PROSE = re.compile(f"[{_CONTROLS}]")
_IN_LABEL = re.compile(f"[\t\n{_CONTROLS}]")


def prose(text: str) -> str:
    """Spell out control characters, but keep tabs and line ends."""
    if isinstance(text, Message):  # its options are quoted already
        return Message(*(p if isinstance(p, Message) else prose(p) for p in parts_of(text)))
    return _IN_PROSE.sub(_spelled, text)


def label(value: object) -> str:
    """Spell out control characters, line ends too."""
    return _IN_LABEL.sub(_spelled, str(value))


def _spelled(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()
