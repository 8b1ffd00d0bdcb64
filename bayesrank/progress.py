"""Progress bars on standard error."""

import sys
from collections.abc import Iterable, Iterator

import lazy_loader

_rich, *_ = lazy_loader.attach("rich", ["console", "markup", "progress"])  # loaded to show a bar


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
    console, label = _rich("console").Console(stderr=True), _rich("markup").escape(label)
    return iter(_rich("progress").track(steps, label, total, console=console, transient=True))
