"""Incoming hooks: secret URLs that post to a group."""
