import datetime as dt
import json
import os
import shutil
import subprocess
import sys
import tracemalloc
import zlib
from dataclasses import dataclass, fields, replace
from decimal import Decimal

import arviz as az
import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import bayesrank as br
from bayesrank.errors import BayesRankWarning, Either, Option, StorageError, parts_of
from bayesrank.inference.joint_mode import pooled_objective
from bayesrank.results.posterior import Posterior
from bayesrank.storage import netcdf as storage
from bayesrank.storage.fields import FLAG, NUMBER, Added, Kind, Part, Schema
from bayesrank.storage.schema import FITS, FORMAT, SCHEMA
from bayesrank.storage.values import Reader, Record, Writer
from bayesrank.terms.term import RandomTerm
from tests.results.saved_fits import SAVED, as_json, races, tables

pytestmark = pytest.mark.filterwarnings("ignore")

FILES = sorted(SAVED.glob("*/*.nc"))
POSTERIOR = SAVED / "format-1" / "bradley-terry_posterior_nuts.nc"


@pytest.fixture(scope="module")
def fit():
    return br.load(POSTERIOR)


@pytest.fixture
def path(tmp_path):
    return shutil.copy(POSTERIOR, tmp_path / "fit.nc")


def assert_same(loaded, fit):
    assert (type(loaded), loaded.model, repr(loaded)) == (type(fit), fit.model, repr(fit))
    expected, found = tables(fit), tables(loaded)
    assert list(found) == list(expected)
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, check_exact=True)
    if fit.data is not None:
        pd.testing.assert_frame_equal(loaded.data.to_frame(), fit.data.to_frame(), check_exact=True)
        assert repr(loaded.data.summary()) == repr(fit.data.summary())
    if fit.method == "nuts":
        assert loaded.posterior.trace.identical(fit.posterior.trace)


def with_trace(fit, trace):
    return replace(fit, posterior=replace(fit.posterior, trace=trace))


def save_unchecked(fit, path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storage, "_checked", lambda record: None)
        fit.save(path)


def round_trip(value):
    writer = Writer()
    stored = json.loads(json.dumps(writer.encode(value), allow_nan=False))
    return Reader(np.concatenate([np.empty(0, np.uint8), *writer.pieces])).decode(stored)


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_files_of_every_format_give_their_recorded_tables(file, tmp_path):
    fit = br.load(file)
    found = tables(fit)
    for name, recorded in json.loads(file.with_suffix(".json").read_text()).items():
        now, then = pd.DataFrame(**as_json(found[name])), pd.DataFrame(**recorded)
        # Parts of a prediction are simulated, and a release may do that differently.
        error = 0.02 if name == "predict" else 1e-6
        if "p_positive" in then:  # an SD has none
            then.loc[then.index.str.startswith("sd("), "p_positive"] = np.nan
            now, then = (each.astype({"p_positive": float}) for each in (now, then))
        pd.testing.assert_frame_equal(now[then.columns], then, atol=error, check_dtype=False)
    fit.save(tmp_path / "again.nc")
    assert_same(br.load(tmp_path / "again.nc"), fit)


def test_every_kind_of_fit_has_a_file():
    current = (SAVED / f"format-{FORMAT}").glob("*.nc")
    assert {SCHEMA.kind_of(br.load(file)) for file in current} == set(FITS)


def test_every_class_of_fit_posterior_and_term_has_a_kind():
    known = {kind.cls for kind in SCHEMA.kinds.values()}
    classes = [br.Fit, Posterior, RandomTerm]
    for parent in classes:
        classes += [c for c in parent.__subclasses__() if c.__module__.startswith("bayesrank")]
    assert {c for c in classes if not c.__subclasses__()} <= known


@pytest.mark.parametrize("name", SCHEMA.kinds)
def test_the_schema_covers_every_field_of_its_class(name):
    assert SCHEMA.kinds[name].uncovered() == set()


def test_the_schema_covers_the_encoder(fit):
    keys = SCHEMA.kinds["design"].fields["encoder"].keys
    assert {each.name for each in fields(fit.design.encoder)} == set(keys)
    assert set(json.loads(fit.design.encoder.to_json())) == set(keys)


