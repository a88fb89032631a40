"""The parts of the API, in the order in which its reference lists them."""

from . import conversations, events, members, messages, operators, presence, tenants, users

ROUTES = [
    module.routes
    for module in (messages, events, conversations, members, presence, users, tenants, operators)
]
