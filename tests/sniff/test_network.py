"""Names, connections, TLS and proxies, all on loopback."""

import asyncio
import base64
import contextlib
import socket
import socketserver
import ssl
import subprocess
import sys
import threading

import pytest

from hack.certs import self_signed
from hack.process import free_port
from modelendpoint.harness.connection import connection_from_env
from modelendpoint.harness.gateway_only import PEM_VARIABLES
from modelendpoint.sniff import retry
from modelendpoint.sniff.run import Options
from modelendpoint.sniff.suite import sniff
from tests.sniff.drivers import run_sniff
from tests.sniff.routes.case import always
from tests.sniff.server import RESET, Response, Route, RouteServer, error, healthy


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("tls"), "127.0.0.1")


@pytest.fixture(scope="module")
def tls_server(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    with RouteServer(context) as running:
        yield running


@pytest.fixture
def tunnel(tls_server):
    """A proxy that wants a password and leads only to the TLS server. Gives its address and the requests it saw."""
    requests = []

    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            requests.append(self.request.recv(65536))
            if base64.b64encode(b"me:pr0xy/pass") not in requests[-1]:
                self.request.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n")
                return
            with socket.create_connection(tls_server.server_address) as upstream:
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                threading.Thread(target=pump, args=(upstream, self.request), daemon=True).start()
                pump(self.request, upstream)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        yield f"127.0.0.1:{proxy.server_address[1]}", requests
        proxy.shutdown()


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(retry, "UNREACHABLE_SECONDS", 1)


@pytest.mark.server
def test_a_refused_connection_ends_before_the_timeout(impatient):
    verdict = run_sniff(Route(f"http://127.0.0.1:{free_port()}", healthy).env(), timeout=3600)
    assert (verdict.reason, verdict.exit_code) == ("Unreachable", 3)
    assert "connection refused" in verdict.message


def test_an_unknown_host_ends_before_the_timeout(impatient, monkeypatch):
    def resolver(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    verdict = run_sniff(Route("http://localhost:1", healthy).env(), timeout=3600)
    assert verdict.reason == "Unreachable"
    assert "host name" in verdict.hint


def test_a_resolver_that_never_answers_does_not_hold_the_process():
    program = (
        "import socket, threading; socket.getaddrinfo = lambda *_, **__: threading.Event().wait();"
        "from modelendpoint.cli.main import main; main(['sniff', '--timeout', '1s'])"
    )
    env = Route("http://localhost:1", healthy).env()
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 3
    assert "DNS" in done.stdout


def test_a_private_ca_is_trusted_only_when_given(tls_server, certificate):
    route = tls_server.add()
    verdict = run_sniff(route.env())
    assert (verdict.reason, route.requests) == ("TLSFailed", [])
    assert "tls.caBundle" in verdict.hint
    assert run_sniff(route.env(NODE_EXTRA_CA_CERTS=str(certificate[0]))).ready


def test_a_ca_file_from_a_windows_editor_works(tls_server, certificate, tmp_path):
    saved = tmp_path / "ca.crt"
    saved.write_bytes(b"\xef\xbb\xbf" + certificate[0].read_bytes().replace(b"\n", b"\r\n"))
    assert run_sniff(tls_server.add().env(NODE_EXTRA_CA_CERTS=str(saved))).ready


@pytest.mark.parametrize(("content", "words"), [(None, "cannot be read"), ("hello", "no PEM certificate")])
def test_an_unusable_ca_file_is_bad_config(content, words, tls_server, tmp_path):
    if content:
        (tmp_path / "ca.crt").write_text(content)
    verdict = run_sniff(tls_server.add().env(NODE_EXTRA_CA_CERTS=str(tmp_path / "ca.crt")))
    assert (verdict.reason, verdict.exit_code) == ("InvalidSpec", 2)
    assert words in verdict.message


def test_a_certificate_for_another_name_fails(tls_server, certificate):
    route = Route(tls_server.add().url.replace("127.0.0.1", "localhost"), healthy)
    verdict = run_sniff(route.env(NODE_EXTRA_CA_CERTS=str(certificate[0])))
    assert verdict.reason == "TLSFailed"
    assert "host name" in verdict.hint


TLS_VERSIONS = pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])


def asking_for_a_certificate(certificate, version, mode=ssl.CERT_REQUIRED):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    context.load_verify_locations(certificate[0])
    context.verify_mode, context.maximum_version = mode, version
    return context


def assert_names_the_client_certificate(verdict):
    assert (verdict.reason, verdict.exit_code) == ("TLSFailed", 1)
    assert "requires a client certificate" in verdict.message
    assert "tls.clientCertificate" in verdict.hint


