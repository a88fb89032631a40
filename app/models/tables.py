import importlib
import pkgutil
from pathlib import Path

from sqlalchemy import MetaData

from .base import db


def all_tables() -> MetaData:
    """Every table, including those that only SQL refers to and so nothing has imported."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name != "schema":  # it would load Alembic into a web process
            importlib.import_module(f".{module.name}", __package__)
    return db.metadata
