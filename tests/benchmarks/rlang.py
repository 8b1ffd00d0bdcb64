"""Timing a model of R's `survival` package on a ready table."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import Unavailable

_SCRIPT = """
suppressMessages(library(survival))
rows <- read.csv(commandArgs(TRUE))
seconds <- Inf
for (run in 1:3) {
  seconds <- min(seconds, system.time(fit <- CALL)[["elapsed"]])
  if (seconds > 5) break
}
cat(sprintf("%.15g", c(seconds, fit$loglik[2], coef(fit), sqrt(diag(fit$var)))))
"""


def survival(call, rows):
    """Give the least seconds, the log-likelihood, the coefficients and their errors."""
    if shutil.which("Rscript") is None:
        raise Unavailable("R is not installed")
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "fit.R"), Path(folder, "rows.csv")
        script.write_text(_SCRIPT.replace("CALL", call))
        rows.to_csv(table, index=False)
        printed = subprocess.check_output(["Rscript", script, table], text=True)
    seconds, maximum, *rest = map(float, printed.split())
    return seconds, maximum, *np.split(np.array(rest), 2)


def numbered(matrix):
    """A design's columns under names that R takes, and the formula's right side."""
    matrix = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    columns = {f"x{n}": column for n, column in enumerate(matrix.T)}
    return columns, " + ".join(columns)
