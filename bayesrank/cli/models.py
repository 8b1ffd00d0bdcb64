"""From a command's options to a checked model and its fit."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import bayesrank as br
from bayesrank.cli import messages
from bayesrank.cli.options import Sampling
from bayesrank.cli.parsing import assignments, given, number_of
from bayesrank.errors import ModelError, Option, check_choice

if TYPE_CHECKING:
    from bayesrank.data.rankings import Rankings
    from bayesrank.models.specification import Specification
    from bayesrank.results.fit import Fit


def specify(name: str, options: dict[str, Any], priors: Sequence[str] | None) -> Any:
    """Make the model of the class named, and refuse options that it has no use for."""
    kind = getattr(br, name)
    known = {field.name for field in dataclasses.fields(kind)}
    for option, value in given(options).items():
        if option not in known:
            shown = Option(**{option: value if isinstance(value, bool) else None})
            raise ModelError(shown + f" does not apply to the {name} model. Leave it out.")
    model = kind(**given(options), priors=priors_of(priors))
    for prior in priors_of(priors):
        check_choice("For this model, the name in --prior", prior, model.priors_used())
    return model


def priors_of(priors: Sequence[str] | None) -> dict[str, float]:
    pairs = assignments("--prior", "NAME=VALUE", priors)
    return {name: number_of("--prior", value) for name, value in pairs}


def roles_of(roles: Sequence[str] | None) -> dict[str, str] | None:
    """Split each TERM=ROLE at its last equals sign, since a term may hold a comparison."""
    found = {}
    for assignment in roles or ():
        term, _, role = assignment.rpartition("=")
        if not term:
            raise ModelError(f"--role is {assignment!r}; give it as TERM=ROLE, as in age=trait.")
        found[term.strip()] = role.strip()
    return found or None


def check_method(model: "Specification", method: str, sampling: Sampling) -> None:
    """Refuse a method that the model lacks, and options that the method would ignore."""
    model.check_method(method)
    usual = vars(br.Priors())
    priors = [name for name, value in vars(model.priors).items() if value != usual[name]]
    chosen = model.methods[method]
    unused = [f"--{name}" for name in given(vars(sampling)) if name not in chosen.options]
    unused += [f"--prior {name}" for name in priors if name not in chosen.priors(model)]
    if unused:
        raise ModelError(f"{unused[0]} does not apply to --method {method}. Leave it out.")


def fitted(
    model: "Specification",
    data: "Rankings",
    method: str | None,
    seed: int | None,
    sampling: Sampling,
) -> Any:
    from bayesrank.inference.method import Settings  # --help must not wait for it

    name, _ = model.method_for(model.usable(data), method, Settings(seed, **vars(sampling)))
    if model.methods[name].is_slow:
        messages.note(f"Fitting {type(model).__name__} by {name}...")
    return model.fit(data, method, seed=seed, progress=messages.progress(), **vars(sampling))


def diagnose(fit: "Fit") -> None:
    """Give the verdict on a fit, and whatever its warnings have not said already."""
    diagnosis = fit.diagnose()
    for sentence in diagnosis.choices:
        messages.note(sentence)
    for sentence in (*diagnosis.problems, *diagnosis.notes):
        messages.warning(sentence)
    say = messages.note if diagnosis.ok else messages.warning
    say(messages.worded(repr(diagnosis)).partition("\n")[0])
