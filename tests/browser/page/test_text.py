from playwright.sync_api import expect

from rig.callers import ok

MARKUP = "<img src=x onerror=alert(1)><b id=made>\"'&amp;</b>"

# Each body, and its elements. Whatever is not listed is plain text.
FORMATTED = {
    "**bold**, *one* and _two_": [["STRONG", "bold"], ["EM", "one"], ["EM", "two"]],
    "**a _b_ c**": [["STRONG", "a b c"], ["EM", "b"]],
    "`**raw** https://example.com`": [["CODE", "**raw** https://example.com"]],
    "see:\n```py\nif a:\n    _b_\n```\ndone": [["PRE", "if a:\n    _b_"]],
    "(see https://example.com/a_b_c?d=1).": [["A", "https://example.com/a_b_c?d=1"]],
    "https://example.com/Tea_(meal), yes": [["A", "https://example.com/Tea_(meal)"]],
    "**https://example.com**": [["STRONG", "https://example.com"], ["A", "https://example.com"]],
    'https://example.com/"onclick="alert(1)': [["A", "https://example.com/"]],
    "https://example.com/\u202egpj.exe": [["A", "https://example.com/"]],
}
AS_TYPED = [
    MARKUP,
    "snake_case_name, __init__ and 2*3*4 = 2 * 3 * 4",
    r"¯\_(ツ)_/¯",
    "javascript:alert(1) [here](javascript:alert(1)) data:text/html,hello",
    "https://bank.example@other.example and https://",
    "https://:bank.example@other.example",
    "an odd ` and ``` and **",
    "*a " * 1333,
]


def test_formatting_is_simple_and_everything_else_stays_as_typed(sign_in, bo):
    for body in (*FORMATTED, *AS_TYPED):
        bo.say("general", body)
    tab = sign_in("ada")
    expect(tab.bodies).to_have_count(len(FORMATTED) + len(AS_TYPED))

    elements = tab.bodies.evaluate_all(
        """bodies => bodies.map(body =>
            [...body.querySelectorAll(":not(p)")].map(e => [e.tagName, e.textContent]))"""
    )

    assert elements == [*FORMATTED.values(), *[[]] * len(AS_TYPED)]
    assert tab.bodies.all_text_contents()[len(FORMATTED) :] == AS_TYPED
    for link in tab.timeline.get_by_role("link").all():
        assert link.get_attribute("href") == link.text_content()
        assert link.get_attribute("rel") == "noopener noreferrer"


def test_markup_stays_text_wherever_it_is_shown_and_nothing_else_is_fetched(
    sign_in, new_context, acme, web
):
    user_id = '"><img src=x onerror=alert(1)> ?#%'
    mallory = acme.user(user_id)
    ok(acme.put("/users/ada", {"name": MARKUP}))
    acme.group("hostile", "ada", user_id, title=MARKUP, ownerId="ada")
    mallory.say("hostile", MARKUP)
    context, urls = new_context(), []
    context.on("request", lambda request: urls.append(request.url))
    tab = sign_in("ada", context)

    for place in (tab.me, tab.title, tab.bodies, tab.inbox.first.locator(".name")):
        expect(place).to_have_text(MARKUP)
    expect(tab.messages.locator(".name")).to_have_text(user_id)
    tab.press("New conversation")
    tab.pick(user_id)
    expect(tab.page.locator("img:not([src$='icon.svg']), #made")).to_have_count(0)
    tab.press("Close")
    tab.press("Members")
    expect(tab.dialog.locator(".name")).to_have_count(2)
    expect(tab.page.locator("img:not([src$='icon.svg']), #made")).to_have_count(0)
    tab.press(f"Remove {user_id}")
    expect(tab.dialog.locator(".name")).to_have_text([MARKUP])

    assert all(url.startswith(f"{web.url}/") for url in urls)


def test_each_line_reads_in_its_own_direction(sign_in, bo):
    bo.say("general", "שלום, Ada!\nHello, עולם!")
    tab = sign_in("ada")

    ends_left_of_its_start = tab.bodies.locator("p").evaluate(
        """({ firstChild: text }) => {
            const left = (index) => {
                const range = new Range();
                range.setStart(text, index);
                range.setEnd(text, index + 1);
                return range.getBoundingClientRect().left;
            };
            const cut = text.data.indexOf("\\n");
            return [left(cut - 1) < left(0), left(text.length - 1) < left(cut + 1)];
        }"""
    )

    assert ends_left_of_its_start == [True, False]
