"""The command line. Nothing here imports NumPy or pandas until a command runs."""

import sys

from bayesrank.cli import process
from bayesrank.cli.commands import run

__all__ = ["main", "run"]


def main() -> None:
    """Run the command in `sys.argv`, as the whole of this process."""
    with process.owned():
        sys.exit(run(sys.argv[1:]))
