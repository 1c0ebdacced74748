"""Immutable copies of an endpoint's Secrets: creating, recognising and garbage-collecting them."""
