"""Tenants, users and operators, and the credentials that prove who is asking."""
