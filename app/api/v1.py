"""The parts of the API, in the order in which its reference lists them."""

from . import (
    attachments,
    conversations,
    events,
    hooks,
    keys,
    members,
    messages,
    operators,
    presence,
    search,
    tenants,
    users,
    webhooks,
)

ROUTES = [
    module.routes
    for module in (
        messages,
        search,
        events,
        attachments,
        conversations,
        members,
        presence,
        users,
        keys,
        hooks,
        webhooks,
        tenants,
        operators,
    )
]
