"""The chat that one would write first in Flask."""

import os
import uuid
from functools import cached_property

from flask import Flask, abort, request
from flask_sqlalchemy import SQLAlchemy
from flask_sse import ServerSentEventsBlueprint
from psycogreen.gevent import patch_psycopg
from redis import Redis
from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    pass


class Member(Base):
    __tablename__ = "members"

    conversation: Mapped[str] = mapped_column(primary_key=True)
    user: Mapped[str] = mapped_column(primary_key=True)


class Message(Base):
    __tablename__ = "messages"
    __table_args__ = (UniqueConstraint("sender", "client_id"), Index(None, "conversation", "id"))

    id: Mapped[uuid.UUID] = mapped_column(primary_key=True, default=uuid.uuid4)
    conversation: Mapped[str]
    sender: Mapped[str]
    client_id: Mapped[str]
    body: Mapped[str]


class SharedRedisEvents(ServerSentEventsBlueprint):  # type: ignore[misc]
    @cached_property
    def redis(self) -> Redis:  # Flask-SSE would make a client for each call
        return Redis.from_url(os.environ["REDIS_URL"], max_connections=5000, socket_timeout=None)


patch_psycopg()
app = Flask(__name__)
app.config["SQLALCHEMY_DATABASE_URI"] = os.environ["PLAIN_DATABASE_URL"]
app.config["SQLALCHEMY_ENGINE_OPTIONS"] = {"pool_size": 32, "max_overflow": 0}
db = SQLAlchemy(app)
events = SharedRedisEvents("sse", __name__)
events.add_url_rule("", "stream", events.stream)
app.register_blueprint(events, url_prefix="/stream")

with app.app_context():
    Base.metadata.drop_all(db.engine)
    Base.metadata.create_all(db.engine)
    db.session.add_all(Member(conversation="chat", user=f"u{n}") for n in range(1000))
    db.session.add_all(Member(conversation=f"pair{n // 2}", user=f"u{n}") for n in range(1000))
    db.session.commit()


@app.get("/healthz")
def is_alive() -> str:
    return "ok"


@app.post("/conversations/<conversation>/messages")
def send(conversation: str) -> tuple[dict[str, str], int]:
    sender, draft = request.headers["User"], request.get_json()
    if db.session.get(Member, (conversation, sender)) is None:
        abort(403)
    fields = {"conversation": conversation, "sender": sender, "body": draft["body"]}
    statement = insert(Message).values(client_id=draft["clientId"], **fields)
    id_ = db.session.scalar(statement.on_conflict_do_nothing().returning(Message.id))
    db.session.commit()
    message = {"id": str(id_), **fields}
    events.publish(message, type="message", channel=conversation)
    return message, 201
