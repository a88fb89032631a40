"""One JSON object a line. Encoding is what keeps a caller's text from forging a line."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime

import msgspec

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage().encode(errors="replace").decode(),
            **getattr(record, "fields", {}),
        }
        if current := request_id.get():
            line["requestId"] = current
        if record.exc_info and (error := record.exc_info[1]):
            # Not the error's text: Postgres, for one, quotes the row that it refused.
            line["error"] = describe(error)
            line["stack"] = "".join(traceback.format_tb(error.__traceback__))
        return msgspec.json.encode(line).decode()


def describe(error: BaseException) -> str:
    """What went wrong, in words that cannot hold a credential or a message."""
    cause = getattr(error, "orig", None) or error
    name = f"{type(cause).__module__}.{type(cause).__name__}".removeprefix("builtins.")
    return f"{name}: {cause.strerror}" if isinstance(cause, OSError) and cause.strerror else name


CONFIG = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": JsonFormatter}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "json",
            "stream": "ext://sys.stderr",
        }
    },
    "root": {"level": "WARNING", "handlers": ["stderr"]},
    "loggers": {
        "relay": {"level": "INFO"},
        "gunicorn.error": {"level": "INFO", "handlers": [], "propagate": True},
    },
}
