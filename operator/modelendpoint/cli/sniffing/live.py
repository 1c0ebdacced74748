"""One sniff, shown as it goes: each check as it ends and the ones that are running."""

import asyncio
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count

import click

from modelendpoint.cli.sniffing.output import print_check
from modelendpoint.harness.base import Connection
from modelendpoint.sniff import loop
from modelendpoint.sniff.run import Listeners, Options
from modelendpoint.sniff.suite import sniff
from modelendpoint.sniff.verdict import Check, Verdict

HEARTBEAT_SECONDS = 15
_ERASE_LINE = "\r\x1b[K"


def sniff_live(connections: list[Connection], options: Options, *, print_checks: bool, print_retries: bool) -> Verdict:
    """Without `print_checks`, stdout is left to the caller."""
    on_stdout = print_checks and sys.stdout.isatty()
    # Not rich's spinner, which would move the checks' lines from stdout to stderr while it turns.
    line = _LastLine(shown=on_stdout or sys.stderr.isatty(), err=not on_stdout)

    def on_check(check: Check) -> None:
        line.erase()
        print_check(check)

    def on_retry(note: str) -> None:
        line.erase()
        click.secho(f"wait  {note}", dim=True, err=True)
        line.draw()

    def on_running(names: list[str]) -> None:
        running[:] = names
        line.show(names)

    async def run() -> Verdict:
        async with heartbeat(lambda: ", ".join(running), shown=not line.shown):
            checks, retries = on_check if print_checks else None, on_retry if print_retries else None
            return await sniff(connections, options, Listeners(checks, retries, on_running))

    running: list[str] = []
    try:
        return loop.run(run())
    finally:
        line.erase()


@asynccontextmanager
async def heartbeat(running: Callable[[], str], *, shown: bool) -> AsyncIterator[None]:
    """Where no terminal shows a live line, say on stderr now and then what is running."""

    async def beat() -> None:
        for beats in count(1):
            await asyncio.sleep(HEARTBEAT_SECONDS)
            if shown:
                click.echo(f"run   {running()} ({beats * HEARTBEAT_SECONDS:g} s so far)", err=True)

    task = asyncio.create_task(beat())
    try:
        yield
    finally:
        task.cancel()


class _LastLine:
    def __init__(self, *, shown: bool, err: bool) -> None:
        self.shown, self._err = shown, err
        self._running: list[str] = []

    def show(self, running: list[str]) -> None:
        self._running = running
        self.draw()

    def draw(self) -> None:
        text = f"run   {', '.join(self._running)}" if self._running else ""
        self._write(text[: shutil.get_terminal_size().columns - 1])

    def erase(self) -> None:
        self._write("")

    def _write(self, text: str) -> None:
        if self.shown:
            click.echo(_ERASE_LINE + text, nl=False, err=self._err, color=True)
