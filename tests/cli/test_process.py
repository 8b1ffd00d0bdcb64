"""What only a real process shows: imports, streams and signals."""

import os
import signal
import subprocess
import sys
import time
from importlib.metadata import version

import pytest

COMMAND = [sys.executable, "-m", "bayesrank"]
SLOW_SAVE = """
import time
import bayesrank as br
from bayesrank.cli import main

def save(fit, path):
    path.write_text("half")
    print("writing", flush=True)
    time.sleep(600)

br.Fit.save = save
main()
"""
ANNOUNCED = """
import {module} as module
from bayesrank.cli import main

def announced(*args, work=module.{function}, **options):
    print("begun", flush=True)
    return work(*args, **options)

module.{function} = announced
main()
"""

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.split("|")[-1].strip() for line in lines if line.startswith("import time")}


def test_help_imports_no_numerics():
    modules = imported("fit", "--help")
    assert "typer" in modules
    assert not modules & {"numpy", "pandas", "scipy", "numba"}


def test_a_point_fit_imports_nothing_that_only_sampling_or_compiling_needs(cli, league):
    assert cli("fit --method mle --formula x1", league).status == 0  # fills the kernels' cache
    modules = imported("fit", league, "--method", "mle", "--formula", "x1")
    assert "pandas" in modules
    heavy = {"pymc", "pytensor", "arviz", "xarray", "matplotlib", "scipy.stats", "scipy.optimize"}
    assert not modules & heavy
    assert "numba.np.linalg" not in modules


def test_the_version(cli):
    assert cli("--version") == (0, f"bayesrank {version('bayesrank')}\n", "")


def test_output_is_utf8_in_any_locale():
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [*COMMAND, "simulate", "racing", "--format", "table"],
        capture_output=True,
        env=os.environ | locale,
        check=True,
    )
    assert "─" in done.stdout.decode("utf-8")


@posix
@pytest.mark.parametrize("players", ["6", "5000"])
def test_a_closed_pipe_is_quiet(players):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "simulate", "racing", "--players", players],
        stdout=writer,
        stderr=subprocess.PIPE,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@posix
@pytest.mark.parametrize(
    ("program", "words"),
    [
        (ANNOUNCED.format(module="bayesrank.backend.compilation", function="compile_model"), ""),
        (ANNOUNCED.format(module="nutpie", function="sample"), "--tune 5000000"),
        (SLOW_SAVE, "--method mle"),
    ],
    ids=["compiling", "sampling", "saving"],
)
def test_ctrl_c_leaves_no_file_and_no_process(league, tmp_path, program, words):
    (tmp_path / "fit.nc").write_text("old")
    arguments = ["fit", str(league), "--save", "fit.nc", "--quiet", *words.split()]
    with subprocess.Popen(
        [sys.executable, "-c", program, *arguments],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() in (b"begun\n", b"writing\n")
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=10)
        finally:
            process.kill()
    assert (process.returncode, out, err) == (130, b"", b"Interrupted.\n")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"fit.nc": "old"}
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
