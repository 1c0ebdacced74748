"""Running an endpoint's gateway: its config, its objects, and the sniff through it."""
