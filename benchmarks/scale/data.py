"""Export, import, archive and restore of a large tenant, while one of its users keeps sending."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rig.callers import Caller
from rig.deployment import CHECKOUT, Deployment
from rig.meters import percentile
from rig.seeding import fill
from rig.waiting import wait_for

from ..speed.servers import Relay

# About 200 characters, which compress no better than prose.
_BODY = "md5(n::text) || ' ' || md5((-n)::text) || repeat(' and so on', 10) || md5((n * 7)::text)"


def data_100k(relay: Relay) -> Iterator[str]:
    return _measure(relay, 100_000)


def data_1m(relay: Relay) -> Iterator[str]:
    return _measure(relay, 1_000_000)


def _measure(relay: Relay, count: int) -> Iterator[str]:
    tenant, deployment = relay.tenant, relay.deployment
    for number in range(100):
        tenant.group(f"room{number}", *(f"u{number * 10 + n}" for n in range(10)))
    tenant.group("live", "live")
    sender = tenant.user("live")
    fill(deployment, tenant.id, count, body=_BODY, slugs="room%")
    for table in ("events", "messages"):
        deployment.sql(f"UPDATE {table} SET created_at = created_at - interval '1 year'")  # noqa: S608
    deployment.sql("VACUUM ANALYZE")
    file = deployment.directory / "export.zip"

    for arguments in (
        ("export", tenant.slug, str(file)),
        ("import", str(file), "--slug", "copy"),
        ("archive", tenant.slug),
        ("restore", tenant.slug),
    ):
        wait_for(lambda: not deployment.sql("SELECT FROM search_backlog LIMIT 1"), seconds=1800)
        started = time.perf_counter()
        printed, peak_bytes, sends = _run(deployment, arguments, sender)
        seconds = time.perf_counter() - started
        if arguments[0] == "import":
            imported = "SELECT count(*) FROM messages WHERE tenant_id = %s"
            assert deployment.sql(imported, json.loads(printed)["tenant"]["id"])[0][0] >= count
        else:
            assert json.loads(printed)["messages"] >= count
        yield (
            f"{arguments[0]}: {seconds:.1f} s, {count / seconds:,.0f} messages a second, "
            f"peak memory {peak_bytes / 1e6:.0f} MB; a send meanwhile: "
            f"median {percentile(sends, 0.5) * 1000:.0f} ms, longest {max(sends) * 1000:.0f} ms"
        )
    yield f"The export is {file.stat().st_size / 1e6:.1f} MB."


def _run(
    deployment: Deployment, arguments: tuple[str, ...], sender: Caller
) -> tuple[str, int, list[float]]:
    """What the command prints, its peak resident memory, and how long each send took."""
    command, sends, peak_bytes = [sys.executable, "-m", "app", *arguments], [], 0
    with (
        tempfile.TemporaryFile("w+") as remarks,
        subprocess.Popen(
            command,
            cwd=CHECKOUT,
            env=deployment.environment,
            stdout=subprocess.PIPE,
            stderr=remarks,
            text=True,
        ) as process,
    ):
        while process.poll() is None:
            peak_bytes = max(peak_bytes, _high_water_bytes(process.pid))
            started = time.perf_counter()
            sender.say("live", "Still here")
            sends.append(time.perf_counter() - started)
            time.sleep(0.05)
        remarks.seek(0)
        assert process.returncode == 0, remarks.read()
        return process.communicate()[0], peak_bytes, sends


def _high_water_bytes(pid: int) -> int:
    """The kernel's own record, so no peak falls between two samples."""
    with suppress(OSError, IndexError):  # it has just ended
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return 0
