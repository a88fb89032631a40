"""Installs this release's SQL functions, and drops those that no release needs any more."""

from datetime import timedelta

from sqlalchemy import Connection, text

from ..sql_functions import NAMES, SUFFIX, definitions

# Long enough to roll back without a release step, and to cover an instance asleep over a holiday.
_KEPT_FOR = timedelta(days=7)

_COUNT = text("""
    SELECT count(DISTINCT proname) FROM pg_proc
    WHERE proname = ANY(CAST(:names AS name[])) AND pg_function_is_visible(oid)
""")
_NOTE_MIGRATED = text("""
    INSERT INTO relay_releases (suffix) VALUES (:suffix)
    ON CONFLICT (suffix) DO UPDATE SET migrated_at = EXCLUDED.migrated_at
""")
# The last release to serve and the last to migrate stay, however old they are. Either may be
# deployed and scaled to zero, and will wake again if this deploy fails.
_FORGET_UNNEEDED = text("""
    WITH others AS (SELECT * FROM relay_releases WHERE suffix <> :suffix)
    DELETE FROM relay_releases
    WHERE suffix <> :suffix AND greatest(migrated_at, served_at) < now() - :kept_for
      AND migrated_at < (SELECT max(migrated_at) FROM others)
      AND (served_at IS NULL OR served_at < (SELECT max(served_at) FROM others))
    RETURNING suffix
""")
_SIGNATURES = text("""
    SELECT CAST(CAST(oid AS regprocedure) AS text) FROM pg_proc
    WHERE proname ~ ('^relay_.+_' || :suffix || '$') AND pg_function_is_visible(oid)
""")


def are_installed(connection: Connection) -> bool:
    names = [f"{name}_{SUFFIX}" for name in NAMES]
    return bool(connection.scalar(_COUNT, {"names": names}) == len(names))


def install(connection: Connection) -> None:
    if not are_installed(connection):
        connection.exec_driver_sql(definitions(), execution_options={"no_parameters": True})
    connection.execute(_NOTE_MIGRATED, {"suffix": SUFFIX})


def drop_unneeded(connection: Connection) -> list[str]:
    """Returns the suffixes that were dropped. Functions without a suffix are never dropped here."""
    unneeded = list(connection.scalars(_FORGET_UNNEEDED, {"suffix": SUFFIX, "kept_for": _KEPT_FOR}))
    for suffix in unneeded:
        for signature in connection.scalars(_SIGNATURES, {"suffix": suffix}).all():
            connection.exec_driver_sql(f"DROP FUNCTION {signature}")
    return unneeded
