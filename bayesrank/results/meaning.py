"""What a leaderboard holds equal, and what it includes, in plain words."""

from collections.abc import Callable, Iterable, Iterator

from bayesrank.terms.design import Design
from bayesrank.terms.groups import Group


def what_strength_holds(design: Design, listed: Callable[[Iterable[str]], str]) -> Iterator[str]:
    """Up to four sentences; `listed` quotes some names."""
    roles = design.roles
    equal = [group.name for group in design.groups if isinstance(group, Group)]
    own, averaged = [], []
    for block, columns in design.encoder.by_block():
        if not roles.is_trait[columns].all():
            equal.append(block.name)
        elif block.inputs <= set(roles.trait_columns):
            own.append(block.name)
        else:
            averaged.append(block.name)
    if walk := design.walk:
        yield (
            f"Strength is as of {walk.clock.spelt(walk.moments[-1])}, measured from the average of "
            f"the {walk.are_active(walk.moments[-1]).sum():,} active items; those away for over "
            f"{walk.clock.duration(walk.longest_break)} hold no rank."
        )
    if equal:
        yield f"Strength holds {listed(equal)} equal for all."
    if own:
        yield f"Strength includes each item's own {listed(own)}."
    if averaged:
        yield f"Strength is the average over the contexts in {listed(averaged)}."
