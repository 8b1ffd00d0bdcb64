"""A fit as one netCDF file. The format is described in docs/reference/saving.md."""

import importlib
import json
import os
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5netcdf
import h5py
import numpy as np

from bayesrank.errors import StorageError, listing, warn
from bayesrank.files import PathLike, failing_late, write_whole
from bayesrank.storage.checks import check_fit
from bayesrank.storage.fields import MalformedError
from bayesrank.storage.migration import migrated
from bayesrank.storage.schema import FIT, FITS, FORMAT, SCHEMA
from bayesrank.storage.values import Reader, Record, Trace, Writer, as_bytes

_GROUP = "bayesrank"
_PLAIN_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32}
_MOST_COMPRESSION = 1100  # deflate's bound


def save(fit: Any, path: PathLike) -> None:
    """Write a fit whole, or leave the path as it was."""
    if SCHEMA.kind_of(fit) not in FITS:
        raise StorageError(f"A {type(fit).__name__} is not one of bayesrank's own kinds of fit.")
    try:
        record = FIT.store(fit, SCHEMA)
        _checked(record)  # a file that would not load must not replace one that does
    except MalformedError as error:
        raise StorageError(f"This fit cannot be saved: {error}.") from None
    writer = Writer()
    kind, held = writer.encode(record)["record"]
    trace = writer.trace
    groups = (
        None if trace is None else {n: _described(g, writer) for n, g in trace.children.items()}
    )
    manifest = json.dumps({"kind": kind, "fields": held, "trace": groups}, allow_nan=False)

    def write(part: Path) -> None:
        with failing_late(part) as stream, h5netcdf.File(stream, "w") as file:
            for name in groups or ():
                _write_draws(file.create_group(name), trace[name])
            _write(file, kind, np.frombuffer(manifest.encode(), np.uint8), writer)

    write_whole(path, write)
    if writer.as_text:
        warn(f"Cells of type {listing(sorted(writer.as_text))} in the data were saved as text.")


def read(path: PathLike) -> Any:
    """Read a fit, and check all of it before any kernel sees it."""
    if not isinstance(path, str | os.PathLike):
        raise StorageError(f"path is a {type(path).__name__}; give a file's name.")
    path = Path(os.path.expanduser(path))
    _check_readable(path)
    try:
        with h5py.File(path, "r", locking=False) as file:
            found = _format_of(file, path)
            record = migrated(*_read(file, path.stat().st_size), found)
        fit = _checked(record)
    except (StorageError, MemoryError):
        raise
    except Exception as error:  # HDF5, Arrow, pandas and our own classes each have their kinds
        raise StorageError(
            f"{str(path)!r} is damaged, or was not written whole ({error}). Restore it from a "
            "copy, or fit and save again."
        ) from error
    return fit


def _checked(record: Record) -> Any:
    """The fit that a record describes, if all of it is sound."""
    FIT.check(record, SCHEMA, {}, "fit")
    fit = FIT.restore(record, SCHEMA)
    check_fit(fit)
    return fit


def _write(file: h5netcdf.File, kind: str, manifest: np.ndarray, writer: Writer) -> None:
    file.attrs["bayesrank_format"] = FORMAT
    file.attrs["bayesrank_version"] = version("bayesrank")
    file.attrs["bayesrank_kind"] = kind
    group = file.create_group(_GROUP)
    group.attrs["checksum"] = zlib.crc32(manifest.data)
    group.dimensions = {"character": len(manifest), "byte": writer.n_bytes}
    group.create_variable("manifest", ("character",), data=manifest)
    arrays, start = group.create_variable("arrays", ("byte",), np.uint8), 0
    for piece in filter(len, writer.pieces):
        arrays[start : start + len(piece)] = piece
        start += len(piece)


def _described(group: Any, writer: Writer) -> dict[str, Any]:
    """What netCDF would not keep exactly of a trace's group, and the checksums of its draws."""
    return {
        "variables": {
            name: [variable.dims, variable.dtype.str, zlib.crc32(as_bytes(variable.values).data)]
            for name, variable in group.data_vars.items()
        },
        "coords": writer.encode({name: coord.values for name, coord in group.coords.items()}),
        "attrs": writer.encode(dict(group.attrs)),
    }


