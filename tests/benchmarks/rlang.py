"""Timing a model of R's `survival` package, from a frame to its table."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.harness import Unavailable

_SCRIPT = """
suppressMessages(library(survival))
frame <- read.csv(commandArgs(TRUE))
seconds <- c(Inf, Inf)
for (run in 1:3) {
  started <- Sys.time()
  rows <- PREPARE
  ready <- Sys.time()
  table <- coef(summary(fit <- CALL))
  seconds <- pmin(seconds, as.numeric(Sys.time()) - as.numeric(c(started, ready)))
  if (seconds[1] > 2) break
}
cat(sprintf("%.15g", c(seconds, fit$loglik[2], table[, "coef"], table[, "se(coef)"])))
"""


def survival(call, frame, prepare="frame"):
    """Give the least seconds with and without `prepare`, which makes the call's `rows`.

    Then the log-likelihood, the coefficients and their errors.
    """
    if shutil.which("Rscript") is None:
        raise Unavailable("R is not installed")
    with tempfile.TemporaryDirectory() as folder:
        script, table = Path(folder, "fit.R"), Path(folder, "rows.csv")
        script.write_text(_SCRIPT.replace("CALL", call).replace("PREPARE", prepare))
        frame.to_csv(table, index=False)
        printed = subprocess.check_output(["Rscript", script, table], text=True)
    whole, fitting, maximum, *rest = map(float, printed.split())
    return whole, fitting, maximum, *np.split(np.array(rest), 2)


def numbered(matrix):
    """A design's columns under names that R takes, and the formula's right side."""
    matrix = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    columns = {f"x{n}": column for n, column in enumerate(matrix.T)}
    return columns, " + ".join(columns)
