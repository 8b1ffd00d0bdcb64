import shutil
import subprocess
import sys
from pathlib import Path

import bayesrank

CALLER = """
from bayesrank.backend.kernel import kernel
from bayesrank.numerics.probe_callee import factor

@kernel
def scaled(x):
    return x * factor()
"""
CALLEE = """
from bayesrank.backend.kernel import kernel

@kernel
def factor():
    return {}
"""
PROGRAM = """
import pytensor, pytensor.tensor as pt
from bayesrank.numerics.probe_caller import scaled
from bayesrank.backend.op import KernelOp

class Scaled(KernelOp):
    kernel, itypes, otypes = scaled, (pt.dscalar,), (pt.dscalar,)
    def output_shapes(self, shape):
        return [shape]

x = pt.dscalar()
print(scaled(1.0), pytensor.function([x], Scaled()(x), mode="NUMBA")(1.0))
"""


def test_an_edited_kernel_is_never_served_from_a_cache(tmp_path):
    package = shutil.copytree(Path(bayesrank.__file__).parent, tmp_path / "bayesrank")
    (package / "numerics/probe_caller.py").write_text(CALLER)
    for factor in ["2.0", "30.0"]:
        (package / "numerics/probe_callee.py").write_text(CALLEE.format(factor))
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.stdout.split() == [factor, factor], done.stderr
