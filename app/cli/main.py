"""The `relay` command."""

import importlib
import keyword
from typing import Any

import click

from ..core.errors import Refusal, SetupError

# Each is `name` in the module `name`, imported only when it is run: `serve` must not load the app
# before its workers fork, and the others start faster.
_COMMANDS = [
    "abandon",
    "archive",
    "dev",
    "doctor",
    "export",
    "history",
    "hook",
    "import",
    "jwks",
    "key",
    "migrate",
    "operator",
    "restore",
    "send",
    "serve",
    "sign-in-link",
    "signing-secret",
    "tail",
    "tenant",
    "user",
    "verify",
    "webhook",
]


class _Commands(click.Group):
    def list_commands(self, _ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, _ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        name = cmd_name.replace("-", "_") + ("_" if keyword.iskeyword(cmd_name) else "")
        command: click.Command = getattr(importlib.import_module(f".{name}", __package__), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Refusal, SetupError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Relay: multi-tenant chat and presence over plain HTTP."""
