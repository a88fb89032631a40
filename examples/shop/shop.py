"""A shop that puts a chat on an order's page, and signs its own tokens for it.

docs/chat-page.md shows how to run it.
"""

import os
import secrets
import time
from http import HTTPStatus

import jwt
import urllib3
from flask import Flask, abort, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

RELAY_URL = os.environ.get("RELAY_URL", "http://127.0.0.1:8000").rstrip("/")
TENANT = os.environ.get("RELAY_TENANT", "demo")
API_KEY = os.environ["RELAY_API_KEY"]
SIGNING_SECRET = os.environ["RELAY_SIGNING_SECRET"]

PEOPLE = {"cy": "Cy", "ada": "Ada"}  # the customer, and the shop's support
CONVERSATION = "order-1042"
TOKEN_SECONDS = 15 * 60

app = Flask(__name__)
app.secret_key = secrets.token_hex()


@app.get("/")
def show_order() -> ResponseReturnValue:
    open_conversation()
    return render_template(
        "order.html", relay_url=RELAY_URL, conversation=CONVERSATION, people=PEOPLE
    )


@app.post("/log-in")
def log_in() -> ResponseReturnValue:
    """Stands in for your own login."""
    session["user_id"] = request.form["user_id"]
    return redirect("/")


@app.get("/chat-token")
def sign_token() -> ResponseReturnValue:
    """The user comes from the session, never from the request. The secret stays on the server."""
    user_id = session.get("user_id")
    if user_id not in PEOPLE:
        abort(HTTPStatus.UNAUTHORIZED)
    now = int(time.time())
    claims = {
        "tenant": TENANT,
        "sub": user_id,
        "name": PEOPLE[user_id],
        "iat": now,
        "exp": now + TOKEN_SECONDS,
    }
    return {"token": jwt.encode(claims, SIGNING_SECRET, "HS256")}, {"Cache-Control": "no-store"}


def open_conversation() -> None:
    """The backend decides who is in it. A real shop does this once, when the order is placed."""
    reply = urllib3.request(
        "POST",
        f"{RELAY_URL}/v1/conversations",
        headers={"Authorization": f"Bearer {API_KEY}"},
        json={"slug": CONVERSATION, "title": "Order 1042", "memberIds": [*PEOPLE]},
        timeout=10,
    )
    if reply.status not in (HTTPStatus.CREATED, HTTPStatus.CONFLICT):
        abort(HTTPStatus.BAD_GATEWAY, f"Relay answered {reply.status}: {reply.data.decode()}")
