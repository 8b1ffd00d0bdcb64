"""Parse a formula into terms, and refuse all that is not on a short list.

formulaic parses, but never evaluates: each factor stays a syntax tree, which `values`
interprets. So no formula, typed or loaded from a file, can run code.
"""

import ast
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from bayesrank.errors import ModelError, Option

MAX_CHARACTERS = 5_000
MAX_TERMS = 1_000  # a categorical term counts once, whatever its levels
MAX_EXPANSION = 20_000  # terms formed on the way, before repeats are merged
MAX_DEGREE = 10
MAX_NODES = 200  # in one factor

FUNCTIONS: dict[str, Any] = {
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sqrt": np.sqrt,
}
OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_OF_ONE_ARGUMENT = {"I", "center", "scale", *FUNCTIONS, *(f"np.{name}" for name in FUNCTIONS)}
_ALLOWED = (
    "column names (in backticks if they hold spaces or signs), numbers, arithmetic, comparisons, "
    f"I, {', '.join(FUNCTIONS)}, center, scale and, around a whole factor, poly(x, degree), C(x) "
    "and C(x, reference='level')"
)
_TEXT_OR_BACKTICKS = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`([^`]+)`""")
_ALIAS = re.compile(r"_quoted_\d+_")


@dataclass(frozen=True)
class Factor:
    """One side of a `:`, such as `log(x)` or `C(kart)`."""

    name: str
    tree: ast.expr
    """What to evaluate, inside any `C` or `poly`."""
    categorical: bool = False
    reference: object = None
    degree: int | None = None

    @property
    def inputs(self) -> set[str]:
        """The names of the data's columns that it uses."""
        nodes = list(ast.walk(self.tree))
        calls = (node.func for node in nodes if isinstance(node, ast.Call))
        functions = {part for call in calls for part in ast.walk(call)}
        return {node.id for node in nodes if isinstance(node, ast.Name) and node not in functions}


type FormulaTerm = tuple[Factor, ...]


def parse(formula: str) -> tuple[FormulaTerm, ...]:
    """Split a formula into checked terms, main effects first and with no intercept."""
    if not isinstance(formula, str):
        raise ModelError(f"The formula is {formula!r}; give it as text, such as 'x + C(kart)'.")
    if len(formula) > MAX_CHARACTERS:
        raise ModelError(f"The formula is longer than {MAX_CHARACTERS:,} characters; shorten it.")
    if not formula.strip():
        return ()
    names = dict.fromkeys(name.strip() for name in formula.split("+"))
    if all(name.isidentifier() for name in names) and len(names) <= MAX_TERMS:
        return tuple((Factor(name, ast.Name(name)),) for name in names)
    return _parse(formula)


@lru_cache(maxsize=64)
def _parse(formula: str) -> tuple[FormulaTerm, ...]:
    # formulaic garbles backticked names inside calls, so it is given aliases for them.
    aliases: dict[str, str] = {}
    text = _TEXT_OR_BACKTICKS.sub(
        lambda found: found[1] or aliases.setdefault(found[2], f"_quoted_{len(aliases)}_"), formula
    )
    quoted = {alias: name for name, alias in aliases.items()}
    terms = tuple(
        tuple(_factor(factor, quoted) for factor in term.factors)
        for term in _terms(text, formula)
        if str(term) != "1"
    )
    if sum(math.prod(factor.degree or 1 for factor in term) for term in terms) > MAX_TERMS:
        raise _too_many(formula)
    return terms


def _too_many(formula: str) -> ModelError:
    return ModelError(
        f"The formula {formula!r} expands to too many terms (the limit is {MAX_TERMS:,}); "
        "list the interactions that you want."
    )


def _terms(text: str, formula: str) -> Any:
    import formulaic  # a plain sum of columns never pays for the import

    try:
        _check_expansion(formulaic.parser.DefaultFormulaParser().get_ast(text), formula)
        terms = formulaic.Formula(text)
    except ModelError:
        raise
    except Exception as error:  # formulaic lets several built-in kinds through
        reason = re.split(r"\n|\. ", str(error))[0].rstrip(".")
        raise ModelError(
            f"The formula {formula!r} does not parse: {reason}. Write terms joined by +, such as "
            "'x + C(kart) + x:wet'; put a name with spaces or signs in backticks, and a random "
            "effect in " + Option("groups") + "."
        ) from None
    if hasattr(terms, "lhs"):
        raise ModelError(
            f"The formula {formula!r} has a left side, but the outcome is always the ranking; "
            "give only what follows the ~."
        )
    if not isinstance(terms, formulaic.SimpleFormula):
        raise ModelError(
            f"The formula {formula!r} has a |; put a random effect in " + Option("groups") + "."
        )
    return terms


def _check_expansion(root: Any, formula: str) -> None:
    """Bound the work of expanding products and powers, before any of it is done."""
    nodes = [root]
    for node in nodes:
        nodes.extend(getattr(node, "args", ()))
    counts: dict[int, float] = {}
    for node in reversed(nodes):
        parts = [counts[id(part)] for part in getattr(node, "args", ())]
        match node.operator.symbol if parts else None:
            case ":":
                count = parts[0] * parts[1]
            case "*":
                count = parts[0] * parts[1] + sum(parts)
            case "**" | "^" if parts[0] == 1:
                raise ModelError(
                    f"In the formula {formula!r}, a power crosses a term with itself, which "
                    "changes nothing. For a square, write I(x**2)."
                )
            case "**" | "^":
                count = parts[0] ** min(float(str(node.args[1])), 20)
            case _:
                count = sum(parts) or 1.0
        if count > MAX_EXPANSION:
            raise _too_many(formula)
        counts[id(node)] = count


def _factor(factor: Any, quoted: dict[str, str]) -> Factor:
    if factor.eval_method.value == "lookup":
        name = quoted.get(factor.expr, factor.expr)
        return Factor(name, ast.Name(name))
    name = _ALIAS.sub(lambda found: f"`{quoted.get(found[0], found[0])}`", factor.expr)
    if factor.eval_method.value == "literal":
        raise _refusal(name)
    tree = ast.parse(factor.expr, mode="eval").body
    nodes = list(ast.walk(tree))
    if len(nodes) > MAX_NODES:
        raise ModelError(f"The formula's {name!r} is too long; compute it as a column instead.")
    checked = _unwrap(name, tree)
    if not _is_allowed(checked.tree):
        raise _refusal(name)
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = quoted.get(node.id, node.id)
    return checked


def _refusal(name: str) -> ModelError:
    return ModelError(
        f"A formula cannot hold {name!r}. It may use {_ALLOWED}; compute anything else as a column."
    )


def _unwrap(name: str, tree: ast.expr) -> Factor:
    """Take the options out of an outer `C` or `poly`."""
    match tree:
        case ast.Call(ast.Name("C"), [inner], []):
            return Factor(name, inner, categorical=True)
        case ast.Call(ast.Name("C"), [inner], [ast.keyword("reference", level)]):
            return Factor(name, inner, categorical=True, reference=_level(name, level))
        case ast.Call(ast.Name("C"), [inner, ast.Call() as coding], []):
            return Factor(name, inner, categorical=True, reference=_treatment(name, coding))
        case ast.Call(ast.Name("poly"), [inner, ast.Constant(degree)], []) | ast.Call(
            ast.Name("poly"), [inner], [ast.keyword("degree", ast.Constant(degree))]
        ):
            if not isinstance(degree, int) or not 1 <= degree <= MAX_DEGREE:
                raise ModelError(f"In {name!r}, give a whole degree from 1 to {MAX_DEGREE}.")
            return Factor(name, inner, degree=degree)
    return Factor(name, tree)


def _treatment(name: str, coding: ast.Call) -> object:
    """The reference level as formulaic and patsy spell it."""
    if ast.unparse(coding.func) in ("contr.treatment", "Treatment"):
        match coding.args, coding.keywords:
            case ([level], []) | ([], [ast.keyword("base" | "reference", level)]):
                return _level(name, level)
    raise _refusal(name)


def _level(name: str, level: ast.expr) -> object:
    match level:
        case ast.Constant(str() | int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
    raise _refusal(name)


def _is_allowed(tree: ast.expr) -> bool:
    match tree:
        case ast.Name():
            return True
        case ast.Constant(int() | float() as number):
            return abs(number) < 1e308
        case ast.Compare(ast.Name(), [ast.Eq() | ast.NotEq()], [ast.Constant(str())]):
            return True
        case ast.Compare(left, [operator], [right]) | ast.BinOp(left, operator, right):
            return type(operator) in OPERATORS and _is_allowed(left) and _is_allowed(right)
        case ast.UnaryOp(sign, inner):
            return type(sign) in OPERATORS and _is_allowed(inner)
        case ast.Call(function, [inner], []):
            return ast.unparse(function) in _OF_ONE_ARGUMENT and _is_allowed(inner)
    return False
