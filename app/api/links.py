"""URLs that lead back to this Relay."""

from flask import request

from ..actions.sign_ins import Secret
from ..core.credentials import SignInLink, sign_in_url
from ..infra.environment import settings


def origin() -> str:
    return (settings().public_url or request.host_url).rstrip("/")


def sign_in(link: Secret) -> SignInLink:
    return SignInLink(url=sign_in_url(origin(), link.value), expires_at=link.expires_at)
