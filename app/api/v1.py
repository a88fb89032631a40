"""The parts of the API, in the order in which its reference lists them."""

from . import (
    attachments,
    conversations,
    events,
    hooks,
    identity_providers,
    keys,
    members,
    messages,
    operators,
    presence,
    reactions,
    read_marks,
    search,
    tenants,
    users,
    webhooks,
)

ROUTES = [
    module.routes
    for module in (
        messages,
        reactions,
        read_marks,
        search,
        events,
        attachments,
        conversations,
        members,
        presence,
        users,
        keys,
        identity_providers,
        hooks,
        webhooks,
        tenants,
        operators,
    )
]
