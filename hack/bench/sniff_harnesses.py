"""The tokens of a change of model: one endpoint with four harnesses, against an endpoint for each."""

from hack.bench import measure
from tests.clients.whole import reasoning_model
from tests.sniff.server import RouteServer
from tests.sniff.test_several_harnesses import sniff_all
from tests.sniff.wire import CHAT, MESSAGES
from tests.support.manifests import FOUR

MOST_SHARE = 0.75


def tokens(server, options=None, **spec):
    verdict, _ = sniff_all(server, reasoning_model, options, **spec)
    assert verdict.ready, verdict
    return verdict.usage.input_tokens + verdict.usage.output_tokens


def main() -> None:
    rows, shares = [], {}
    with RouteServer() as server:
        for protocol in (MESSAGES, CHAT):
            for window, options in (("stated", {"skip": ("full-window",)}), ("not stated", None)):
                together = tokens(server, options, protocol=protocol)
                apart = sum(tokens(server, options, protocol=protocol, harnesses=[it]) for it in FOUR["harnesses"])
                shares[protocol] = max(together / apart, shares.get(protocol, 0))
                rows.append([protocol, window, f"{together:,}", f"{apart:,}", f"{together / apart:.2f}"])
    measure.table(
        "Tokens of a new model's deep sniff, for moca, Claude Code, Codex and OpenCode",
        ["spec.protocol", "The server's window", "One endpoint", "Four endpoints", "Share"],
        rows,
    )
    for protocol, share in shares.items():
        measure.target(f"under {protocol}, one endpoint costs at most {MOST_SHARE} of four", share <= MOST_SHARE)
