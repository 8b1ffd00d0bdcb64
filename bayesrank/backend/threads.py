"""Using state that the whole process shares, from any thread, and leaving it as it was found."""

import contextlib
import importlib
import re
import threading
import warnings
from collections.abc import Iterator
from typing import Any

_pytensor_lock, _counting = threading.Lock(), threading.Lock()
_WARNING_STATE = "filters", "showwarning", "_showwarnmsg_impl"


class _Use(threading.local):
    """This thread's hold on PyTensor."""

    flags: dict[str, Any]
    held: contextlib.ExitStack | None = None

    def begin(self) -> None:
        pytensor = importlib.import_module("pytensor")
        with contextlib.ExitStack() as stack:
            stack.enter_context(_pytensor_lock)
            stack.enter_context(pytensor.config.change_flags(**self.flags))
            with contextlib.suppress(ImportError, AttributeError):
                cache = importlib.import_module("bayesrank.backend.cache")
                stack.enter_context(cache.for_new_functions(pytensor.__version__))
            self.held = stack.pop_all()

    def end(self) -> None:
        held, self.held = self.held, None
        if held is not None:
            held.close()


_use = _Use()


@contextlib.contextmanager
def pytensor_in_use(**flags: Any) -> Iterator[None]:
    """Build or compile graphs, one thread at a time, under the outermost call's flags."""
    if _use.held is not None:
        yield
        return
    _use.flags = flags
    _use.begin()
    try:
        yield
    finally:
        _use.end()


@contextlib.contextmanager
def pytensor_set_aside() -> Iterator[None]:
    """Let other threads use PyTensor while this one runs compiled code."""
    was_held = _use.held is not None
    _use.end()
    yield  # after an error the hold stays given up, so that Ctrl-C waits for no other thread
    if was_held:
        _use.begin()


class _InThisThread:
    """Stands for a filter's regular expression."""

    def __init__(self, pattern: str) -> None:
        self.pattern, self.thread = pattern, threading.get_ident()

    def match(self, text: str) -> bool:
        return threading.get_ident() == self.thread and bool(re.match(self.pattern, text))


@contextlib.contextmanager
def ignoring(category: type[Warning], message: str = "") -> Iterator[None]:
    """Ignore this thread's warnings of a kind; `catch_warnings` would replace every thread's."""
    filters: Any = warnings.filters
    filters.insert(0, entry := ("ignore", _InThisThread(message), category, None, 0))
    try:
        yield
    finally:
        holders: list[Any] = [filters, warnings.filters]  # another thread may have made a copy
        for holder in holders:
            with contextlib.suppress(ValueError):
                holder.remove(entry)


class _Callers:
    inside = 0
    threads: set[int]
    found: dict[str, Any]


@contextlib.contextmanager
def warnings_left_as_found() -> Iterator[None]:
    """Restore how warnings are handled, once the last of some overlapping calls has ended.

    Numba, pandas and xarray use `catch_warnings`. Where two threads' uses overlap, the later one
    restores the earlier one's temporary state, which may be to swallow every warning.
    """
    with _counting:
        if not _Callers.inside:
            _Callers.threads = set()
            _Callers.found = {name: getattr(warnings, name) for name in _WARNING_STATE}
        _Callers.inside += 1
        _Callers.threads.add(threading.get_ident())
    try:
        yield
    finally:
        with _counting:
            _Callers.inside -= 1
            if not _Callers.inside and len(_Callers.threads) > 1:
                vars(warnings).update(_Callers.found)
