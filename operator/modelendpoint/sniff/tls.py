"""Tell a server that requires a client certificate from one that fails for another reason.

The error alone does not. Under TLS 1.2 the alert is a general `handshake_failure`. Under TLS 1.3 the refusal comes
after the client has finished its handshake, and some servers only close the connection.
"""

import ssl

# Record and message types, from RFC 8446.
_HANDSHAKE = 22
_NEW_SESSION_TICKET, _CERTIFICATE_REQUEST, _FINISHED = 4, 13, 20


class HandshakeObserver:
    """Watches the connections of one SSL context."""

    def __init__(self, context: ssl.SSLContext) -> None:
        self._requested = False
        self.accepted = False
        """The server has accepted a connection without a client certificate, so one is at most optional."""
        # The ssl module has no public way to see a CertificateRequest.
        context._msg_callback = self._on_message  # type: ignore[attr-defined]

    @property
    def requires_client_certificate(self) -> bool:
        """Meaningful once a connection has failed."""
        return self._requested and not self.accepted

    def _on_message(self, _socket: object, direction: str, version: int, record: int, message: int, _: bytes) -> None:
        if direction != "read" or record != _HANDSHAKE:
            return
        self._requested |= message == _CERTIFICATE_REQUEST
        # Before TLS 1.3, the server sends its Finished only after it has checked the client.
        self.accepted |= message == _NEW_SESSION_TICKET or (message == _FINISHED and version < ssl.TLSVersion.TLSv1_3)