def _write_draws(group: h5netcdf.Group, dataset: Any) -> None:
    """Write a group of a trace as xarray would."""
    group.attrs.update(dataset.attrs)
    group.dimensions = dict(dataset.sizes)
    for name, variable in dataset.variables.items():
        values = _plain_labels(variable.values) if name in dataset.coords else variable.values
        if values.dtype == bool:
            group.create_variable(name, variable.dims, data=values.view(np.int8))
            group[name].attrs["dtype"] = "bool"
        else:
            dtype = h5py.string_dtype() if values.dtype == object else values.dtype
            group.create_variable(name, variable.dims, dtype, values)


def _plain_labels(labels: np.ndarray) -> np.ndarray:
    """Labels for other programs to read: whole numbers if all are, and otherwise text."""
    if all(type(label) is int and abs(label) < 2**63 for label in labels.tolist()):
        return labels.astype(np.int64)
    text = (str(label).encode(errors="replace").decode() for label in labels)
    return np.array([label.replace("\0", "?") for label in text], object)


def _check_readable(path: Path) -> None:
    try:
        with path.open("rb") as file:
            is_netcdf = file.read(8) == b"\x89HDF\r\n\x1a\n"
    except OSError as error:
        raise StorageError(f"{str(path)!r} cannot be read: {error.strerror}.") from None
    if not is_netcdf:
        raise StorageError(
            f"{str(path)!r} is not a saved fit, or its start is damaged. Give a file that was "
            "written by fit.save or --save; read rankings with br.read."
        )


def _format_of(file: h5py.File, path: Path) -> int:
    if "bayesrank_format" not in file.attrs:
        raise StorageError(
            f"{str(path)!r} is netCDF or HDF5, but not a saved fit. Give a file that was written "
            "by fit.save or --save; open a bare trace with arviz.from_netcdf."
        )
    if (found := int(np.squeeze(file.attrs["bayesrank_format"]))) > FORMAT:
        raise StorageError(
            f"{str(path)!r} was saved by a newer bayesrank, in format version {found}; this one "
            f"reads up to version {FORMAT}. Upgrade bayesrank."
        )
    return found


def _read(file: h5py.File, n_bytes: int) -> tuple[Record, Trace]:
    text = _dataset(file, _GROUP, "manifest", n_bytes)[()].tobytes()
    if zlib.crc32(text) != np.squeeze(file[_GROUP].attrs["checksum"]):
        raise ValueError("its manifest does not match its checksum")
    manifest, reader = json.loads(text), Reader(_dataset(file, _GROUP, "arrays", n_bytes))
    if manifest["trace"] is not None:
        reader.trace = _read_trace(file, manifest["trace"], reader, n_bytes)
    return reader.record(manifest["kind"], manifest["fields"]), Trace(reader.trace)


def _read_trace(file: h5py.File, described: dict[str, Any], reader: Reader, n_bytes: int) -> Any:
    xr, groups = importlib.import_module("xarray"), {}  # point fits load without it
    for group, held in described.items():
        variables = {}
        for name, (dims, dtype, checksum) in held["variables"].items():
            draws = _dataset(file, group, name, n_bytes)[()].view(dtype)
            if zlib.crc32(as_bytes(draws).data) != checksum:
                raise ValueError(f"the draws of {name!r} do not match their checksum")
            variables[name] = (dims, draws)
        labels, attrs = reader.decode(held["coords"]), reader.decode(held["attrs"])
        groups[group] = xr.Dataset(variables, labels, attrs)
    return xr.DataTree.from_dict(groups)


def _dataset(file: h5py.File, group: str, name: str, n_bytes: int) -> h5py.Dataset:
    """A numeric array that lies in this file. HDF5 could also follow links, or load plug-ins."""
    node = file
    for step in (group, name):
        if "/" in step or not isinstance(node.get(step, getlink=True), h5py.HardLink):
            raise ValueError(f"{group}/{name} is missing")
        node = node[step]
    layout = node.id.get_create_plist()
    filters = {layout.get_filter(n)[0] for n in range(layout.get_nfilters())}
    is_plain = not (node.is_virtual or node.external) and filters <= _PLAIN_FILTERS
    if not is_plain or node.dtype.kind not in "biuf" or node.nbytes > _MOST_COMPRESSION * n_bytes:
        raise ValueError(f"{group}/{name} is not a plain array")
    return node
