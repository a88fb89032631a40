"""A hook's URL. It speaks Slack's protocol and not Relay's, so it is outside /v1."""

import json
from contextlib import suppress
from io import BytesIO
from typing import Any, cast
from urllib.parse import parse_qs

from flask import Blueprint, Response, request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import MultiPartParser

from ...chat.messages import actions as messages
from ...chat.messages.shapes import Draft
from ...core.actors import UserActor
from ...core.errors import AccessEnded, InvalidPayload, Refusal, UnknownCredential
from ...core.names import ConversationRef
from ...http import bodies, floods, parameters
from ...http.authentication import admit
from ...identity.credentials.authentication import Presented, authenticate
from ...infra.event_loop import computing
from .. import slack

blueprint = Blueprint("slack", __name__)

_SHORT_PAYLOAD_BYTES = 1024
# The refusals that Slack has a name for. Any other is answered with Relay's own code.
_SLACK_ERRORS = {
    "unauthorized": (403, "action_prohibited"),
    "not_joined": (403, "action_prohibited"),
    "not_found": (404, "channel_not_found"),
}


@blueprint.post("/hooks/<secret>", strict_slashes=False)
def post_to_hook(secret: str) -> Response:
    presented = Presented(secret, "hook")
    bot = cast(UserActor, admit(request, presented))
    raw = bodies.read(request)
    try:
        with computing(is_long=len(raw) > _SHORT_PAYLOAD_BYTES):
            body = slack.render(_payload(raw))
    except (ValueError, RecursionError, RequestEntityTooLarge):
        raise InvalidPayload("The body is not Slack's JSON.") from None
    if not body:
        return _plain(400, "no_text")
    conversation = ConversationRef("id", str(bot.grant.conversation_id))
    try:
        messages.send(bot, conversation, Draft(body, parameters.idempotency_key(request)))
    except AccessEnded:
        authenticate(presented)  # Slack answers a deleted hook and a disabled bot differently
        raise
    return _plain(200, "ok")


@blueprint.errorhandler(UnknownCredential)
def _no_such_hook(_refusal: UnknownCredential) -> Response:
    return _plain(404, "no_service")


@blueprint.errorhandler(Refusal)
def _refused(refusal: Refusal) -> Response:
    floods.pace(refusal)
    response = _plain(*_SLACK_ERRORS.get(refusal.code, (refusal.status, refusal.code)))
    if refusal.retry_after:
        response.headers["Retry-After"] = str(refusal.retry_after)
    return response


def _payload(raw: bytes) -> slack.Part:
    """JSON under any content type, or JSON in a form's `payload` field."""
    if request.mimetype == "multipart/form-data":
        boundary = request.mimetype_params.get("boundary", "").encode()
        form, _ = MultiPartParser(max_form_parts=20).parse(BytesIO(raw), boundary, len(raw))
        return _object(form.get("payload", ""))
    text = raw.decode("utf-8-sig").strip()
    # `curl -d 'payload={…}'` encodes nothing, and reading it as a form would damage + and &.
    with suppress(ValueError):
        return _object(text.removeprefix("payload="))
    fields = parse_qs(text, errors="strict", max_num_fields=20)
    return _object(fields.get("payload", [""])[0])


def _object(text: str) -> slack.Part:
    value: Any = json.loads(text, strict=False)  # shell scripts put raw newlines in strings
    if not isinstance(value, dict):
        raise ValueError("not an object")
    return value


def _plain(status: int, text: str) -> Response:
    return Response(text, status, content_type="text/plain; charset=utf-8")
