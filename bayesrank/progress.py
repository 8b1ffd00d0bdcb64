"""Progress on standard error: a bar for a person watching, and a line now and then in a log."""

import contextlib
import sys
import threading
from collections.abc import Iterable, Iterator, Sized
from time import monotonic
from typing import ClassVar

import lazy_loader

_rich, *_ = lazy_loader.attach("rich", ["console", "markup", "progress"])  # loaded to show a bar

QUIET_SECONDS = 15.0
"""Work that is done by then logs nothing, and no two lines are closer together."""


def has_bar(progress: bool | None) -> bool:
    return progress is not False and (sys.stderr.isatty() or "ipykernel" in sys.modules)


class Log:
    """Prints how far some work has come, where there is no bar and `progress` is not False."""

    _last_line: ClassVar[float] = -float("inf")

    def __init__(self, label: str, progress: bool | None, patience: float = 1.0) -> None:
        self.label, self.is_on = label, progress is not False and not has_bar(progress)
        self.started, self.pause = monotonic(), patience * QUIET_SECONDS

    def report(self, done: int | None = None, total: int | None = None) -> None:
        """Print a line if one is due. They come further apart as the work goes on."""
        now = monotonic()
        elapsed, silence = now - self.started, now - max(self.started, Log._last_line)
        if not self.is_on or silence < max(self.pause, elapsed / 10):
            return
        Log._last_line = now
        count = "still at work" if done is None else f"{done:,}"
        count += f" of {total:,}" if total else ""
        minutes, seconds = divmod(round(elapsed), 60)
        line = f"{self.label}: {count} after {minutes}:{seconds:02}"
        with contextlib.suppress(OSError, ValueError):  # a closed log must not end the work
            print(line, file=sys.stderr, flush=True)


def tracked[T](
    steps: Iterable[T], label: str, progress: bool | None = None, total: int | None = None
) -> Iterator[T]:
    """Yield the steps, and show how many are done."""
    if has_bar(progress):
        console, label = _rich("console").Console(stderr=True), _rich("markup").escape(label)
        yield from _rich("progress").track(steps, label, total, console=console, transient=True)
        return
    log, total = Log(label, progress), len(steps) if isinstance(steps, Sized) else total
    for done, step in enumerate(steps, 1):
        yield step
        log.report(done, total)


@contextlib.contextmanager
def at_work(label: str, progress: bool | None) -> Iterator[None]:
    """For work with no steps to count. It is logged only while nothing within it is."""
    log, is_done = Log(label, progress, patience=2.0), threading.Event()

    def watch() -> None:
        while not is_done.wait(log.pause / 10):
            log.report()

    if log.is_on:
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        is_done.set()
