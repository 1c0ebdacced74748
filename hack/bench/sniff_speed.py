"""A whole `modelendpoint sniff --quick` process beside pi-turn, and the cost of a longer stream."""

import time

from hack.bench import measure
from tests.sniff import wire
from tests.sniff.drivers import COMMAND, pi_env, run_sniff
from tests.sniff.server import Response, RouteServer
from tests.support import pi

RUNS = 9
ROUNDS = 7
SHORT_STREAM, LONG_STREAM = 2_000, 20_000  # events


def main() -> None:
    with RouteServer() as server:
        whole_process(server)
        stream_length(server)


def whole_process(server: RouteServer) -> None:
    rows, ratios, peaks = [], [], []
    for protocol in wire.PROTOCOLS:
        env = pi_env(server.add().env(protocol))
        # In turns, so that a busy moment hits both. The first round only warms the caches.
        commands = [*COMMAND, "--quick"], pi.command()
        rounds = [[measure.run_process(command, env) for command in commands] for _ in range(RUNS + 1)]
        assert all(run.exit_code == 0 for pair in rounds for run in pair), rounds
        ours, theirs = zip(*rounds[1:], strict=True)
        seconds = [[run.seconds for run in runs] for runs in (ours, theirs)]
        memory = [max(run.peak_mib for run in runs) for runs in (ours, theirs)]
        ratios.append(measure.median(seconds[0]) / measure.median(seconds[1]))
        peaks.append(memory[0])
        rows.append([protocol, *map(measure.spread, seconds), f"{ratios[-1]:.2f}", *(f"{m:.0f} MiB" for m in memory)])
    measure.table(
        f"One whole process on an instant route: median (lowest-highest) of {RUNS} runs",
        ["Protocol", "sniff", "pi-turn", "Ratio", "sniff's peak", "pi-turn's peak"],
        rows,
    )
    measure.target("a quick sniff takes less time than Pi's two turns", max(ratios) < 1)
    measure.target("a sniff stays under 60 MiB", max(peaks) < 60)


def stream_length(server: RouteServer) -> None:
    rows, ratios = [], []
    for protocol in wire.PROTOCOLS:
        envs = [server.add(_thinks_for(protocol, events)).env(protocol) for events in (SHORT_STREAM, LONG_STREAM)]
        # Short sniffs before and after each long one take as long as it does, so a change of pace hits both alike.
        rounds = [[_cpu_seconds(envs[0], 5), _cpu_seconds(envs[1], 1), _cpu_seconds(envs[0], 5)] for _ in range(ROUNDS)]
        short, long = [(before + after) / 2 for before, _, after in rounds], [between for _, between, _ in rounds]
        each = [slow / quick for quick, slow in zip(short, long, strict=True)]
        ratios.append(measure.median(each))
        times = [measure.spread(samples, digits=3) for samples in (short, long)]
        rows.append([protocol, *times, measure.spread(each, "times", 1)])
    measure.table(
        f"CPU time of a sniff whose model thinks first, without start-up: median (lowest-highest) of {ROUNDS} rounds",
        ["Protocol", f"{SHORT_STREAM:,} events", f"{LONG_STREAM:,} events", "Ratio"],
        rows,
    )
    measure.target("a stream ten times as long costs at most eleven times as much", max(ratios) <= 11)


def _thinks_for(protocol: str, events: int):
    thinking = wire.events(protocol, [wire.Thinking("thinking " * events)])
    opening = wire.sse(protocol, thinking[:events])

    def script(seen):
        if not seen.wants_call:
            return None
        # The call's events follow a short thought, of which only the end is sent.
        ending = wire.events(protocol, [wire.Thinking("thinking " * 2), wire.Call(wire.arguments(*seen.words))])[2:]
        return Response([opening, wire.sse(protocol, ending)])

    return script


def _cpu_seconds(env: dict[str, str], sniffs: int) -> float:
    started = time.thread_time()  # The server's threads do not count.
    verdicts = [run_sniff(env) for _ in range(sniffs)]
    assert all(verdict.ready for verdict in verdicts), verdicts
    return (time.thread_time() - started) / sniffs
