"""Refusing to sample what memory cannot hold; nutpie would abort the interpreter."""

import contextlib
import math
import os
from pathlib import Path

from bayesrank.errors import LimitError, Option, joined

_PER_DRAW, _PER_CHAIN = 150, 60_000  # bytes of the sampler's statistics, and of a chain's records
_RESERVED_PER_VALUE = 84  # bytes of address space that nutpie asks for at each step
_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"


def check_memory(size: int, draws: int, tune: int, chains: int) -> None:
    """Refuse a run of `size` values a draw that needs more than the machine has."""
    if shortage := lacking(size, draws, tune, chains):
        needed, limit = (bytes_ // 10**8 for bytes_ in shortage)
        given = [Option(draws=int(draws)), Option(tune=int(tune)), Option(chains=int(chains))]
        raise LimitError(
            "Sampling with "
            + joined(", ", given if chains > 1 else given[:2])
            + f" needs at least {needed // 10:,}.{needed % 10} GB of memory, and the limit here is "
            f"{limit / 10:,.1f} GB. Ask for fewer."
        )


def lacking(size: int, draws: int, tune: int, chains: int) -> tuple[int, int] | None:
    """The bytes that a run needs and the limit that they exceed, if they do."""
    size, draws, tune, chains = map(int, (size, draws, tune, chains))
    per_step = 8 * size + _PER_DRAW
    # A chain reserves room for its tuning steps as well, in one piece, though it keeps none.
    held = chains * (draws * per_step + _PER_CHAIN) + (draws + tune) * per_step
    reserved = chains * (draws + tune) * (_RESERVED_PER_VALUE * size + _PER_DRAW)
    for needed, limit in (held, memory()), (max(held, reserved), _address_space()):
        if needed > limit:
            return needed, int(limit)
    return None


def memory() -> float:
    """The bytes of the machine, or of the container if it has fewer."""
    limits = [math.inf]
    with contextlib.suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def _address_space() -> float:
    """What is left under `ulimit -v`."""
    with contextlib.suppress(ImportError, OSError):
        import resource

        if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            pages = int(Path("/proc/self/statm").read_text().split()[0])
            return limit - pages * resource.getpagesize()
    return math.inf
