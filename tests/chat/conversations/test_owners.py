"""Who owns a group once its owner has gone."""

import pytest

from rig.callers import ok
from tests.checks import refusal

GENERAL = "/conversations/general"


@pytest.fixture(params=["leaves", "is removed", "is erased"])
def owner_goes(request, acme, ada):
    caller = ada if request.param == "leaves" else acme
    path = "/users/ada" if request.param == "is erased" else f"{GENERAL}/members/ada"
    return lambda: ok(caller.delete(path))


def test_nobody_inherits_a_group_in_a_closed_tenant(acme, bo, owner_goes):
    ok(acme.patch(f"/tenants/{acme.slug}", {"directory": "closed"}))

    with bo.feed() as feed:
        owner_goes()

        assert feed.next("conversation:updated")["ownerId"] is None
    assert refusal(bo.delete(GENERAL)) == (403, "forbidden")


def test_a_disabled_member_is_passed_over(acme, cy, owner_goes):
    ok(acme.put(f"{GENERAL}/members/cy"))
    ok(acme.put("/users/bo", {"disabled": True}))

    with cy.feed() as feed:
        owner_goes()

        assert feed.next("conversation:updated")["ownerId"] == "cy"


def test_only_the_backend_leaves_a_group_without_an_owner(acme, ada, bo):
    assert refusal(ada.patch(GENERAL, {"ownerId": None})) == (403, "forbidden")

    with bo.feed() as feed:
        assert ok(acme.patch(GENERAL, {"ownerId": None}))["ownerId"] is None
        assert feed.next("conversation:updated")["ownerId"] is None

    assert refusal(ada.delete(GENERAL)) == (403, "forbidden")
    ok(ada.delete(f"{GENERAL}/members/ada"))
    assert ok(acme.get(GENERAL))["ownerId"] is None
    assert ok(acme.patch(GENERAL, {"ownerId": "bo"}))["ownerId"] == "bo"