def test_a_field_that_the_schema_lacks_is_never_lost_in_silence(fit, path, monkeypatch):
    kind = SCHEMA.kinds["priors"]
    less = {name: each for name, each in kind.fields.items() if name != "draw"}
    monkeypatch.setitem(SCHEMA.kinds, "priors", replace(kind, fields=less))
    with pytest.raises(StorageError, match="'priors' lacks draw"):
        fit.save(path)


@dataclass(frozen=True)
class Renamed:
    pull: float
    fading: object = "auto"


def test_a_class_can_change_while_its_files_stay_the_same(monkeypatch):
    monkeypatch.setattr(Kind, "cls", Renamed)
    held = {"effect": NUMBER, "fading": Added(FLAG, earlier=False)}
    schema = Schema({"toy": Kind("toy:Renamed", held, attributes={"effect": "pull"})})
    assert Part("toy").restore(Record("toy", {"effect": 2.0}), schema) == Renamed(2.0, False)


@pytest.mark.parametrize("file", sorted(SAVED.glob("format-1/*.nc")), ids=lambda file: file.stem)
def test_format_1_loads_as_the_plain_model_with_every_term_a_condition(file):
    fit = br.load(file)
    assert "auto" not in [getattr(fit.model, each.name) for each in fields(fit.model)]
    assert set(fit.effects()["role"]) <= {"condition", "group"}


def test_format_1_keeps_its_unshrunk_item_means_and_its_report(fit):
    columns = pd.DataFrame(fit.design.matrix)
    np.testing.assert_allclose(fit.design.roles.item_means, columns.groupby(fit.data.item).mean())
    np.testing.assert_allclose(fit.design.roles.centre, columns.mean(), atol=1e-12)
    assert fit.strengths().index[0] in fit.report()


def test_format_1_keeps_the_mean_of_strengths_that_unequal_teams_show():
    fit = br.load(SAVED / "format-1-rarer" / "unequal_teams_mcem.nc")
    objective = pooled_objective(fit.model, fit.data, fit.design)
    assert set(fit.own) == {"strength_mean", "log_draw"}
    assert fit.own == objective.own_parameters(fit.point)
    assert np.isfinite(fit.strengths(reference="p1")["sd"]).all()


def test_notes_keep_their_options(fit, path):
    note = "Pass " + Option(marks={"WV": "absent"}) + Either(python="a", command_line="b")
    replace(fit, notes=(note,)).save(path)
    (loaded,) = br.load(path).notes
    _, option, either = parts_of(loaded)
    assert loaded == note
    assert (option.name, option.value, either.command_line) == ("marks", {"WV": "absent"}, "b")


@pytest.mark.parametrize(
    "items",
    [
        ["NA", "None", "007", "7", "Räikkönen", "=1+1", "<b>", "a/b"],
        [7, 1, 2, 3, 4, 5, 6, 2**40],
        [7, "7", 2.5, "x\0y", "nan", "b", "c", dt.date(2024, 1, 1)],
        list(pd.date_range("2024", periods=8, tz="Asia/Seoul")),
    ],
    ids=["text", "numbers", "mixed", "times"],
)
def test_a_posterior_keeps_its_labels_and_opens_in_arviz(items, tmp_path):
    rng = np.random.default_rng(1)
    data = br.Rankings.from_orderings([[items[k] for k in rng.permutation(8)] for _ in range(5)])
    fit = br.BradleyTerry().fit(data, seed=1, draws=50, tune=50, chains=2)
    fit.save(tmp_path / "fit.nc")
    loaded = br.load(tmp_path / "fit.nc")
    assert_same(loaded, fit)
    assert list(map(type, loaded.data.items)) == list(map(type, data.items))
    with az.from_netcdf(tmp_path / "fit.nc") as trace:
        np.testing.assert_array_equal(
            trace["posterior"]["strength"], fit.idata["posterior/strength"]
        )
        assert trace["sample_stats"]["diverging"].dtype == bool
        assert trace["posterior"].attrs["sampling_time"] > 0


