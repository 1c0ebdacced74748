"""One port for http and https. While an endpoint moves from one to the other, its workloads use both."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from functools import partial

from modelendpoint.process.address import Address

FIRST_BYTE_SECONDS = 30
_TLS_HANDSHAKE = b"\x16"


class Listener:
    def __init__(
        self, address: Address, new_protocol: Callable[[], asyncio.Protocol], tls: Callable[[], ssl.SSLContext | None]
    ) -> None:
        """`tls` is asked for each connection, so a renewed certificate is served at once."""
        self._new_protocol, self._tls = new_protocol, tls
        both = address.host is None and socket.has_dualstack_ipv6()
        family = socket.AF_INET6 if both or ":" in (address.host or "") else socket.AF_INET
        self._socket = socket.create_server(
            (address.host or "", address.port), family=family, backlog=1024, dualstack_ipv6=both
        )
        self._socket.setblocking(False)

    async def run(self) -> None:
        """Accept connections until cancelled. Those that have sent a byte then stay open, and the rest are closed."""
        with self._socket:
            async with asyncio.TaskGroup() as starting:
                while True:
                    try:
                        # asyncio's sock_accept can lose a connection when it is cancelled.
                        connection, _ = self._socket.accept()
                    except BlockingIOError:
                        await _readable(self._socket)
                    except OSError:
                        await asyncio.sleep(0.1)  # The process has no free descriptor, or the caller has left.
                    else:
                        task = starting.create_task(self._start(connection))
                        task.add_done_callback(partial(_close_if_cancelled, connection))

    async def _start(self, connection: socket.socket) -> None:
        try:
            connection.setblocking(False)
            async with asyncio.timeout(FIRST_BYTE_SECONDS):
                await _readable(connection)
            tls = self._tls() if connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE else None
            await asyncio.get_running_loop().connect_accepted_socket(self._new_protocol, connection, ssl=tls)
        except OSError:
            connection.close()


async def _readable(sock: socket.socket) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sock, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(sock)


def _close_if_cancelled(connection: socket.socket, start: asyncio.Task[None]) -> None:
    """A task that is cancelled before its first step cannot do that itself."""
    if start.cancelled():
        connection.close()
