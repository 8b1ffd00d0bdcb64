"""Rankings never change, so what follows from them alone is worked out once."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from weakref import WeakKeyDictionary


def kept_with_data[T](function: Callable[..., T]) -> Callable[..., T]:
    """Keep `function(data, *keys)` for as long as the data live. It must not refer to them."""
    known: WeakKeyDictionary[Any, dict[Any, T]] = WeakKeyDictionary()

    @wraps(function)
    def kept(data: Any, *keys: Any) -> T:
        own = known.setdefault(data, {})
        if keys not in own:
            own[keys] = function(data, *keys)
        return own[keys]

    return kept
