"""Outgoing webhooks: the log, delivered to a tenant's backend."""
