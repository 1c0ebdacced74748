"""One sniff, shown as it goes: each check as it ends and, on a terminal, the ones that are running."""

import shutil
import sys

import click

from modelendpoint.cli.sniffing.output import print_check
from modelendpoint.harness.base import Connection
from modelendpoint.sniff import loop
from modelendpoint.sniff.run import Options, sniff
from modelendpoint.sniff.verdict import Check, Verdict

_ERASE_LINE = "\r\x1b[K"


def sniff_live(connection: Connection, options: Options, *, print_checks: bool, print_retries: bool) -> Verdict:
    """Without `print_checks`, stdout is left to the caller."""
    on_stdout = print_checks and sys.stdout.isatty()
    # Not rich's spinner, which would move the checks' lines from stdout to stderr while it turns.
    line = _LastLine(shown=options.deep and (on_stdout or sys.stderr.isatty()), err=not on_stdout)

    def on_check(check: Check) -> None:
        line.erase()
        print_check(check)

    def on_retry(note: str) -> None:
        line.erase()
        click.secho(f"wait  {note}", dim=True, err=True)
        line.draw()

    try:
        return loop.run(
            sniff(
                connection, options, on_check if print_checks else None, on_retry if print_retries else None, line.show
            )
        )
    finally:
        line.erase()


class _LastLine:
    def __init__(self, *, shown: bool, err: bool) -> None:
        self._shown, self._err = shown, err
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
        if self._shown:
            click.echo(_ERASE_LINE + text, nl=False, err=self._err, color=True)
