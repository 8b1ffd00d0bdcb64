"""From paths, standard input and archives to the bytes of each file."""

import bz2
import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from bayesrank.data.files import preflib
from bayesrank.data.limits import MAX_UNPACKED_BYTES, check_unpacked_size
from bayesrank.errors import DataError, Option, listing

Source = str | os.PathLike[str] | IO[Any]

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
ZIP = b"PK\x03\x04"
UNPACKING_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)

_TABLES = (".csv", ".tsv", *WORKBOOK_SUFFIXES, *PARQUET_SUFFIXES, *JSON_SUFFIXES, *preflib.SUFFIXES)
_STREAMS: dict[str, tuple[bytes | tuple[bytes, ...], Any]] = {
    ".gz": (b"\x1f\x8b", gzip),
    ".bz2": (tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)), bz2),
    ".xz": (b"\xfd7zXZ\x00", lzma),
}
_PARTS_OF_WORKBOOKS = {"[Content_Types].xml", "META-INF/manifest.xml"}


class File(NamedTuple):
    """The unpacked bytes of one file."""

    name: str
    """As the user would look it up."""
    suffix: str
    """That of the format, inside any compression."""
    raw: bytes


def open_files(paths: Source | Iterable[Source], member: str | None) -> list[File]:
    """Read each source whole, and unpack it."""
    is_list = isinstance(paths, list | tuple | Iterator) and not hasattr(paths, "read")
    sources: list[Any] = list(paths) if is_list else [paths]  # type: ignore[arg-type]
    if not sources:
        raise DataError("The list of files is empty. Check the pattern that made it.")
    places = [os.path.realpath(s) for s in sources if isinstance(s, str | os.PathLike)]
    if len(set(places)) < len(places):
        twice = next(place for place in places if places.count(place) > 1)
        raise DataError(
            f"The file {Path(twice).name!r} is given twice, so its contests would count double. "
            "Give it once."
        )
    packed = [_opened(source) for source in sources]
    files = [file for each in packed for file in _unpacked(each, member)]
    if member is not None and [f.name for f in files] == [f.name for f in packed]:
        raise DataError(Option.named("member") + " applies only to a zip archive. Leave it out.")
    for file in files:
        if not file.raw or file.raw.isspace():
            raise DataError(f"The file {file.name!r} is empty. Check that it was saved in full.")
    return files


def _opened(source: Any) -> File:
    if isinstance(source, str | os.PathLike) and str(source) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise DataError("The file '-' is standard input, but nothing is piped into it.")
        return File("standard input", "", _bytes_of(getattr(sys.stdin, "buffer", sys.stdin)))
    if isinstance(source, io.IOBase):
        name = str(getattr(source, "name", "stream"))
        return File(name, Path(name).suffix.lower(), _bytes_of(source))
    if not isinstance(source, str | os.PathLike):
        raise DataError(
            f"Expected the path of a file, not {type(source).__name__}. For a frame, use "
            "Rankings.from_long, from_pairs or from_ranks."
        )
    name = os.fspath(source)
    path = Path(os.path.expanduser(name))
    try:
        if path.is_dir():
            raise DataError(f"{name!r} is a folder. Give the path of a file in it, or of several.")
        return File(name, path.suffix.lower(), path.read_bytes())
    except OSError as error:
        raise DataError(
            f"The file {name!r} cannot be opened: {error.strerror}. Check the path."
        ) from None


def _bytes_of(stream: Any) -> bytes:
    content = stream.read()
    return content.encode() if isinstance(content, str) else content


def _unpacked(file: File, member: str | None) -> list[File]:
    try:
        if file.raw.startswith(ZIP) and file.suffix not in WORKBOOK_SUFFIXES:
            return _unzipped(file, member)
        return [_decompressed(file)]
    except UNPACKING_ERRORS as error:
        raise DataError(
            f"The file {file.name!r} cannot be unpacked ({error}). It may be damaged, cut short "
            "or protected by a password: fetch it again, or unpack it first."
        ) from None


def _decompressed(file: File) -> File:
    path = Path(file.name.lower())
    suffix = Path(path.stem).suffix if path.suffix in _STREAMS else file.suffix
    for magic, library in _STREAMS.values():
        if file.raw.startswith(magic):
            with library.open(io.BytesIO(file.raw)) as stream:
                # Seeking unpacks without keeping, so a refusal takes no memory.
                check_unpacked_size(repr(file.name), stream.seek(MAX_UNPACKED_BYTES + 1))
                stream.seek(0)
                return File(file.name, suffix, stream.read())
    return File(file.name, suffix, file.raw)


def _unzipped(file: File, member: str | None) -> list[File]:
    with zipfile.ZipFile(io.BytesIO(file.raw)) as archive:
        if _PARTS_OF_WORKBOOKS & set(archive.namelist()):
            return [file]
        names = _members(file.name, archive.namelist(), member)
        # zipfile reads no more than the size that the archive states.
        check_unpacked_size(repr(file.name), sum(archive.getinfo(n).file_size for n in names))
        return [
            File(f"{file.name}/{name}", Path(name).suffix.lower(), _member(archive, name))
            for name in names
        ]


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as stream:
        return stream.read(archive.getinfo(name).file_size + 1)


def _members(archive: str, names: list[str], member: str | None) -> list[str]:
    """The files that `member` matches, or else the one table beside notes and hidden files."""
    names = sorted({name for name in names if _is_visible_file(name)})
    if member is not None:
        found = [name for name in names if name == member] or [
            name
            for name in names
            if fnmatchcase(name, member) or fnmatchcase(PurePosixPath(name).name, member)
        ]
        if not found:
            raise DataError(
                f"Nothing in {archive!r} matches "
                + Option(member=member)
                + f". It holds {listing(names)}."
            )
        return found
    tables = [name for name in names if name.lower().endswith(_TABLES)] or names
    if not tables:
        raise DataError(f"The archive {archive!r} holds no file.")
    if len(tables) > 1:
        raise DataError(
            f"The archive {archive!r} holds {listing(tables)}. Read one with "
            + Option(member=tables[0])
            + ", or several as one with "
            + Option(member=f"*{PurePosixPath(tables[0]).suffix}")
            + "."
        )
    return tables


def _is_visible_file(name: str) -> bool:
    hidden = any(part.startswith((".", "__MACOSX", "~$")) for part in PurePosixPath(name).parts)
    return not (hidden or name.endswith("/"))
