"""Loads every table, since a tenant's purge goes through those that are loaded."""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    if _module.name != "schema":  # it would load Alembic into every web process
        importlib.import_module(f".{_module.name}", __name__)
