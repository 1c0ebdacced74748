"""An address to listen on."""

from typing import NamedTuple, Self


class Address(NamedTuple):
    host: str | None
    """None is every interface."""
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        host, _, port = text.rpartition(":")
        if not port.isdigit():
            raise ValueError("write HOST:PORT, or :PORT for all interfaces")
        return cls(host.strip("[]") or None, int(port))
