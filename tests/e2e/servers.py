"""Small HTTP servers that pods and the API server reach at NODE_HOST."""

import base64
import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx

from tests.sniff.server import Seen, healthy


@contextlib.contextmanager
def serve(host, answer, certificate=None, port=0):
    """Yields the URL of a server that sends `answer(path, headers, body) -> (status, content type, body)`.

    A body that is not bytes is an iterable of them, and each is sent as it comes.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content_type, body = answer(self.path, self.headers, request)
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            if isinstance(body, bytes):
                self.send_header("Content-Length", str(len(body)))
                body = [body]
            self.end_headers()
            self.wfile.writelines(body)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((host, port), Handler) as server:
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*certificate)
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"{'https' if certificate else 'http'}://{host}:{server.server_port}"
        finally:
            server.shutdown()


class InstantRoute:
    """A healthy route under /v1 that passes a deep sniff at once, for tests whose subject is not the model."""

    def __init__(self):
        self.seen_headers = []
        self.open = threading.Event()  # clear it to hold every reply
        self.open.set()
        self.key = None  # set it to refuse any other
        self.script = healthy

    def __call__(self, path, headers, body):
        self.seen_headers.append(headers)
        self.open.wait()
        if self.key and headers["Authorization"] != f"Bearer {self.key}":
            return _error(401, "invalid_api_key", "Incorrect API key provided.")
        path = urlsplit(path).path  # a proxy gets the whole URL
        seen = Seen("POST" if body else "GET", path, headers, json.loads(body or "{}"), number=0, url="")
        reply = self.script(seen) or healthy(seen)
        return reply.status, reply.content_type, reply.body

    def keys_seen(self, client=""):
        """The keys of the requests so far whose User-Agent starts with `client`."""
        requests = [headers for headers in list(self.seen_headers) if headers.get("User-Agent", "").startswith(client)]
        return {headers.get("Authorization", "").removeprefix("Bearer ") for headers in requests} - {""}


class MortalRoute:
    """An instant route at `url` for the length of a `with` block, which is down for the length of an `outage`."""

    def __init__(self, host):
        self._host, self._port = host, 0
        self._serving = contextlib.ExitStack()

    def __enter__(self):
        self._answer_with(InstantRoute())
        return self

    def __exit__(self, *_):
        self._serving.close()

    @contextlib.contextmanager
    def outage(self, kind):
        hanging = InstantRoute()
        hanging.open.clear()
        answers = {
            "503": lambda *_: (503, "text/plain", b"no healthy upstream"),
            "spent credit": lambda *_: _error(429, "insufficient_quota", "You exceeded your current quota."),
            "hang": hanging,
            "refused connection": None,
        }
        self._answer_with(answers[kind])
        try:
            yield
        finally:
            hanging.open.set()
            self._answer_with(InstantRoute())

    def _answer_with(self, answer):
        self._serving.close()
        if answer:
            origin = self._serving.enter_context(serve(self._host, answer, port=self._port))
            self.url, self._port = f"{origin}/v1", urlsplit(origin).port


def _error(status, code, message):
    return status, "application/json", json.dumps({"error": {"code": code, "message": message}}).encode()


def rits_gateway(upstream, key):
    """Serves `upstream` under /granite-route, to callers that send RITS_API_KEY and no Authorization."""

    def answer(path, headers, body):
        if "RITS_API_KEY" not in headers:
            return 401, "text/plain", b"Authentication parameters missing"
        if headers["RITS_API_KEY"] != key or "Authorization" in headers:
            return 403, "text/plain", b"Authentication failed"
        if not path.startswith("/granite-route/"):
            return 404, "text/plain", b"No Mapping Rule matched"
        reply = httpx.request(
            "POST" if body else "GET",
            upstream.url + path.removeprefix("/granite-route"),
            content=body,
            headers={"Authorization": f"Bearer {upstream.key}", "Content-Type": "application/json"},
            timeout=300,
            trust_env=False,
        )
        return reply.status_code, reply.headers["Content-Type"], reply.content

    return answer


def pod_injector(patch):
    """An admission webhook that applies one JSON patch, as a service mesh or OpenShift would."""

    def answer(_path, _headers, body):
        review = json.loads(body)
        review["response"] = {
            "uid": review.pop("request")["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": base64.b64encode(json.dumps(patch).encode()).decode(),
        }
        return 200, "application/json", json.dumps(review).encode()

    return answer
