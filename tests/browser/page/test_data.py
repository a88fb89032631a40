"""What the page shows once a user is erased, or history is archived."""

from playwright.sync_api import expect

from rig.callers import ok
from tests.browser.page.tabs import DELETED, reply


def test_an_erased_user_leaves_no_text_name_or_reaction_on_screen(chat, acme, ada, bo):
    ok(acme.put("/users/bo", {"name": "Bodil"}))
    mine, theirs = ada.say("general", "Who is in?"), bo.say("general", "Private question")
    reply(ada, theirs, "An answer")
    reply(bo, mine, "Private answer")
    for user in (ada, bo):
        ok(user.put(f"/messages/{mine['id']}/reactions/👍"))
    tab = chat(ada)
    tab.message("Who is in?").get_by_role("button", name="1 reply").click()
    expect(tab.thread).to_contain_text("Private answer")

    assert acme.delete("/users/bo").status_code == 204

    expect(tab.thread.locator(".body")).to_have_text(["Who is in?", DELETED])
    tab.press("Close thread")
    expect(tab.bodies).to_have_text(["Who is in?", DELETED, "An answer", DELETED])
    expect(tab.page.locator(".quote:visible")).to_have_text(f"In reply to Deleted user{DELETED}")
    expect(tab.page.locator(".reactions button")).to_have_text(["👍 1"])
    expect(tab.page.locator(".replies button")).to_have_count(1)
    for text in ("Private", "Bodil"):
        expect(tab.page.get_by_text(text)).to_have_count(0)


def test_a_direct_conversation_with_an_erased_user_takes_no_more_messages(sign_in, acme, bo):
    bo.say("@ada", "Private")
    tab = sign_in("ada")
    expect(tab.title).to_have_text("Bo")

    assert acme.delete("/users/bo").status_code == 204

    expect(tab.page.get_by_role("alert")).to_have_text("This user has been deleted.")
    expect(tab.title).to_have_text("Deleted user")
    expect(tab.row("Deleted user")).to_contain_text(DELETED)
    expect(tab.composer).to_be_hidden()
    assert tab.axe_findings() == []


def test_many_erasures_while_away_cause_one_fetch_and_not_one_each(sign_in, acme, bo):
    leavers = [f"leaver-{number}" for number in range(5)]
    for user_id in leavers:
        ok(acme.put(f"/conversations/general/members/{user_id}"))
        acme.user(user_id).say("general", "Private")
    tab = sign_in("ada")
    expect(tab.bodies).to_have_count(5)
    tab.page.context.set_offline(True)
    expect(tab.connection).to_have_text("Offline")
    for user_id in leavers:
        assert acme.delete(f"/users/{user_id}").status_code == 204
    bo.say("general", "Just us")
    urls = []
    tab.page.on("request", lambda request: urls.append(request.url))

    tab.page.context.set_offline(False)

    expect(tab.bodies).to_have_text([*[DELETED] * 5, "Just us"])
    expect(tab.row("General")).to_contain_text("Just us")
    for path in ("/conversations?", "/messages?"):
        assert 1 <= sum(path in url for url in urls) <= 2  # the replay may come in two pieces


def test_history_says_where_the_archive_begins(sign_in, deployment, acme, bo):
    root = bo.say("general", "Long ago")
    for table in ("messages", "events"):
        statement = f"UPDATE {table} SET created_at = '2020-03-04 12:00Z' WHERE tenant_id = %s"
        deployment.sql(statement, acme.id)
    reply(bo, root, "Lately")
    deployment.run("archive", acme.slug)

    tab = sign_in("ada", locale="en-US", timezone_id="UTC")

    expect(tab.timeline).to_contain_text("Messages up to Mar 4, 2020 are in the archive.")
    expect(tab.bodies).to_have_text(["Lately"])
    expect(tab.page.get_by_role("button", name="In reply to An earlier message")).to_be_disabled()
    expect(tab.page.get_by_role("button", name="Reply in thread")).to_have_count(0)