def test_a_point_fit_keeps_a_sparse_design_and_loads_without_pymc(tmp_path):
    frame = races(contests=300)
    frame["kart/type"] = np.random.default_rng(1).integers(12, size=len(frame))
    fit = br.BradleyTerry("poly(x, 2) + C(`kart/type`)").fit(br.Rankings.from_long(frame), "mle")
    assert not isinstance(fit.design.matrix, np.ndarray)
    fit.save(tmp_path / "fit.nc")
    assert_same(br.load(tmp_path / "fit.nc"), fit)
    code = (
        "import sys, bayesrank as br; fit = br.load(sys.argv[1]); fit.predict(['p1', 'p2']);"
        "fit.save(sys.argv[1]);"
        "assert not {'pymc', 'arviz_stats', 'xarray'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "fit.nc"], check=True)


def test_columns_keep_their_types():
    times = pd.date_range("2024", periods=3, tz="Europe/Oslo")
    columns = {
        "text": ["NA", None, ""],
        "objects": pd.Series(["a", "b", "c"], dtype=object),
        "mixed": [1, "1", None],
        "odd": [Decimal("1.10"), (1, "a"), pd.NA],
        "nested": [[1, 2], {"a": b"\xff"}, np.float32(0.5).item()],
        "nullable": pd.array([1, None, 2**62], "Int64"),
        "flags": pd.array([True, None, False]),
        "string": pd.array(["a", None, "b"], "string"),
        "arrow": pd.array([1.5, None, 2], "float64[pyarrow]"),
        "category": pd.Categorical([3, None, 1], [3, 2, 1], ordered=True),
        "bins": pd.cut([1, 2, 3], 2),
        "zoned": times,
        "naive": times.tz_localize(None),
        "dates": times.date,
        "gaps": times - times[0],
        "periods": pd.period_range("2024", periods=3, freq="M"),
        "small": np.array([1, np.nan, np.inf], np.float32),
    }
    frame = pd.DataFrame(columns).set_axis(pd.MultiIndex.from_arrays([[1, 1, 2], list("aba")]))
    pd.testing.assert_frame_equal(round_trip(frame), frame, check_exact=True)
    pd.testing.assert_frame_equal(round_trip(frame[[]]), frame[[]])


scalars = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(), st.binary(), st.dates()
)


@given(
    st.recursive(scalars, lambda inner: st.tuples(inner, inner) | st.dictionaries(st.text(), inner))
)
def test_plain_values_come_back_exactly(value):
    assert repr(round_trip(value)) == repr(value)


def test_a_cell_that_is_any_other_object_is_saved_as_text(fit, path):
    covariates = fit.data.covariates.assign(note=[range(3)] * fit.data.n_entries)
    with pytest.warns(BayesRankWarning, match=r"'range'.*as text"):
        replace(fit, data=replace(fit.data, covariates=covariates)).save(path)
    assert br.load(path).data.covariates["note"].iloc[0] == "range(0, 3)"


def test_an_interrupted_save_leaves_the_old_file_and_nothing_else(fit, path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        replace(fit, seconds=1.0).save(path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == POSTERIOR.read_bytes()


@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.9, 0.9999])
def test_so_does_a_save_that_runs_out_of_room(fit, path, share):
    fit.save(whole := path.with_name("whole.nc"))
    room = int(share * whole.stat().st_size)
    whole.unlink()
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        with pytest.raises(StorageError, match="too large"):
            fit.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == POSTERIOR.read_bytes()


