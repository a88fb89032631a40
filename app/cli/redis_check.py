"""Relay runs without Redis, only slower, so a wrong REDIS_URL would otherwise go unnoticed."""

import ssl
from typing import NamedTuple

import redis

from ..infra import broker
from ..infra.environment import settings


class RedisProblem(NamedTuple):
    advice: str
    is_lasting: bool  # a wrong setting, which waiting will not cure


def redis_problem() -> RedisProblem | None:
    try:
        with broker.connect(settings(), 1) as client:
            client.ping()
    except (redis.AuthenticationError, redis.ResponseError) as error:
        return RedisProblem(f"Redis refused Relay: {error} Check REDIS_URL.", is_lasting=True)
    except redis.RedisError as error:
        cause = error.__cause__ or error.__context__
        if isinstance(cause, ssl.SSLCertVerificationError):
            return RedisProblem(
                f"Redis's TLS certificate cannot be verified ({cause.verify_message}). Put its "
                "CA's certificate in RELAY_REDIS_CA or, if your platform does not publish one, "
                "set RELAY_REDIS_TLS=unverified.",
                is_lasting=True,
            )
        is_wrong_tls = isinstance(cause, ssl.SSLError)
        advice = f"Redis cannot be reached. Check REDIS_URL, and that Redis is running. {error}"
        return RedisProblem(advice, is_lasting=is_wrong_tls)
    return None
