"""A change of config, and the end of the process, fail no request."""

import contextlib
import json
import signal
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from hack.certs import self_signed
from hack.process import wait_for
from tests.gateway.running import SPARE_KEY, TOKENS, digests, running_gateway, upstream
from tests.sniff.drivers import COMMAND
from tests.sniff.server import KEY, Response, RouteServer

EVENT = b'data: {"choices": []}\n\n'
pytestmark = pytest.mark.server


def held_until(release):
    def body():
        yield EVENT
        release.wait(60)
        yield EVENT

    return lambda seen: seen.body.get("seed") and Response(body())


def test_a_new_key_a_revocation_and_a_broken_file_fail_no_other_request(server):
    done, provider = threading.Event(), server.add()
    with running_gateway() as gateway, ThreadPoolExecutor() as pool:
        gateway.serve(upstream(provider.url))

        def steadily():
            return {gateway.post().status_code for _ in iter(done.is_set, True)}

        callers = [pool.submit(steadily) for _ in range(2)]
        try:
            wait_for(lambda: provider.posts, "traffic")
            gateway.serve(upstream(provider.url, key=SPARE_KEY))
            gateway.configure(tokens=digests({"team-a": TOKENS["team-a"]}))
            assert gateway.post(tenant="team-b").status_code == 401
            gateway.write(json.dumps(gateway.config | {"tokens": {TOKENS["team-b"]: "team-b"}}))
            wait_for(lambda: "Keeping the last config" in gateway.output(), "the complaint")
            assert gateway.post().status_code == 200
        finally:
            done.set()

        assert [caller.result() for caller in callers] == [{200}] * 2
    assert [provider.posts[at].headers["authorization"] for at in (0, -1)] == [f"Bearer {KEY}", f"Bearer {SPARE_KEY}"]


def test_at_sigterm_it_turns_unready_and_lets_a_stream_end(server):
    release = threading.Event()
    with running_gateway("--shutdown-delay=2s") as gateway:
        gateway.serve(upstream(server.add(held_until(release)).url))
        stream = gateway.post(seed=1, unread=True)

        gateway.popen.send_signal(signal.SIGTERM)

        wait_for(lambda: gateway.http.get(f"{gateway.probes}/readyz").status_code == 503, "unready", pause=0.01)
        late = gateway.post()
        assert (late.status_code, late.headers["connection"]) == (200, "close")
        with pytest.raises(httpx.TransportError):
            wait_for(lambda: not gateway.post(), "the listener to close")
        release.set()
        assert (stream.read(), gateway.popen.wait(30)) == (EVENT * 2, 0)


@pytest.mark.parametrize("attempt", range(3))
def test_a_caller_that_connects_as_the_listener_closes_is_not_left_waiting(attempt, server):
    def call_until_refused(port):
        with contextlib.suppress(ConnectionRefusedError):
            while True:
                with (
                    contextlib.suppress(ConnectionResetError, BrokenPipeError),
                    socket.create_connection(("127.0.0.1", port), timeout=20) as connection,
                ):
                    connection.sendall(b"GET / HTTP/1.1\r\nHost: gateway\r\n\r\n")
                    connection.recv(1)

    release = threading.Event()
    with running_gateway("--shutdown-delay=1s") as gateway, ThreadPoolExecutor(8) as pool:
        gateway.serve(upstream(server.add(held_until(release)).url))
        stream = gateway.post(seed=1, unread=True)

        gateway.popen.send_signal(signal.SIGTERM)

        list(pool.map(call_until_refused, [gateway.port] * 8))
        release.set()
        assert (stream.read(), gateway.popen.wait(30)) == (EVENT * 2, 0)


def pair_in(folder):
    folder.mkdir()
    certificate, key = self_signed(folder)
    return {"certFile": str(certificate), "keyFile": str(key)}


def test_a_renewed_certificate_is_served_and_cuts_no_stream(server, tmp_path):
    first, second, release = pair_in(tmp_path / "first"), pair_in(tmp_path / "second"), threading.Event()
    with running_gateway(certificate=first) as gateway:
        gateway.serve(upstream(server.add(held_until(release)).url))
        stream = gateway.post(seed=1, unread=True)

        with gateway.reloading():
            for name, path in second.items():
                (tmp_path / "first" / "next").write_bytes((tmp_path / "second" / path).read_bytes())
                (tmp_path / "first" / "next").replace(first[name])

        plain = gateway.request()
        plain.url = plain.url.copy_with(scheme="http")
        assert gateway.http.send(plain).status_code == 403
        served = ssl.get_server_certificate(("127.0.0.1", gateway.port))
        release.set()
        assert (served, stream.read()) == ((tmp_path / "second" / second["certFile"]).read_text(), EVENT * 2)


def test_a_route_with_mutual_tls_and_an_authority_of_its_own(gateway, tmp_path):
    servers, clients = pair_in(tmp_path / "server"), pair_in(tmp_path / "client")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=clients["certFile"])
    tls.load_cert_chain(*servers.values())
    tls.verify_mode = ssl.CERT_REQUIRED
    with RouteServer(tls) as server:
        statuses, trust = [], {"caFile": servers["certFile"]}
        for settings in ({"clientCertificate": clients}, trust, trust | {"clientCertificate": clients}):
            gateway.serve(upstream(server.add().url, **settings))
            statuses.append(gateway.post().status_code)
    assert statuses == [502, 502, 200]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "cannot read"),
        ("{", "Invalid JSON"),
        (json.dumps({"tokens": {KEY: "team-a"}, "routes": {}}), "a key in tokens"),
        (json.dumps({"tokens": {}, "routes": {"main": {"protocol": "grpc"}}}), "routes.main.protocol"),
    ],
)
def test_a_bad_config_is_named_without_its_values(text, words, tmp_path):
    if text:
        (tmp_path / "config.json").write_text(text)
    done = subprocess.run([COMMAND[0], "gateway", "--config", tmp_path / "config.json"], capture_output=True, text=True)
    assert (done.returncode, words in done.stderr, KEY[:8] in done.stderr) == (2, True, False), done.stderr