def test_saving_holds_no_copy_of_the_draws(fit, path):
    trace = fit.posterior.trace.copy()
    trace["posterior"]["padding"] = xr.DataArray(
        np.zeros((2, 50, 50_000)), dims=["chain", "draw", "k"]
    )
    tracemalloc.start()
    with_trace(fit, trace).save(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10


def test_permissions_are_ordinary_and_links_are_followed(fit, path):
    plain, new, link = (path.with_name(name) for name in ("plain", "new.nc", "link.nc"))
    plain.touch()
    fit.save(new)
    assert new.stat().st_mode == plain.stat().st_mode
    path.chmod(0o600)
    link.symlink_to(path)
    replace(fit, seconds=123.0).save(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    assert br.load(path).seconds == 123


def test_bad_destinations(fit, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "no" / "fit.nc", tmp_path / "pipe", 3):
        with pytest.raises(StorageError):
            fit.save(path)
    assert (tmp_path / "pipe").is_fifo()


def test_files_that_are_no_fit(fit, tmp_path):
    (tmp_path / "table.csv").write_text("contest,item,rank\n")
    (tmp_path / "empty.nc").touch()
    fit.idata.to_netcdf(tmp_path / "trace.nc")
    causes = {"table.csv": "not a saved fit", "empty.nc": "not a saved fit"}
    for name, cause in (causes | {"trace.nc": "bare trace", "none.nc": "cannot be read"}).items():
        with pytest.raises(StorageError, match=f"{name}.*{cause}"):
            br.load(tmp_path / name)


def test_a_newer_file_asks_for_an_upgrade(path):
    with h5py.File(path, "r+") as file:
        file.attrs["bayesrank_format"] = FORMAT + 1
    with pytest.raises(StorageError, match=r"newer.*Upgrade"):
        br.load(path)


def test_damage_is_refused_or_harmless(fit, path):
    whole, refused = POSTERIOR.read_bytes(), 0
    for length in (100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(StorageError, match="damaged"):
            br.load(path)
    for at in range(8, len(whole), len(whole) // 120):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
        try:
            loaded = br.load(path)
        except StorageError:
            refused += 1
        else:
            assert loaded.posterior.trace.identical(fit.posterior.trace)
            assert loaded.data.to_frame().equals(fit.data.to_frame())
    assert refused > 30


def edit_manifest(path, old, new):
    with h5py.File(path, "r+") as file:
        group = file["bayesrank"]
        text = group["manifest"][()].tobytes()
        assert old.encode() in text
        text = text.replace(old.encode(), new.encode())
        del group["manifest"]
        group["manifest"], group.attrs["checksum"] = np.frombuffer(text, np.uint8), zlib.crc32(text)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("center(x)", "open('ran', 'w')"),
        ('["priors"', '["pathlib:Path"'),
        ("bradley-terry posterior", "rankings"),
        ('"<i4"', '"|O"'),
    ],
)
def test_a_file_cannot_bring_code_or_classes(path, monkeypatch, old, new):
    monkeypatch.chdir(path.parent)
    edit_manifest(path, old, new)
    with pytest.raises(StorageError, match="damaged"):
        br.load(path)
    assert list(path.parent.iterdir()) == [path]


def test_a_link_to_another_file_is_not_followed(path):
    other = shutil.copy(path, path.with_name("other.nc"))
    with h5py.File(path, "r+") as file:
        del file["posterior"]
        file["posterior"] = h5py.ExternalLink(other, "/posterior")
    with pytest.raises(StorageError, match="damaged"):
        br.load(path)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("item", lambda values: values + 1),
        ("item", np.zeros_like),
        ("referee", lambda values: values - 1),
        ("starts", lambda values: values * 2),
        ("place", lambda values: values * 2),
        ("place", lambda values: values.astype(float)),
        ("weight", lambda values: values[1:]),
    ],
)
def test_arrays_that_kernels_index_with_are_checked(fit, path, name, change):
    data = replace(fit.data, **{name: change(getattr(fit.data, name))})
    save_unchecked(replace(fit, data=data), path)
    with pytest.raises(StorageError, match="damaged"):
        br.load(path)


def test_draws_must_suit_the_data(fit, path):
    short = with_trace(fit, fit.posterior.trace.isel(item=slice(3)))
    with pytest.raises(StorageError, match=r"cannot be saved.*draws of strength"):
        short.save(path)
    save_unchecked(short, path)
    with pytest.raises(StorageError, match="draws of strength"):
        br.load(path)
