"""A deployment of their own: any instance may deliver a webhook, so all must allow loopback."""

import pytest

from benchmarks.rig.callers import ok
from benchmarks.rig.deployment import deployed
from benchmarks.rig.receiver import Receiver


@pytest.fixture(scope="session")
def deployment():
    with deployed({"fsync": "off"}) as deployment:
        deployment.environment["RELAY_WEBHOOK_ALLOW"] = "127.0.0.1"
        yield deployment


@pytest.fixture(scope="session")
def web(deployment):
    with deployment.instance(GUNICORN_CMD_ARGS="--access-logfile -") as instance:
        yield instance


@pytest.fixture(scope="session")
def other_web(deployment):
    with deployment.instance() as instance:
        yield instance


@pytest.fixture
def receiver(stack):
    return stack.enter_context(Receiver())


@pytest.fixture
def subscribe(acme, stack):
    """Creates a webhook. It is deleted before its receiver's port is given up."""

    def create(receiver, path="", **fields):
        webhook = ok(acme.post("/webhooks", {"url": receiver.url + path, **fields}))
        webhook["path"] = f"/webhooks/{webhook['id']}"
        stack.callback(acme.delete, webhook["path"])
        return webhook

    return create
