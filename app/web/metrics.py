"""Prometheus's endpoint. Closed unless the request has the metrics key or the admin key."""

import hmac
from collections.abc import Iterator
from contextlib import suppress

from flask import Blueprint, Response, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from ..core.errors import Unauthorized, Unavailable
from ..infra.environment import settings
from ..webhooks import queries as webhooks

blueprint = Blueprint("metrics", __name__)


class _WebhookLag(Collector):
    """Read from Postgres at each scrape, since any instance may be the one that delivers."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with suppress(Unavailable):  # the other metrics matter most during an outage
            about = "The age of the oldest event that a working endpoint is still owed."
            yield GaugeMetricFamily("relay_webhook_lag_seconds", about, webhooks.lag_seconds())


@blueprint.get("/metrics")
def scrape() -> Response:
    given = request.headers.get("Authorization", "").partition(" ")[2].encode()
    keys = filter(None, (settings().metrics_key, settings().admin_key))
    if not any(hmac.compare_digest(given, key.encode()) for key in keys):
        raise Unauthorized("Set RELAY_METRICS_KEY, and send it as `Authorization: Bearer …`.")
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    registry.register(_WebhookLag())
    headers = {"Cache-Control": "no-store"}
    return Response(
        generate_latest(registry), headers=headers, content_type=CONTENT_TYPE_PLAIN_0_0_4
    )
