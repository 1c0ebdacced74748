"""A sniff as people read it. click leaves the colours out when the output is piped."""

import click

from modelendpoint.api.reasons import INCONCLUSIVE
from modelendpoint.api.report import CheckResult, Report
from modelendpoint.cli.terminal.output import plain, print_table


def mark(check: CheckResult) -> str:
    if check.passed:
        return click.style("warn", fg="yellow") if check.message else click.style("pass", fg="green")
    return click.style("FAIL", fg="red") if check.required else click.style("fail", fg="yellow")


def print_check(check: CheckResult, indent: str = "") -> None:
    notes = [f"{check.tries} tries"] * (check.tries > 1) + ["advisory"] * (not check.required)
    line = f"{indent}{mark(check)}  {plain(check.name)}" + (f" ({', '.join(notes)})" if notes else "")
    # A required check's failure is the cause, which follows below.
    click.echo(f"{line}: {plain(check.message)}" if check.message and (check.passed or not check.required) else line)


def print_verdict(report: Report) -> None:
    if report.ready:
        headline, colour = "Ready", "green"
    else:
        headline, colour = ("Inconclusive", "yellow") if report.reason in INCONCLUSIVE else ("Not ready", "red")
    usage = report.usage
    cached = f" ({usage.cached_tokens} cached)" if usage.cached_tokens else ""
    click.secho(f"\n{headline}: {report.reason}", fg=colour, bold=True)
    if report.ready:
        click.echo(f"Proved:  {report.message}")
    else:
        click.echo(f"Cause:   {report.message}")
        click.echo(f"Fix:     {report.hint}")
    for other in _other_failures(report):
        click.echo(f"Also:    {other}")
    if report.unfinished:
        click.echo(f"Open:    {', '.join(report.unfinished)} had not ended, and neither passed nor failed")
    click.echo(f"Tokens:  {usage.input_tokens} in{cached}, {usage.output_tokens} out")
    click.echo(f"Time:    {report.seconds:.2f} s{_speed(report)}")


def print_comparison(reports: list[tuple[str, Report]], checks: list[str]) -> None:
    """One row for each named report, with a column for each of `checks`. Then what each has to say."""
    rows = [["ENDPOINT", *map(str.upper, checks), "REASON", "TIME", "FIRST-TOKEN", "TOKENS/S", "RETRIES"]]
    for name, report in reports:
        marks = {check.name: mark(check) for check in report.checks}
        first_token = "-" if report.first_token_seconds is None else f"{report.first_token_seconds:.2f}s"
        rate = "-" if report.tokens_per_second is None else f"{report.tokens_per_second:.0f}"
        figures = [f"{report.seconds:.1f}s", first_token, rate, str(report.retries)]
        rows.append([plain(name), *(marks.get(check, "-") for check in checks), report.reason, *figures])
    print_table(rows)
    for name, report in reports:
        remarks = [check for check in report.checks if check.message and (check.passed or not check.required)]
        lines = [f"{check.name}: {check.message}" for check in remarks]
        if not report.ready:
            lines += [f"Cause: {report.message}", f"Fix:   {report.hint}"]
        lines += [f"Also:  {other}" for other in _other_failures(report)]
        if lines:
            click.echo("\n  ".join([f"\n{click.style(plain(name), bold=True)}", *map(plain, lines)]))


def _other_failures(report: Report) -> list[str]:
    """A deep sniff goes on after a failure, so it may have found more than its cause."""
    failed = [check for check in report.checks if check.required and not check.passed]
    return [f"{check.name}: {check.message}" for check in failed if check.message not in report.message]


def _speed(report: Report) -> str:
    if report.first_token_seconds is None:
        return ""
    rate = "" if report.tokens_per_second is None else f", then {report.tokens_per_second:.0f} tokens/s"
    cold = f"a cold start of {report.cold_start_seconds:.0f} s; once warm, " if report.cold_start_seconds else ""
    return f" ({cold}first token after {report.first_token_seconds:.2f} s{rate})"
