"""What only the program that owns the process may set: streams, signals, collector, allocator."""

import contextlib
import gc
import io
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator

from bayesrank.backend.allocator import keep_scratch_memory
from bayesrank.files import discard_unfinished

_SECONDS_UNCOLLECTED = 3.0
_SHOW_CURSOR = b"\x1b[?25h\n"


@contextlib.contextmanager
def owned() -> Iterator[None]:
    """Write UTF-8, end at once on Ctrl-C, and spend little on collecting garbage."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    _watch_for_signals()
    _pause_collector()
    keep_scratch_memory()
    try:
        yield
    finally:
        gc.freeze()  # spares a last sweep of all that was imported
        _drop_unwritable_output()


def _pause_collector() -> None:
    """Imports make many objects and little garbage, and a short command ends soon after them."""
    gc.disable()
    timer = threading.Timer(_SECONDS_UNCOLLECTED, gc.enable)
    timer.daemon = True
    timer.start()


def _watch_for_signals() -> None:
    """Answer from a thread: compiled code defers KeyboardInterrupt, and LLVM can swallow it."""
    listener, notifier = socket.socketpair()
    notifier.setblocking(False)
    signal.set_wakeup_fd(notifier.detach())
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as it is for a script's background job
            signal.signal(number, lambda *_: None)
    threading.Thread(target=_end_on_signal, args=(listener,), daemon=True).start()


def _end_on_signal(listener: socket.socket) -> None:
    while (number := listener.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        continue
    try:
        discard_unfinished()
        os.write(2, _SHOW_CURSOR * os.isatty(2) + b"Interrupted.\n")
    finally:
        os._exit(128 + number)


def _drop_unwritable_output() -> None:
    """Keep Python from complaining, as it exits, of a failure that was already handled."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
