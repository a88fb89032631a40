from datetime import datetime
from typing import Annotated

from msgspec import Meta

from ...core.names import Label
from ...core.shapes import DAY_SECONDS, Reply, Request


class Operator(Reply):
    id: str
    name: str | None
    created_at: datetime


class OperatorPage(Reply):
    operators: list[Operator]
    next_cursor: str | None


class OperatorToken(Reply):
    operator: Operator
    token: str
    expires_at: datetime


class NewOperatorToken(Request):
    name: Label | None = None
    expires_in: Annotated[int, Meta(ge=1, le=366 * DAY_SECONDS)] = 30 * DAY_SECONDS
