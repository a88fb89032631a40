"""Scrubs erased users, tidies archives and runs tenants' schedules. Every web process runs it."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Select, func, or_, select, update

from ..actions import archives, erasures, leases, scrub, segments
from ..actions.leases import Lease
from ..core.errors import Forbidden, NotFound, SetupError, Unavailable
from ..core.progress import unwatched
from ..infra.database import database
from ..infra.loops import repeat
from ..models.erasures import ErasureRow
from ..models.segments import SegmentRow
from ..models.tenants import TenantRow
from ..queries import tenants

log = logging.getLogger("relay.retention")

_SCHEDULE_INTERVAL = timedelta(hours=1)

_UNCLEAN = select(TenantRow.id).where(
    TenantRow.id.in_(
        select(ErasureRow.tenant_id).union(
            select(SegmentRow.tenant_id).where(SegmentRow.state != "live")
        )
    )
)
_DUE = select(TenantRow.id).where(
    func.coalesce(TenantRow.archive_after_days, TenantRow.delete_after_days).is_not(None),
    or_(TenantRow.retained_at.is_(None), TenantRow.retained_at < func.now() - _SCHEDULE_INTERVAL),
)


def start() -> None:
    # Apart, so that one tenant's long schedule keeps no other's erasure waiting.
    repeat(scrub_all, every=10, wake=erasures.wake)
    repeat(run_schedules, every=60, wake=archives.rescheduled)


def scrub_all() -> None:
    _for_each(_UNCLEAN, "scrub", _scrub)


def run_schedules() -> None:
    _for_each(_DUE, "schedule", _run_schedule)


def _for_each(which: Select[str], purpose: str, work: Callable[[Lease], None]) -> None:
    with database.connect() as connection:
        tenant_ids = connection.scalars(which.filter_by(deleted_at=None)).all()
    for tenant_id in tenant_ids:
        try:
            with suppress(NotFound, Unavailable), leases.holding(tenant_id, purpose) as lease:
                work(lease)
        except (SetupError, Forbidden) as error:  # storage is wrong, and someone has to act
            log.warning("The %s of tenant %s cannot finish: %s", purpose, tenant_id, error)
        except Exception:
            log.exception("The %s of tenant %s failed", purpose, tenant_id)


def _scrub(lease: Lease) -> None:
    scrub.finish(lease)
    segments.tidy(lease)


def _run_schedule(lease: Lease) -> None:
    with database.connect() as connection:
        if not connection.scalar(_DUE.filter_by(id=lease.tenant_id)):
            return  # another process has just run it
        tenant = tenants.by_id(connection, lease.tenant_id)
    for days, work in (
        (tenant.delete_after_days, archives.expire),
        (tenant.archive_after_days, archives.archive),
    ):
        if days and work(lease, days, unwatched).is_held_back:
            log.warning("Tenant %s keeps old messages for a webhook that is behind", tenant.id)
    with lease.changing() as change:
        if tenants.by_id(change.connection, tenant.id) == tenant:  # or it is due again
            ran = update(TenantRow).filter_by(id=tenant.id).values(retained_at=func.now())
            change.connection.execute(ran)
