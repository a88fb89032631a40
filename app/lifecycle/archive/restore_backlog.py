"""Restores reactions and mentions that are too many for one commit under the tenant's lock.

They are set aside in parts before their messages come back, and inserted a part at a time
afterwards. Whoever next holds the lease finishes that after a crash. If the crash came before the
messages were back, the parts match nothing and are dropped, and the archive still has it all.
"""

from collections.abc import Iterator, Sequence

import msgspec
from sqlalchemy import delete, insert, select, text

from ...infra import turns
from ...infra.postgres.database import database
from ...models.segments import RestoreBacklogRow
from ..leases import TenantLease
from ..records import actions as records
from ..records.shapes import MessageRecord

# Each row costs two checks of a foreign key, so this many keep the lock for about 0.1 s.
_PART_SIZE = 2500

_ADD_REACTIONS = text("""
    INSERT INTO reactions (tenant_id, message_id, user_id, emoji)
    SELECT :tenant, r.* FROM json_to_recordset(CAST(:part AS json) -> 'reactions')
        AS r (message_id uuid, user_id uuid, emoji text),
    LATERAL (SELECT deleted_at FROM messages
             WHERE tenant_id = :tenant AND id = r.message_id LIMIT 1) m,
    LATERAL (SELECT erased_at FROM users WHERE tenant_id = :tenant AND id = r.user_id LIMIT 1) u
    WHERE m.deleted_at IS NULL AND u.erased_at IS NULL
    ON CONFLICT DO NOTHING
""")
# The message may have been edited since it came back.
_ADD_MENTIONS = text("""
    INSERT INTO mentions (tenant_id, message_id, user_id, conversation_id)
    SELECT :tenant, r.* FROM json_to_recordset(CAST(:part AS json) -> 'mentions')
        AS r (message_id uuid, user_id uuid, conversation_id uuid),
    LATERAL (SELECT mentions FROM messages
             WHERE tenant_id = :tenant AND id = r.message_id LIMIT 1) m
    WHERE r.user_id = ANY(m.mentions)
    ON CONFLICT DO NOTHING
""")


class _Part(msgspec.Struct):
    reactions: list[dict[str, str]] = []
    mentions: list[dict[str, str]] = []
    # The messages whose last reaction is in this part. People may have reacted to them meanwhile.
    to_recount: list[str] = []


def is_needed(batch: Sequence[MessageRecord]) -> bool:
    return sum(len(record.named_users()) - 1 for record in batch) > _PART_SIZE


def set_aside(lease: TenantLease, batch: Sequence[MessageRecord]) -> None:
    for number, part in enumerate(_parts(batch)):
        packed = msgspec.json.encode(part).decode()
        with lease.changing() as change:
            change.connection.execute(
                insert(RestoreBacklogRow).values(
                    tenant_id=lease.tenant_id, number=number, part=packed
                )
            )


def drain(lease: TenantLease) -> None:
    of_tenant = RestoreBacklogRow.tenant_id == lease.tenant_id
    with database.connect() as connection:
        numbers = sorted(connection.scalars(select(RestoreBacklogRow.number).where(of_tenant)))
    for number in numbers:
        taking = delete(RestoreBacklogRow).where(of_tenant, RestoreBacklogRow.number == number)
        with lease.changing() as change:
            connection = change.connection
            packed = connection.execute(taking.returning(RestoreBacklogRow.part)).scalar_one()
            part = msgspec.json.decode(packed, type=_Part)
            for rows, statement in (
                (part.reactions, _ADD_REACTIONS),
                (part.mentions, _ADD_MENTIONS),
            ):
                if rows:
                    connection.execute(statement, {"tenant": lease.tenant_id, "part": packed})
            records.recount_reactions(change, part.to_recount)
        turns.end_turn()


def _parts(batch: Sequence[MessageRecord]) -> Iterator[_Part]:
    part = _Part()
    for record in batch:
        part.mentions += records.mention_rows(record)
        for reaction in records.reaction_rows(record):
            part.reactions.append(reaction)
            if len(part.reactions) >= _PART_SIZE:
                yield part
                part = _Part()
        if record.reactions:
            part.to_recount.append(record.id)
        if len(part.reactions) + len(part.mentions) >= _PART_SIZE:
            yield part
            part = _Part()
    yield part
