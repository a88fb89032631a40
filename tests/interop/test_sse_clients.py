"""Other people's Server-Sent Events libraries can follow and resume a feed."""

import json
from pathlib import Path

from httpx_sse import connect_sse

from rig.callers import http, ok
from tests.interop.programs import Running, environment

AWKWARD = "One\r\n\r\ndata: two\u2028three\x85😀"


def test_httpx_sse_follows_and_resumes(ada, bo):
    url = f"{bo.url}/v1/stream?types=message:new"

    def next_message(events):
        return next(event for event in events if event.event == "message:new")

    with connect_sse(http, "GET", url, headers={**bo.headers}) as source:
        events = source.iter_sse()
        assert next(events).event == "ready"
        sent = ada.say("general", AWKWARD)
        seen = next_message(events)
    missed = ada.say("general", "While away")
    with connect_sse(http, "GET", url, headers={**bo.headers, "Last-Event-ID": seen.id}) as source:
        resumed = next_message(source.iter_sse())

    assert (seen.id, seen.json()) == (sent["id"], sent)
    assert (resumed.id, resumed.json()) == (missed["id"], missed)


def test_eventsource_with_a_ticket_resumes_by_itself_across_a_crash(
    deployment, ada, bo, stack, tmp_path
):
    instance = stack.enter_context(deployment.instance())
    ticket = ok(bo.post("/tickets"))["ticket"]
    # It reconnects to this same URL, so the header that it adds has to win over `after`.
    url = f"{instance.url}/v1/stream?ticket={ticket}&after={bo.cursor()}"
    command = ["node", Path(__file__).with_name("follow.mjs"), url]

    with Running(command, tmp_path / "out", env=environment()) as reader:
        sent = [ada.say("general", AWKWARD)]
        reader.printed("three")
        instance.kill()
        sent.append(ada.say("general", "While away"))
        instance.start()
        sent.append(ada.say("general", "Back"))
        events = [json.loads(line) for line in reader.printed("Back").split("\n")]

    assert [event["type"] for event in events].count("ready") == 2
    messages = [event for event in events if event["type"] == "message:new"]
    assert [(event["id"], event["data"]) for event in messages] == [(it["id"], it) for it in sent]
