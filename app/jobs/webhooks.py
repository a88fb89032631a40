"""Starts a courier for each endpoint that is behind. Every web process runs it, and leases in
Postgres decide which of them delivers.
"""

import logging
from collections import defaultdict

import gevent
from gevent.event import Event

from ..actions import webhook_leases
from ..actions.webhook_leases import Lease
from ..core.errors import Unavailable
from ..core.events import may_retract
from ..infra.broker import broker
from ..infra.loops import repeat
from .courier import Courier

log = logging.getLogger("relay.webhooks")

# Finds what no announcement told of: a lease that ran out, or events while Redis was down.
_SURVEY_SECONDS = 3.0
# However often it is woken.
_BETWEEN_SURVEYS_SECONDS = 0.1
# Each holds a socket and a page of events.
_MOST_COURIERS = 500
# A longer wait for a retry is left to the survey.
_LONGEST_TIMER_SECONDS = 60


class Dispatcher:
    def __init__(self) -> None:
        self._couriers: dict[str, Courier] = {}
        self._by_tenant: dict[str, set[Courier]] = defaultdict(set)
        # Those with an endpoint that nobody is serving and that is not waiting for a retry.
        self._idle_tenants: set[str] = set()
        self._surveyed_news: set[str] | None = None
        self._wake = Event()
        self._is_draining = False

    def start(self) -> None:
        broker.subscribe("events", self._on_events)
        broker.subscribe("webhooks", self._on_change)
        repeat(self._survey, every=_SURVEY_SECONDS, wake=self._wake)

    def drain(self) -> None:
        """Hands the endpoints over, so that a deploy neither delays nor repeats deliveries."""
        self._is_draining = True
        for courier in self._couriers.values():
            courier.stop()

    def _on_events(self, tenant_id: str, payload: bytes) -> None:
        for courier in self._by_tenant.get(tenant_id, ()):
            courier.notify(retracts=may_retract(payload))
        if tenant_id in self._idle_tenants:
            self._wake.set()
        elif self._surveyed_news is not None:
            self._surveyed_news.add(tenant_id)

    def _on_change(self, webhook_id: str, _payload: bytes) -> None:
        if courier := self._couriers.get(webhook_id):
            courier.recheck()
        self._wake.set()

    def _survey(self) -> None:
        # Events that arrive during the query may be for a tenant that it is about to find.
        news: set[str] = set()
        self._surveyed_news = news
        try:
            endpoints = webhook_leases.survey()
        finally:
            self._surveyed_news = None
        self._idle_tenants = {row.tenant_id for row in endpoints if row.is_due}
        for row in endpoints:
            is_wanted = row.is_behind or (row.is_due and row.tenant_id in news)
            has_room = len(self._couriers) < _MOST_COURIERS and not self._is_draining
            if is_wanted and has_room and row.id not in self._couriers:
                self._dispatch(row.tenant_id, row.id)
        gevent.sleep(_BETWEEN_SURVEYS_SECONDS)

    def _dispatch(self, tenant_id: str, webhook_id: str) -> None:
        if lease := Lease.take(tenant_id, webhook_id):
            self._couriers[webhook_id] = courier = Courier(lease)
            self._by_tenant[tenant_id].add(courier)
            gevent.spawn(self._run, courier, tenant_id, webhook_id)

    def _run(self, courier: Courier, tenant_id: str, webhook_id: str) -> None:
        try:
            retry_in = courier.run()
            if retry_in and retry_in < _LONGEST_TIMER_SECONDS:
                gevent.spawn_later(retry_in, self._wake.set)
        except Unavailable:
            pass  # the lease runs out, and delivery goes on from the saved cursor
        except Exception:
            log.exception("Delivery to webhook %s failed", webhook_id)
        finally:
            del self._couriers[webhook_id]
            self._by_tenant[tenant_id].discard(courier)
            if not self._by_tenant[tenant_id]:
                del self._by_tenant[tenant_id]
        if self._is_draining:
            broker.publish("webhooks", webhook_id)
        self._wake.set()


dispatcher = Dispatcher()
