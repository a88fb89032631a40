from flask import Blueprint, Response

from .rendering import render_page

blueprint = Blueprint("chat", __name__)


@blueprint.get("/")
def show_chat() -> Response:
    return render_page("chat.html")
