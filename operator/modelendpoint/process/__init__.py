"""What the operator's process and the gateway's share."""
