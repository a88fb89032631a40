"""How a local server says that it cannot run."""

import click


class LocalServerError(click.ClickException):
    """The message names the cause and the fix, so commands show it without a traceback."""
