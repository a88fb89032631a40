import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from app.chat.messages.shapes import check_body
from app.core.errors import PayloadTooLarge
from app.hooks.slack import CUT_MARK, MAX_PARTS, render
from tests.chance import SEED


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("<https://a.example/?x=1&amp;y=2>", "https://a.example/?x=1&y=2"),
        ("<mailto:a@b.example|a@b.example>", "a@b.example"),
        ("<!here> <@U1|ada> <@U2> <#C1|ops> <!subteam^S1|@sre>", "@here @ada @U2 #ops @sre"),
        ("<!date^1392734382^{date}|18 February>", "18 February"),
        ("&lt;@U1&gt; &amp;lt; &copy=1", "<@U1> &lt; &copy=1"),
        ("error: <nil>, a < b > c", "error: <nil>, a < b > c"),
        ("half an emoji \ud83c and \0", "half an emoji \ufffd and \ufffd"),
        ("  indented\n\nlines\n", "  indented\n\nlines"),
    ],
)
def test_markup_is_decoded_once_and_other_text_is_kept(text, body):
    assert render({"text": text}) == body


def test_long_text_is_cut_at_the_limit_with_a_mark():
    assert render({"text": "🎉" * 4000}) == "🎉" * 4000
    assert render({"text": "🎉" * 4001}) == "🎉" * (4000 - len(CUT_MARK)) + CUT_MARK


def test_too_many_parts_are_refused_however_they_are_nested():
    assert render({"text": "Hi", "attachments": [{}] * MAX_PARTS}) == "Hi"
    with pytest.raises(PayloadTooLarge):
        render({"text": "Hi", "attachments": [{"fields": [{}] * 100}] * 50})


def test_blocks_give_their_text_and_links():
    def section(*elements):
        return {"type": "rich_text_section", "elements": list(elements)}

    item = section({"type": "text", "text": "see "}, {"type": "link", "url": "https://a.example"})
    button = {"type": "button", "text": {"text": "Logs"}, "url": "https://b.example"}
    blocks = [
        {"type": "section", "text": {"type": "mrkdwn", "text": "Failed"}, "accessory": button},
        {"type": "rich_text", "elements": [{"type": "rich_text_list", "elements": [item]}]},
        {"type": "image", "image_url": "https://c.example", "alt_text": "Graph"},
        {"type": "context", "elements": [{"type": "mrkdwn", "text": t} for t in ("db1", "2 s")]},
    ]

    assert render({"text": "Failed", "blocks": blocks}).split("\n") == [
        "Failed",
        "Logs (https://b.example)",
        "- see https://a.example",
        "Graph (https://c.example)",
        "db1 · 2 s",
    ]


def test_an_attachments_fallback_stands_in_only_for_missing_content():
    attachments = [
        {"fallback": "Only this", "footer": "CI"},
        {"fallback": "Not this", "fields": [{"title": "Errors", "value": 0}]},
    ]

    assert render({"attachments": attachments}) == "Only this\nCI\nErrors: 0"


NAMES = st.sampled_from(["text", "type", "blocks", "elements", "fields", "url", "rows", "title"])
TYPES = st.sampled_from(["rich_text", "rich_text_list", "context", "image", "table", "user"])
VALUES = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | TYPES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=10,
)


@seed(SEED)
@settings(deadline=None, database=None, max_examples=60)
@given(st.dictionaries(NAMES, VALUES, max_size=4))
def test_parts_of_any_shape_give_a_valid_body(part):
    body = render({"text": "Hi", "blocks": [part], "attachments": [part]})

    assert "Hi" in check_body(body)
