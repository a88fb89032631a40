"""The only wiring. A process has one app, since it has one hub and one pool."""

from flask import Flask

from .api import headers, health, openapi, problems, v1
from .infra.broker import broker
from .infra.database import database, driver_url, engine_options
from .infra.environment import settings
from .infra.resources import folder
from .jobs import sweeper
from .live import operator_feed, presence_changes
from .live.access import access
from .live.hub import hub
from .live.presence import presence
from .models.base import db
from .web import pages

_CONNECTIONS = 5


def create_app() -> Flask:
    """Connects to nothing until it is used, so it boots while Postgres or Redis is down."""
    app = Flask(__name__, template_folder=folder("templates"), static_folder=None)
    app.url_map.merge_slashes = False  # an empty id is a mistake, not a reason to redirect
    app.config["SQLALCHEMY_DATABASE_URI"] = driver_url(settings().database_url)
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = engine_options(_CONNECTIONS)
    db.init_app(app)
    with app.app_context():
        database.bind(db.engine, _CONNECTIONS)
    broker.bind(settings())

    problems.install(app)
    headers.install(app)
    api = [part.blueprint for part in v1.ROUTES]
    for blueprint in (health.blueprint, openapi.blueprint, *api, *pages.blueprints):
        app.register_blueprint(blueprint)
    return app


def start_background_work() -> None:
    """For a web process. A one-off command has no feeds to serve."""
    for service in (broker, hub, access, presence, presence_changes, operator_feed, sweeper):
        service.start()
