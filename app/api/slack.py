"""A hook's URL. It speaks Slack's protocol and not Relay's, so it is outside /v1."""

import json
from contextlib import suppress
from io import BytesIO
from typing import Any
from urllib.parse import parse_qs

from flask import Blueprint, Response, request
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import MultiPartParser

from ..actions import authentication, messages
from ..core import slack
from ..core.errors import InvalidPayload, Refusal
from ..core.messages import Draft
from ..infra.event_loop import computing
from . import bodies, parameters
from .authentication import admit, count_failure, counting_failures

blueprint = Blueprint("slack", __name__)

_SHORT_PAYLOAD_BYTES = 1024
# Where Slack has a word for it. Any other refusal is answered with its own code.
_SLACK_ERRORS = {
    "unauthorized": (403, "action_prohibited"),
    "not_joined": (403, "action_prohibited"),
    "not_found": (404, "channel_not_found"),
}


@blueprint.post("/hooks/<secret>", strict_slashes=False)
def post_to_hook(secret: str) -> Response:
    with counting_failures(request):
        hook = authentication.hook(secret)
    if hook is None:
        count_failure(request)
        return _plain(404, "no_service")
    bot, conversation = hook
    admit(request, bot)
    raw = bodies.read(request)
    try:
        with computing(is_long=len(raw) > _SHORT_PAYLOAD_BYTES):
            body = slack.render(_payload(raw))
    except (ValueError, RecursionError, RequestEntityTooLarge):
        raise InvalidPayload("The body is not Slack's JSON.") from None
    if not body:
        return _plain(400, "no_text")
    messages.send(bot, conversation, Draft(body, parameters.idempotency_key(request)))
    return _plain(200, "ok")


@blueprint.errorhandler(Refusal)
def _refused(refusal: Refusal) -> Response:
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
