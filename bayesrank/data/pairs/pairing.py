"""What a fit remembers of a table with a row per match."""

from typing import NamedTuple


class Pairing(NamedTuple):
    """How columns became entries, so that coming matches can be read in the same way."""

    sides: tuple[str, str] = ("a", "b")
    """The columns of the two sides."""
    words: tuple[str, str] = ("a", "b")
    """What the sides are called, as in home and away."""
    indicators: tuple[str, ...] = ()
    """The covariate that is 1 for the first side, and any that is 1 for the second."""
    paired: tuple[tuple[str, str | None, str | None], ...] = ()
    """Each covariate that differs by side, with its column for either; None stands for zeros."""

    @property
    def first(self) -> str | None:
        """The covariate that marks the side shown first; None for winners and losers."""
        return self.indicators[0] if self.indicators else None
