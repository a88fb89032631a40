from playwright.sync_api import expect


def test_enter_sends_unless_it_breaks_a_line_or_confirms_a_composition(sign_in, bo):
    tab = sign_in("ada")
    keys = tab.page.keyboard
    expect(tab.composer).to_be_focused()
    keys.type(" \n")
    keys.press("Backspace")
    keys.type("One")
    keys.press("Shift+Enter")
    input_method = tab.page.context.new_cdp_session(tab.page)
    composition = {"text": "にほん", "selectionStart": 3, "selectionEnd": 3}
    input_method.send("Input.imeSetComposition", composition)
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    input_method.send("Input.insertText", {"text": "日本"})
    expect(tab.composer).to_have_value("One\n日本")

    keys.press("Enter")

    expect(tab.delivery).to_have_text("Sent")
    expect(tab.composer).to_have_value("")
    assert bo.history("general") == ["One\n日本"]


def test_the_limit_is_in_code_points_and_text_over_it_is_kept(sign_in, bo):
    tab = sign_in("ada")
    tab.say("🎉" * 2100 + "x" * 1901)
    expect(tab.page.get_by_text("1 too many")).to_be_visible()

    tab.composer.press("Backspace")
    tab.press("Send")

    expect(tab.delivery).to_have_text("Sent")
    assert [len(body) for body in bo.history("general")] == [4000]


def test_a_draft_is_kept_for_its_conversation_and_its_writer(sign_in, bo):
    bo.say("@ada", "Hello")
    ada = sign_in("ada")
    ada.row("General").click()
    expect(ada.title).to_have_text("General")
    ada.composer.fill("Half a thought")
    ada.row("Bo").click()
    expect(ada.composer).to_have_value("")

    ada.page.reload()
    ada.row("General").click()
    expect(ada.composer).to_have_value("Half a thought")

    other = sign_in("bo", ada.page.context)
    other.row("General").click()
    expect(other.title).to_have_text("General")
    expect(other.composer).to_have_value("")
