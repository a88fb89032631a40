"""URLs that lead back to this Relay."""

from flask import request

from ..identity.credentials.shapes import SignInLink, sign_in_url
from ..identity.sign_ins.actions import Secret
from ..infra.environment import settings


def origin() -> str:
    # Not `host_url`, which drops a name with `_` in it, as a container's may have.
    host = request.headers.get("Host") or request.host
    return (settings().public_url or f"{request.scheme}://{host}").rstrip("/")


def sign_in(link: Secret) -> SignInLink:
    return SignInLink(url=sign_in_url(origin(), link.value), expires_at=link.expires_at)
