"""The `verify` command. Each module of `commands` defines one subcommand, and imports its solvers late."""

import os
import pkgutil
import sys
from importlib import import_module

import typer

from verify.cli import commands
from verify.cli.output import BAD_INPUT, OUR_FAULT, AsJson
from verify.kernel.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for module in pkgutil.iter_modules(commands.__path__):
    definition = import_module(f"{commands.__name__}.{module.name}")
    app.command(module.name, context_settings=getattr(definition, "SETTINGS", None))(definition.command)


@app.callback(invoke_without_command=True)
def catalog(context: typer.Context, as_json: AsJson = False) -> None:
    """Proofs, exact certificates and small counterexamples. With no command, checks the whole catalog.

    Exit status: 0 proved or certified, 1 refuted, 2 bad input, 3 a weaker verdict, 4 a fault in verify.
    """
    if context.invoked_subcommand is None:
        from verify.cli.commands import run

        run.command(None, as_json)
    elif as_json:
        raise InputError(f"put --json after the command, as in: verify {context.invoked_subcommand} --json")


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"verify: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except MemoryError:
        print("verify: this input needs more memory than the machine's limit allows", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except Exception as error:
        if os.environ.get("VERIFY_DEBUG"):
            raise
        print(f"verify: internal fault ({error!r}). Set VERIFY_DEBUG=1 to see where.", file=sys.stderr)
        sys.exit(OUR_FAULT)
