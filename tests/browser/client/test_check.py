import socket
from pathlib import Path

import pytest
from playwright.sync_api import expect

from app.web.check import MAX_WAITING_PROBES
from rig.callers import http
from rig.proxies import Nginx
from rig.waiting import wait_for
from tests.browser.client import networks

AXE = Path(__file__).parents[3] / "node_modules/axe-core/axe.min.js"

NO_FEEDS = {"server": ["location ~ ^/v1/(stream|events) { return 403; }"]}
NO_TOKENS = {"location": ['proxy_set_header Authorization "";']}
STALE_CACHE = {
    "http": ["proxy_cache_path cache keys_zone=all:1m;"],
    "server": [
        "location = /check/echo { proxy_pass http://relay;",
        "proxy_cache all; proxy_cache_valid 1m; proxy_ignore_headers Cache-Control; }",
    ],
}


@pytest.fixture
def check(brisk_web, new_context, stack, insecure):
    """Runs the check, not signed in, behind nginx with these settings."""

    def run(network, seconds=1, upstream=brisk_web):
        proxy = stack.enter_context(Nginx(upstream.url, **network))
        page = new_context().new_page()
        page.goto(f"{insecure(proxy.url)}/check?seconds={seconds}")
        expect(page.get_by_label("Report for your IT desk")).to_be_visible()
        return page

    return run


def faults(page):
    rows = page.locator("#findings li:not([data-grade=good])").all()
    return {row.get_attribute("id"): row.locator("p").inner_text() for row in rows}


def test_an_open_network_passes_and_the_report_can_be_copied(check):
    page = check({})

    assert faults(page) == {}
    expect(page.locator("#verdict")).to_have_text("Chat works on this network.")
    page.evaluate(AXE.read_text())
    assert page.evaluate("axe.run()")["violations"] == []

    page.get_by_role("button", name="Copy the report").click()
    page.evaluate("document.querySelector('main').append(document.createElement('textarea'))")
    page.locator("main > textarea").press("ControlOrMeta+v")
    assert "Idle cut-off: None within 1 s." in page.locator("main > textarea").input_value()


@pytest.mark.parametrize(
    ("network", "verdict", "found"),
    [
        (networks.HOLDS_STREAMS, "by long-polling", {"stream": "held back"}),
        (networks.REFUSES_STREAMS, "by long-polling", {"stream": "status 403"}),
        (networks.ONLY_GET_AND_POST, "some limits", {"methods": "as POST instead"}),
        (NO_FEEDS, "does not work", {"stream": "status 403", "poll": "status 403"}),
        (NO_TOKENS, "does not work", {"requests": "Authorization header is removed"}),
        (STALE_CACHE, "does not work", {"requests": "from a cache"}),
    ],
    ids=["held", "refused", "get-and-post", "no-feeds", "no-tokens", "stale-cache"],
)
def test_it_names_what_a_proxy_does(check, network, verdict, found):
    page = check(network)

    report = page.get_by_label("Report for your IT desk").input_value()
    assert faults(page).keys() == found.keys()
    assert all(words in report for words in [verdict, *found.values(), "What would help:"])


def test_it_finds_an_idle_cut_off(check, web):
    page = check(networks.CUTS_SILENCE, seconds=25, upstream=web)

    assert "is cut after" in faults(page)["idle"]
    assert "It opens, but is cut" in faults(page)["stream"]
    expect(page.locator("#verdict")).to_contain_text("Chat works")


@pytest.mark.parametrize("seconds", ["26", "-1", "nan", "soon"])
def test_a_probe_waits_no_longer_than_a_poll(web, seconds):
    reply = http.get(f"{web.url}/check/poll", params={"seconds": seconds})

    assert (reply.status_code, reply.json()["code"]) == (400, "invalid_payload")


def test_only_so_many_probes_wait_and_one_that_leaves_frees_its_place(web, ada, stack):
    def status():
        return http.get(f"{web.url}/check/poll?seconds=0").status_code

    for _ in range(MAX_WAITING_PROBES):
        visitor = stack.enter_context(socket.create_connection(("127.0.0.1", web.port), 20))
        visitor.sendall(b"GET /check/stream HTTP/1.1\r\nHost: relay\r\n\r\n")
        assert visitor.recv(12) == b"HTTP/1.1 200"

    assert status() == 503
    assert ada.send("general", "Chat goes on").status_code == 201
    visitor.close()
    wait_for(lambda: status() == 200, seconds=10)
