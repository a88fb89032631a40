"""The settings live in the package, so that `relay serve` has them when installed."""

from app.server.config import options

globals().update(options())
