"""Replays a chat through three instances, and checks that every reader ends with the same one.

    python benchmarks/replay.py FILE

FILE is JSON Lines, each with a `sender` and a `body`.
"""

import argparse
import json
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from rig.callers import Caller, Tenant, ok
from rig.deployment import deployed
from rig.feeds import FeedReader
from rig.tally import Tally, tally

SENDERS = 12
RACED_SHARE = 0.2
_END = "(the end of the replay)"


class Line(NamedTuple):
    sender: str
    body: str


def replay(lines: list[Line], urls: list[str], admin_key: str) -> dict[str, Tally]:
    """How each reader's copy compares with what was acknowledged."""
    tenant = Tenant(urls[0], admin_key)
    tenant.group("chat", "(reader)", *{line.sender for line in lines})
    reader = tenant.user("(reader)")
    chance = random.Random(1)
    plans = [(chance.sample(urls, 2), chance.random() < RACED_SHARE) for _ in lines]

    with ExitStack() as stack:
        feeds = {
            name: stack.enter_context(reader.via(url).feed(transport, reconnects=True))
            for name, transport, url in zip(
                ("steady SSE", "SSE that hangs up", "long-poll"),
                ("sse", "sse", "poll"),
                urls * 2,
                strict=False,
            )
        }
        is_done = threading.Event()
        stack.callback(is_done.set)
        threading.Thread(
            target=_keep_hanging_up, args=(feeds["SSE that hangs up"], is_done)
        ).start()
        senders, racers = (stack.enter_context(ThreadPoolExecutor(SENDERS)) for _ in range(2))

        def send(number: int) -> tuple[str, str, str]:
            line, ((url, other_url), is_raced) = lines[number], plans[number]
            sender = Caller(url, tenant.token, {"Relay-User": line.sender})
            request = ("chat", line.body, f"line {number}")
            retry = racers.submit(sender.via(other_url).send, *request) if is_raced else None
            replies = [sender.send(*request), *([retry.result()] if retry else [])]
            [id_] = {ok(reply)["id"] for reply in replies}
            assert [reply.status_code for reply in replies].count(201) == 1
            return id_, *line

        acknowledged = sorted(senders.map(send, range(len(lines))))
        is_done.set()
        reader.say("chat", _END)
        copies = {"history": reader.messages("chat")}
        for name, feed in feeds.items():
            feed.through(_END, seconds=60)
            copies[f"{name} (connections: {feed.connections})"] = feed.of_type("message:new")

    return {
        name: tally(acknowledged, [(m["id"], m["senderId"], m["body"]) for m in messages[:-1]])
        for name, messages in copies.items()
    }


def _keep_hanging_up(feed: FeedReader, is_done: threading.Event) -> None:
    chance = random.Random(2)
    while not is_done.wait(chance.uniform(0.02, 0.2)):
        feed.hang_up()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    text = parser.parse_args().file.read_text(encoding="utf-8-sig")
    records = [json.loads(line) for line in text.split("\n") if line.strip()]
    lines = [Line(record["sender"], record["body"]) for record in records]

    with deployed() as deployment, ExitStack() as stack:
        urls = [stack.enter_context(deployment.instance()).url for _ in range(3)]
        started = time.monotonic()
        tallies = replay(lines, urls, deployment.admin_key)
    print(f"{len(lines):,} messages in {time.monotonic() - started:.0f} s")
    for name, result in tallies.items():
        print(f"{name:45} {result}")
    return 0 if all(result.is_exact for result in tallies.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
