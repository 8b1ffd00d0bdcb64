"""Progress bars on standard error."""

import sys
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.markup import escape
from rich.progress import track


def is_shown(progress: bool | None) -> bool:
    """Show a bar if asked to, and by default wherever a person is watching."""
    if progress is None:
        return sys.stderr.isatty() or "ipykernel" in sys.modules
    return progress


def tracked[T](
    steps: Iterable[T], label: str, progress: bool | None = None, total: int | None = None
) -> Iterator[T]:
    """Yield the steps under a progress bar."""
    if not is_shown(progress):
        return iter(steps)
    return iter(track(steps, escape(label), total, console=Console(stderr=True), transient=True))
