"""From bytes to text."""

import codecs
from typing import NamedTuple

import chardet

from bayesrank.errors import DataError, Option

# A few names in a short table are too little to tell legacy encodings apart, and a wider choice
# misreads Western European ones. The others are a matter for encoding=.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CANDIDATES = (*_UNICODE, "cp1252")
ASSUMED = "Windows-1252, assumed because it is not Unicode"


class Decoded(NamedTuple):
    """Text, and its encoding as a reader of the summary should see it."""

    text: str
    encoding: str


def decode(raw: bytes, encoding: str | None) -> Decoded:
    """Decode a file in the encoding given, or else as Unicode or Windows-1252."""
    used = (
        encoding
        or chardet.detect(raw, max_bytes=len(raw), include_encodings=_CANDIDATES)["encoding"]
    )
    if used is None:
        raise DataError(
            "The file is not text. Save it as CSV, xlsx or Parquet; if it is text, pass "
            + Option("encoding")
            + "."
        )
    try:
        text = raw.decode(used).removeprefix("\ufeff")
    except LookupError:
        raise DataError(
            Option.named("encoding") + f" is {used!r}; try a name such as 'utf-8' or 'cp1250'."
        ) from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"Line {line} is not {used} text. Save the file as UTF-8, or name its encoding, as in "
            + Option(encoding="cp1250")
            + "."
        ) from None
    name = codecs.lookup(used).name
    if encoding is None and name == "cp1252":
        return Decoded(text, ASSUMED)
    return Decoded(text, name.upper().removesuffix("-SIG"))
