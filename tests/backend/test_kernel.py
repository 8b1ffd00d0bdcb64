"""The kernels' cache, on a toy package outside ours. A fresh import stands for a new process."""

import importlib
import os
import subprocess
import sys
from collections import namedtuple

import numba
import pytest

from bayesrank.backend.digest import digest

FILES = {
    "__init__": "",
    "constants": "import numpy as np\nOFFSET = 100.0\nTABLE = np.array([1000.0])\nUNUSED = 1",
    "callee": """
from numba import types
from numba.extending import intrinsic, overload
from bayesrank.backend.kernel import kernel

@intrinsic
def small(_):
    return types.float64(), lambda context, *_: context.get_constant(types.float64, 0.5)

class Own(types.Type):
    pass

def stub():
    pass

@overload(stub)
def _():
    return lambda: 0.25
""",
    "factors": """
from bayesrank.backend.kernel import kernel

@kernel
def factor():
    "Twice."
    return 2.0

def unrelated():
    return "a"
""",
    "caller": """
import toy.constants
from bayesrank.backend.kernel import kernel
from toy.callee import small, stub
from toy.constants import TABLE
from toy.factors import factor

@kernel
def total(x):
    return x * factor() + toy.constants.OFFSET + TABLE[0] + small() + stub()
""",
}
TOTAL = 1102.75


class Toy:
    def __init__(self, folder):
        self.package, self.cache = folder / "toy", folder / "cache"
        self.package.mkdir()
        for name, source in FILES.items():
            (self.package / f"{name}.py").write_text(source)

    def edit(self, name, old, new):
        path = self.package / f"{name}.py"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]

    def run(self):
        """The answer, and whether the code came from the disk."""
        self.forget()
        total = importlib.import_module("toy.caller").total
        return total(1.0), bool(total.stats.cache_hits)


@pytest.fixture
def toy(tmp_path, monkeypatch):
    toy = Toy(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(toy.cache))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(toy.cache))
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path / "home"))
    yield toy
    toy.forget()


@pytest.mark.parametrize(
    ("name", "old", "new", "change"),
    [
        ("factors", "2.0", "3.0", 1),
        ("constants", "100.0", "200.0", 100),
        ("constants", "1000.0", "2000.0", 1000),
        ("callee", "0.5", "0.0", -0.5),
        ("callee", "0.25", "0.0", -0.25),
    ],
    ids=["kernel", "constant", "array", "intrinsic", "overload"],
)
def test_an_edit_to_what_a_kernel_uses_is_never_served_old_code(toy, name, old, new, change):
    assert toy.run() == (TOTAL, False)
    toy.edit(name, old, new)
    assert toy.run() == (TOTAL + change, False)


def test_other_edits_keep_the_code(toy):
    toy.run()
    toy.edit("constants", "UNUSED = 1", "UNUSED = 2")
    toy.edit("factors", '"a"', '"b"')
    toy.edit("factors", '"Twice."', '"Double."  # a comment')
    toy.edit("caller", "@kernel", "\n\n@kernel")
    assert toy.run() == (TOTAL, True)


def test_an_edit_to_the_module_of_an_arguments_type_changes_the_key(toy):
    """A kernel may use a type's operators, as `mills_ratio` does, and name nothing beside them."""

    def key():
        toy.forget()
        return digest(numba.types.UniTuple(importlib.import_module("toy.callee").Own("own"), 2))

    before = key()
    assert key() == before
    toy.edit("callee", "0.25", "0.0")
    assert key() != before


def test_what_a_closure_holds_is_part_of_the_key():
    def scaling(factor):
        return numba.njit(lambda x: factor * x)

    assert digest(scaling(2.0)) == digest(scaling(2.0)) != digest(scaling(3.0))


def test_the_order_of_an_arguments_fields_is_part_of_the_key():
    kinds = [numba.typeof(namedtuple("Pair", fields)(1.0, 2.0)) for fields in ("a b", "b a")]
    assert digest(kinds[0]) != digest(kinds[1])


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"", lambda code: code[: len(code) // 2], lambda code: code[:-9] + bytes(9)],
    ids=["emptied", "truncated", "overwritten"],
)
def test_a_damaged_cache_is_mended(toy, damage):
    toy.run()
    for path in toy.cache.rglob("*.nbc"):
        path.write_bytes(damage(path.read_bytes()))
    assert [toy.run(), toy.run()] == [(TOTAL, False), (TOTAL, True)]


def test_a_failed_write_leaves_no_old_maths_in_use(toy, full_disk):
    toy.run()
    toy.edit("factors", "2.0", "3.0")
    with full_disk():
        assert toy.run() == (TOTAL + 1, False)
    assert toy.run() == (TOTAL + 1, False)
    assert not list(toy.cache.parent.rglob("*.tmp"))


def test_without_our_cache_numbas_own_serves_and_follows_edits(toy, monkeypatch):
    monkeypatch.setitem(sys.modules, "bayesrank.backend.cache", None)
    assert [toy.run(), toy.run()] == [(TOTAL, False), (TOTAL, True)]
    assert list(toy.cache.rglob("*.nbi"))
    toy.edit("factors", "2.0", "3.0")
    assert toy.run() == (TOTAL + 1, False)


def test_an_op_follows_its_kernel(toy):
    import pytensor
    import pytensor.tensor as pt

    from bayesrank.backend.op import KernelOp

    def through_pytensor():
        toy.forget()

        class Total(KernelOp):
            kernel = importlib.import_module("toy.caller").total
            itypes = otypes = (pt.dscalar,)

            def output_shapes(self, shape):
                return [shape]

        x = pt.dscalar()
        return pytensor.function([x], Total()(x), mode="NUMBA")(1.0)

    assert through_pytensor() == TOTAL
    toy.edit("factors", "2.0", "3.0")
    assert through_pytensor() == TOTAL + 1


def test_every_process_gives_our_kernels_the_same_keys():
    """An address in a key would have each process compile again."""
    program = """
import importlib, pathlib, bayesrank
from numba.extending import is_jitted
from bayesrank.backend.digest import digest

root = pathlib.Path(bayesrank.__file__).parent
for path in sorted([*root.glob("numerics/*.py"), *root.glob("**/kernels/*.py")]):
    name = ".".join(path.relative_to(root.parent).with_suffix("").parts)
    print(name, digest(*filter(is_jitted, vars(importlib.import_module(name)).values())))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        ).splitlines()
        for seed in "12"
    )
    assert first == second != []