@pytest.mark.server
def test_the_endpoints_client_certificate_is_sent(certificate):
    pem = dict(zip(PEM_VARIABLES, (file.read_text() for file in certificate), strict=True))
    with RouteServer(asking_for_a_certificate(certificate, ssl.TLSVersion.TLSv1_3)) as server:
        env = server.add().env(NODE_EXTRA_CA_CERTS=str(certificate[0]))
        assert run_sniff(env | pem).ready
        assert run_sniff(env | dict.fromkeys(pem, "junk")).reason == "SecretInvalid"


@pytest.mark.server
@TLS_VERSIONS
def test_a_server_that_requires_a_client_certificate_and_sends_an_alert(version, certificate):
    with RouteServer(asking_for_a_certificate(certificate, version)) as server:
        assert_names_the_client_certificate(run_sniff(server.add().env(NODE_EXTRA_CA_CERTS=str(certificate[0]))))
        assert "tls.caBundle" in run_sniff(server.add().env()).hint


@pytest.mark.server
@TLS_VERSIONS
def test_a_server_that_requires_a_client_certificate_and_only_hangs_up(version, certificate):
    """asyncio's server does, and so uvicorn."""

    async def verdict():
        context = asking_for_a_certificate(certificate, version)
        async with await asyncio.start_server(lambda *_: None, "127.0.0.1", 0, ssl=context) as server:
            route = Route(f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}", healthy)
            return await sniff([connection_from_env(route.env(NODE_EXTRA_CA_CERTS=str(certificate[0])))], Options(10))

    assert_names_the_client_certificate(asyncio.run(verdict()))


def test_a_proxy_that_requires_a_client_certificate_and_says_so_in_http(server):
    route = server.add(always(error(400, "No required SSL certificate was sent")))
    assert_names_the_client_certificate(run_sniff(route.env()))


@pytest.mark.server
@TLS_VERSIONS
def test_an_optional_client_certificate_is_blamed_for_nothing(version, certificate):
    trust = {"NODE_EXTRA_CA_CERTS": str(certificate[0])}
    with RouteServer(asking_for_a_certificate(certificate, version, ssl.CERT_OPTIONAL)) as server:
        assert run_sniff(server.add().env(**trust)).ready
        crashing = server.add(always(Response([RESET], status=None)))
        assert run_sniff(crashing.env(**trust), timeout=2).reason in ("Unreachable", "Timeout")


@pytest.mark.server
def test_https_to_a_plain_port_names_the_scheme():
    class Plain(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Plain) as plain:
        threading.Thread(target=plain.handle_request, daemon=True).start()
        verdict = run_sniff(Route(f"https://127.0.0.1:{plain.server_address[1]}", healthy).env())
    assert verdict.reason == "TLSFailed"
    assert "http://" in verdict.hint


def test_https_goes_through_the_proxy(tls_server, certificate, tunnel):
    address, requests = tunnel
    env = tls_server.add().env(NODE_EXTRA_CA_CERTS=str(certificate[0]), HTTPS_PROXY=f"http://me:pr0xy%2Fpass@{address}")
    assert run_sniff(env | {"NO_PROXY": "localhost,127.0.0.1"}).ready
    assert requests == []
    verdict = run_sniff(env)
    assert verdict.ready
    assert f"proxy {address}, but the stock harness ignores" in verdict.checks[0].message
    assert "pr0xy" not in str(verdict)
    assert requests[0].startswith(f"CONNECT 127.0.0.1:{tls_server.server_port} ".encode())


def test_a_proxy_that_refuses_is_named_without_its_password(tls_server, tunnel, impatient):
    address, _ = tunnel
    verdict = run_sniff(tls_server.add().env(HTTPS_PROXY=f"http://me:wr0ng-one@{address}"))
    assert verdict.reason == "Unreachable"
    assert f"proxy {address}: 407" in verdict.message
    assert "wr0ng" not in str(verdict)


def test_http_goes_through_the_proxy_whose_password_is_redacted(server):
    route = server.add(lambda seen: always(error(407, f"Not {seen.headers['proxy-authorization']}"))(seen))
    verdict = run_sniff(route.env(http_proxy=server.origin.replace("//", "//me:pr0xy-pass@")))
    assert '"Not Basic [redacted]"' in verdict.message


def test_no_request_follows_a_redirect_to_another_origin(server):
    with RouteServer() as other:
        target = other.add()
        route = server.add(lambda seen: error(307, "Moved", location=target.url + seen.path))
        assert run_sniff(route.env()).reason == "WrongPath"
        assert target.requests == []
