"""Pi's coding agent gets the deep sniff's orders on the same scripted routes, and carries them out with its own tools.

Its work is wrong or missing exactly where the sniff refuses. The truth is what it leaves in its folder.
"""

from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from functools import partial

import pytest

from hack.tools import ROOT
from modelendpoint.harness.connection import connection_from_env
from modelendpoint.sniff.deep import orders, prompts
from tests.sniff import wire
from tests.sniff.drivers import run_sniffs
from tests.sniff.pi_agent import run_pi_agent
from tests.sniff.routes.deep import DEEP_CASES, DeepCase, in_turn
from tests.sniff.routes.more_damage import MORE_DAMAGE
from tests.sniff.wire import PROTOCOLS

LOG = [f"line {number}\n" for number in range(1, 201)]


class Differs(Enum):
    """Each deliberate difference from Pi's work. docs/deep-sniff.md has a row for each, under these words."""

    MODEL_SLIPS = "The model slips by itself"
    LAST_NEWLINE = "An argument loses its last newline"
    RARE_FAULT = "A call is spoiled only rarely"
    FOLDER = "A path gains a folder"
    TAIL_UNREAD = "The end of a long prompt is not read"


DIFFERENCES = {
    "a model that garbles accents": Differs.MODEL_SLIPS,
    "a model that misspells a word": Differs.MODEL_SLIPS,
    "a model that slips by chance": Differs.MODEL_SLIPS,
    "a model that stops early": Differs.MODEL_SLIPS,
    "a model that loops": Differs.MODEL_SLIPS,
    "loses the last newline": Differs.LAST_NEWLINE,
    "one spoiled call": Differs.RARE_FAULT,
    "puts a folder before a path": Differs.FOLDER,
    "reads only the head": Differs.TAIL_UNREAD,
}


UNLABELLED = [DeepCase(name, protocol, script) for name, script in MORE_DAMAGE.items() for protocol in PROTOCOLS]
CASES = in_turn([*DEEP_CASES, *UNLABELLED])


class Work:
    """The orders of a deep sniff as a job for Pi, and what must come of them."""

    def __init__(self, env):
        self.orders, self.files, self.wanted_files = [], {}, {}
        connection = connection_from_env(env)
        filler = prompts.filler(prompts.prompt_tokens(connection, None))
        conversations = [
            *([self._add(new_order).prompt] for new_order in (*orders.EXACT, orders.long_reply(connection))),
            [prompts.with_filler(self._add(orders.plain), filler)],
            [prompts.with_source_code(self._add(orders.plain))],
            [self._add(new_order).prompt for new_order, _ in orders.ROUNDS],
            *([self._add(orders.plain).prompt] for _ in range(3)),
        ]
        self.job = {"env": env, "files": self.files, "conversations": conversations}

    def _add(self, new_order):
        order = new_order()
        while any(order.mark == earlier.mark for earlier in self.orders):
            order = new_order()
        self.orders.append(order)
        arguments = order.arguments
        path = arguments.get("path") or arguments["command"].removeprefix("touch ")
        if order.tool == "edit":
            self.files[path] = "".join(f"{edit['oldText']}\n" for edit in arguments["edits"])
            self.wanted_files[path] = "".join(f"{edit['newText']}\n" for edit in arguments["edits"])
        elif order.tool == "read":
            self.files[path] = self.wanted_files[path] = "".join(LOG)
        else:
            self.wanted_files[path] = arguments.get("content", "")
        return order

    def flaws(self, report):
        flaws = [f"{path} is wrong" for path, text in self.wanted_files.items() if report["files"].get(path) != text]
        for order, turn in zip(self.orders, report["turns"], strict=True):
            if turn["error"]:
                flaws.append(f"a turn failed: {turn['error'][:200]}")
            if order.tool == "read" and lines_read(turn) != lines_ordered(order):
                flaws.append("other lines were read")
        return flaws


def lines_read(turn):
    return [f"{line}\n" for call in turn["calls"] for line in call["result"].split("\n") if line.startswith("line ")]


def lines_ordered(order):
    return LOG[order.arguments.get("offset", 1) - 1 :][: order.arguments.get("limit")]


@pytest.fixture(scope="module")
def _longer_pieces():
    """Pi parses a call anew at each piece of its stream, which for a long one takes most of this module's time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(wire, "pieces", partial(wire.pieces, size=32))
        yield


@pytest.fixture(scope="module")
def outcomes(server, _longer_pieces):
    """By case: the sniff's verdict and the flaws in Pi's work. Each client gets a route of its own."""

    def new_env(case):
        return server.add(case.new_script()).env(case.protocol, **case.env)

    works = [Work(new_env(case)) for case in CASES]
    jobs, half = [work.job for work in works], len(works) // 2
    with ThreadPoolExecutor() as pool:  # Pi takes most of the time, so it gets two processes.
        first, second = pool.map(partial(run_pi_agent, server), [jobs[:half], jobs[half:]])
    flaws = [work.flaws(report) for work, report in zip(works, first + second, strict=True)]
    verdicts = run_sniffs([(new_env(case), 200) for case in CASES], deep=True)
    return {case.id: outcome for case, *outcome in zip(CASES, verdicts, flaws, strict=True)}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_pis_work_is_flawed_exactly_where_the_sniff_refuses(case, outcomes):
    verdict, flaws = outcomes[case.id]
    agree = verdict.ready == (not flaws)
    assert agree == (case.name not in DIFFERENCES), (flaws, verdict.reason, verdict.message)


@pytest.mark.parametrize("difference", Differs)
def test_each_difference_is_shown_and_documented(difference):
    assert any(DIFFERENCES.get(case.name) is difference for case in CASES)
    assert f"| {difference.value} |" in (ROOT / "docs/deep-sniff.md").read_text()
