"""Prometheus's endpoint. Closed unless the request has the metrics key or the admin key."""

import hmac

from flask import Blueprint, Response, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from ..core.errors import Unauthorized
from ..infra.environment import settings

blueprint = Blueprint("metrics", __name__)


@blueprint.get("/metrics")
def scrape() -> Response:
    given = request.headers.get("Authorization", "").partition(" ")[2].encode()
    keys = filter(None, (settings().metrics_key, settings().admin_key))
    if not any(hmac.compare_digest(given, key.encode()) for key in keys):
        raise Unauthorized("Set RELAY_METRICS_KEY, and send it as `Authorization: Bearer …`.")
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    headers = {"Cache-Control": "no-store"}
    return Response(
        generate_latest(registry), headers=headers, content_type=CONTENT_TYPE_PLAIN_0_0_4
    )
