"""Declare a command whose options come in groups that other commands share."""

import dataclasses
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from bayesrank.cli import messages
from bayesrank.cli.wording import Wording
from bayesrank.errors import BayesRankError, message_of

BAD_INPUT = 2
CLOSED_PIPE = 141  # as a shell reports a program that SIGPIPE ended

_Quiet = Annotated[
    bool, typer.Option("--quiet", "-q", help="Keep standard error for warnings and errors.")
]


def add_command(app: typer.Typer, function: Callable[..., None]) -> None:
    """Add a command. A parameter that is a dataclass stands for an option per field."""
    own = inspect.signature(function).parameters
    groups = {
        key: parameter.annotation
        for key, parameter in own.items()
        if isinstance(parameter.annotation, type) and dataclasses.is_dataclass(parameter.annotation)
    }

    def command(quiet: bool, **given: Any) -> None:
        for key, group in groups.items():
            given[key] = group(**{f.name: given.pop(f.name) for f in dataclasses.fields(group)})
        function(**given)

    quiet = inspect.Parameter(
        "quiet", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=_Quiet
    )
    parameters = [parameter for key, parameter in own.items() if key not in groups] + [quiet]
    for group in groups.values():
        parameters += inspect.signature(group).parameters.values()
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    app.command(function.__name__, cls=_Command, help=inspect.getdoc(function))(command)


class _Command(TyperCommand):
    def invoke(self, ctx: Any) -> None:
        """Run, and answer bad input with one message."""
        wording = Wording.of(self, ctx.find_root().command)
        with messages.conversation(wording, ctx.params["quiet"]):
            try:
                super().invoke(ctx)
                sys.stdout.flush()
            except BrokenPipeError:
                raise typer.Exit(CLOSED_PIPE) from None
            except (BayesRankError, OSError) as error:
                messages.error(message_of(error))
                raise typer.Exit(BAD_INPUT) from None
            except MemoryError:
                messages.error("There is not enough memory. Try fewer draws, or less data.")
                raise typer.Exit(BAD_INPUT) from None

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the options under their groups' titles, which Typer's plain help leaves out."""
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                usual = "Options" if parameter.param_type_name == "option" else "Arguments"
                if usual == "Arguments":  # without its Python type
                    record = str(parameter.metavar), record[1]
                sections[getattr(parameter, "rich_help_panel", None) or usual].append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=24)
