import pytest
from playwright.sync_api import expect

from benchmarks.rig.callers import ok
from tests.browser.page.tabs import Tab, link_for


@pytest.fixture
def acme(acme):
    for user_id, name in {"ada": "Ada Lovelace", "bo": "Bo", "cy": "Cy"}.items():
        ok(acme.put(f"/users/{user_id}", {"name": name}))
    return acme


@pytest.fixture
def new_context(new_context):
    """Anything that the Content-Security-Policy blocks fails the test too."""
    blocked = []

    def note(message):
        if "Content Security Policy" in message.text or "Trusted" in message.text:
            blocked.append(message.text)

    def make(**options):
        context = new_context(**options)
        context.on("console", note)
        return context

    yield make
    assert not blocked


@pytest.fixture
def sign_in(new_context, acme):
    """Opens the chat page as a user, in a browser of their own unless one is given."""

    def open_tab(user_id, context=None, **options):
        tab = Tab((context or new_context(**options)).new_page())
        tab.follow(link_for(acme, user_id))
        expect(tab.connection).to_have_text("Live")
        return tab

    return open_tab
