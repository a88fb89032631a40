from typing import Any

import click
from gunicorn.app.base import BaseApplication

from ..server import config


class _Server(BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        for name, value in config.options().items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from ..factory import create_app  # noqa: PLC0415 (in the worker, once gevent has patched)

        return create_app()


@click.command()
def serve() -> None:
    """Run the production server on PORT."""
    _Server().run()
