"""The gateway's own errors, in the shape of the caller's protocol so that its client shows them."""

import json

from modelendpoint.api.harnesses import MESSAGES

_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
}


class Rejected(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"modelendpoint gateway: {message}")
        self.status = status


def error_body(protocol: str, status: int, message: str) -> bytes:
    error = {"type": _TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error"), "message": message}
    if protocol == MESSAGES:
        return json.dumps({"type": "error", "error": error}).encode()
    return json.dumps({"error": error | {"param": None, "code": None}}).encode()
