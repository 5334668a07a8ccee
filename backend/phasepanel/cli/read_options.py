"""Command-line options made from the declarations that the API and the import form share."""

import inspect
from collections.abc import Callable
from fractions import Fraction
from functools import wraps
from typing import Annotated, Any

import typer

from phasepanel.annotations.declared import Option, declared_options
from phasepanel.annotations.option_names import flag
from phasepanel.annotations.options import READ_OPTIONS, ReadOptions, read_options_from
from phasepanel.procedures.import_options import ImportOptions

Command = Callable[..., None]
Encoding = Annotated[str | None, typer.Option(help=READ_OPTIONS["encoding"].help)]


def with_read_options(command: Command) -> Command:
    """Turn a command's `options: ReadOptions` into one command-line option for each field."""
    return _spread(command, "options", ReadOptions, read_options_from)


def with_import_options(command: Command) -> Command:
    """Turn a command's `given: ImportOptions` into one command-line option for each field."""
    return _spread(command, "given", ImportOptions, lambda values: ImportOptions(**values))


def _spread(
    command: Command, argument: str, holder: type, build: Callable[[dict[str, Any]], object]
) -> Command:
    declared = declared_options(holder)

    @wraps(command)
    def run(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in declared}
        command(**arguments, **{argument: build(values)})

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != argument]
    parameters += map(_parameter, declared.values())
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(option: Option) -> inspect.Parameter:
    kind: Any = str if option.kind is Fraction else option.kind
    kind = kind | None if option.default is None else kind
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if option.is_required else option.default,
        annotation=Annotated[kind, typer.Option(flag(option.name), help=option.help)],
    )
