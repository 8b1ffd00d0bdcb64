"""Tell whether stored replicates came from the function that is about to run."""

import hashlib
import inspect
import pickle
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, ModuleType


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprint(function: object) -> str:
    """Hash a function's code, with the helpers and constants that it takes from its own module.

    The rest of that module is left out, so that rewording a table does not repeat a study.
    """
    return digest("\n".join(_describe(function, None, [])))


def _describe(value: object, home: str | None, seen: list[object]) -> Iterator[str]:
    if isinstance(value, partial):
        yield from _describe((value.func, value.args, value.keywords), home, seen)
    elif isinstance(value, dict):
        yield from _describe(list(value.items()), home, seen)
    elif isinstance(value, list | tuple):
        yield f"{len(value)} values"
        for part in value:
            yield from _describe(part, home, seen)
    elif isinstance(value, set | frozenset):
        yield from sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield from _describe((value.co_code, value.co_names, value.co_consts), home, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif inspect.ismethod(value):
        yield from _describe((value.__func__, value.__self__), home, seen)
    elif callable(value) and isinstance(function := inspect.unwrap(value), FunctionType):
        yield function.__qualname__
        if home in (None, function.__module__) and function not in seen:
            seen.append(function)
            yield from _describe(_parts(function), function.__module__, seen)
    else:
        yield _contents(value)


def _parts(function: FunctionType) -> list[object]:
    names = dict.fromkeys(_names(function.__code__))
    return [
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        [cell.cell_contents for cell in function.__closure__ or ()],
        [function.__globals__[name] for name in names if name in function.__globals__],
    ]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _contents(value: object) -> str:
    try:
        return hashlib.sha256(pickle.dumps(value)).hexdigest()
    except (pickle.PicklingError, AttributeError, TypeError):
        return repr(value)
