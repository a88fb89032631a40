"""Do webhooks keep up? Sends at a steady rate, and times each message's arrival at a receiver.

    python -m benchmarks.webhooks --rate 500 --seconds 30

It then replays the same messages, which shows how fast a backlog is worked off.
"""

import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from datetime import datetime
from functools import partial
from http.client import HTTPConnection
from multiprocessing import get_context

import click
from standardwebhooks import Webhook

from rig.callers import Tenant, ok
from rig.deployment import deployed
from rig.receiver import Receiver
from rig.waiting import wait_for

SENDERS = 16
# A receiver that is this far behind at the end of a run was losing ground.
MOST_LAG_SECONDS = 1.0


def send_steadily(port: int, token: str, rate: int, count: int) -> float:
    """Returns how long it took."""
    started = time.monotonic()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "text/plain"}

    def send_share(first: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            for number in range(first, count, SENDERS):
                time.sleep(max(0, started + number / rate - time.monotonic()))
                body = f"Message {number}, about as long as people write them.".encode()
                connection.request("POST", "/v1/conversations/general/messages", body, headers)
                response = connection.getresponse()
                reply = response.read()
                assert response.status == 201, reply

    with ThreadPoolExecutor(SENDERS) as threads:
        list(threads.map(send_share, range(SENDERS)))
    return time.monotonic() - started


@click.command()
@click.option("--rate", default=500, show_default=True, help="Messages a second.")
@click.option("--seconds", default=30, show_default=True)
@click.option("--workers", default=1, show_default=True, help="WEB_CONCURRENCY.")
def main(rate: int, seconds: int, workers: int) -> None:
    count = rate * seconds
    with (
        deployed() as deployment,
        deployment.instance(
            RELAY_WEBHOOK_ALLOW="127.0.0.1",
            RELAY_RATE_LIMIT=f"{count + 100}/second",
            WEB_CONCURRENCY=str(workers),
        ) as web,
        Receiver() as receiver,
        # The senders have their own process, so that they do not slow the receiver.
        ProcessPoolExecutor(1, get_context("spawn")) as senders,
    ):
        tenant = Tenant(web.url, deployment.admin_key)
        tenant.group("general", "ada")
        webhook = ok(tenant.post("/webhooks", {"url": receiver.url}))
        send = partial(send_steadily, web.port, tenant.user("ada").token, rate, count)
        took = senders.submit(send).result()
        wait_for(lambda: len(receiver.requests) >= count, 10 * seconds)
        live, receiver.requests = receiver.requests, []
        verifier = Webhook(webhook["secret"])
        events = [verifier.verify(request.body, request.headers) for request in live]
        stored = [row[0] for row in deployment.sql("SELECT id::text FROM messages ORDER BY id")]
        assert [event["id"] for event in events] == stored, "Not each message once, in order"

        ok(tenant.post(f"/webhooks/{webhook['id']}/replay", {"after": webhook["cursor"]}))
        wait_for(lambda: len(receiver.requests) >= count, 10 * seconds)
        replay_took = receiver.requests[-1].at - receiver.requests[0].at

    lags = [
        request.at - datetime.fromisoformat(event["timestamp"]).timestamp()
        for request, event in zip(live, events, strict=True)
    ]
    ranked = sorted(lags)
    kept_up = count / took >= 0.98 * rate and lags[-1] <= MOST_LAG_SECONDS
    result = {
        "messages": count,
        "sentPerSecond": round(count / took),
        "lagMs": {
            "p50": round(1000 * ranked[count // 2]),
            "p99": round(1000 * ranked[count * 99 // 100]),
            "last": round(1000 * lags[-1]),
        },
        "backlogPerSecond": round(count / replay_took),
        "keptUp": kept_up,
    }
    print(json.dumps(result, indent=2))
    sys.exit(0 if kept_up else 1)


if __name__ == "__main__":
    main()
