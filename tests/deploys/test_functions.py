"""Each release calls its own SQL functions."""

import re
from contextlib import ExitStack

import pytest

from app.models.schema import migrate
from app.models.sql_functions import NAMES, SUFFIX, definitions, versioned
from rig.callers import Tenant, http, ok
from rig.waiting import wait_for
from tests.checks import refusal
from tests.deploys.releases import next_release
from tests.deploys.traffic import Traffic

FUNCTIONS = "SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace"
# Functions take and return whole rows of these.
WIDER_ROWS = [
    f"ALTER TABLE {table} ADD later integer NOT NULL DEFAULT 1"
    for table in ("users", "conversations", "conversation_members", "messages", "events")
]


def replace_in(path, old, new):
    source = path.read_text()
    assert old in source
    path.write_text(source.replace(old, new))


def test_a_release_that_changes_a_functions_result_is_deployed_and_rolled_back_unnoticed(
    current, tmp_path, stack
):
    later = next_release(current, tmp_path, *WIDER_ROWS)
    replace_in(tmp_path / "app/models/functions/3_send.sql", "'outcomes', ", "'results', ")
    replace_in(tmp_path / "app/models/functions/4_mark_read.sql", "'outcomes', ", "'results', ")
    replace_in(
        tmp_path / "app/log/batches.py",
        "outcomes: list[Outcome]",
        "outcomes: list[Outcome] = msgspec.field(name='results')",
    )
    web = stack.enter_context(current.instance())

    with ExitStack() as servers, Traffic(Tenant(web.url, current.admin_key)) as traffic:
        later.run("migrate")
        traffic.go_on()
        traffic.add(servers.enter_context(later.instance()).url)
        assert "newer" in current.run("migrate").stderr
        traffic.go_on()
        traffic.check()


def test_a_release_whose_functions_were_dropped_says_how_to_get_them_back(current, tmp_path, stack):
    later = next_release(current, tmp_path, "SELECT")
    web = stack.enter_context(current.instance())
    acme = Tenant(web.url, current.admin_key)
    acme.group("general", "ada")
    ada = acme.user("ada")
    wait_for(lambda: current.sql("SELECT FROM relay_releases WHERE served_at IS NOT NULL"))
    current.sql("""
        UPDATE relay_releases SET migrated_at = '2020-01-01', served_at = '2020-01-01';
        INSERT INTO relay_releases VALUES ('00000000', now(), now())
    """)

    assert SUFFIX in later.run("migrate").stderr

    for reply in (http.get(f"{web.url}/readyz"), ada.send("general", "Lost?"), ada.get("/me")):
        assert refusal(reply)[0] == 503
        assert "relay migrate" in reply.json()["detail"]
    assert not migrate(current.database_url)
    ok(http.get(f"{web.url}/readyz"))
    ada.say("general", "Back")


def test_functions_are_kept_for_as_long_as_a_release_may_need_them(current):
    days_since_migrating_and_serving = {
        "serving": (90, 0),
        "resting": (90, 6),
        "retired": (90, 8),
        "failed": (30, None),
        "deploying": (20, None),
    }
    for suffix, days in days_since_migrating_and_serving.items():
        current.sql(f"CREATE FUNCTION relay_old_{suffix}(m messages) RETURNS int RETURN 1")
        ago = "now() - %s * interval '1 day'"
        current.sql(f"INSERT INTO relay_releases VALUES (%s, {ago}, {ago})", suffix, *days)

    def kept():
        migrate(current.database_url)
        names = current.sql(f"{FUNCTIONS} AND proname LIKE 'relay_old%'")
        return {name.removeprefix("relay_old_") for (name,) in names}

    assert kept() == {"serving", "resting", "deploying"}
    current.sql("UPDATE relay_releases SET served_at = served_at - interval '60 days'")
    assert kept() == {"serving", "deploying"}  # scaled to zero since then


def test_what_revisions_define_is_shared_by_releases_and_calls_none_of_theirs(deployment):
    own = {f"{name}_{SUFFIX}" for name in NAMES}
    found = deployment.sql("""
        SELECT proname, prorettype = 'trigger'::regtype, prosrc FROM pg_proc
        WHERE pronamespace = 'public'::regnamespace
    """)

    assert own <= {name for name, _, _ in found}
    assert all(name.startswith("relay_") for name in NAMES)
    assert set(re.findall(r"(?i)\bcreate\s[a-z\s]*?(\w+)\s*\(", definitions())) == own
    for name, is_trigger, source in found:
        assert not (is_trigger and name in own), f"Define the trigger {name} in a revision."
        assert not NAMES.intersection([name, *re.findall(r"(\w+)\s*\(", source)]), name


@pytest.mark.parametrize("name", ["relay_sender(", "my_relay_send(", "'relay_send'"])
def test_only_a_call_of_one_of_the_functions_is_renamed(name):
    assert versioned(f"{name} relay_send (") == f"{name} relay_send_{SUFFIX} ("


def test_text_that_names_a_function_stays_as_it_was_written(acme, ada):
    text = "SELECT relay_send(1), relay_head(NULL)"

    sent = ada.say("general", text)
    ok(ada.patch(f"/messages/{sent['id']}", {"body": f"{text};"}))

    assert ada.history("general") == [f"{text};"]
    assert ok(acme.patch("/conversations/general", {"title": text}))["title"] == text
