"""The revisions as people read and name them."""

from modelendpoint.api.base import Json
from modelendpoint.api.history import Entry
from modelendpoint.cli.terminal.errors import Failure
from modelendpoint.cli.terminal.output import plain, table


def listing(entries: list[Entry]) -> str:
    """Oldest first, as `kubectl rollout history` has it."""
    rows = [["#", "REVISION", "VERIFIED", "MODEL", "URL", "DEPTH", "SPEED", "CHANGES"]]
    for entry in entries:
        config, depth = entry.config, "accepted" if entry.accepted else entry.depth or "-"
        when, route = f"{entry.time:%Y-%m-%dT%H:%M:%SZ}", (config.route.model, config.route.base_url)
        rows.append([str(entry.number), config.revision, when, *route, depth, _speed(entry), "; ".join(entry.changes)])
    return table([list(map(plain, row)) for row in rows])


def as_json(entry: Entry) -> Json:
    config = entry.config
    shown = {"revision": config.revision, "model": config.route.model, "baseURL": config.route.base_url}
    return shown | {key: value for key, value in entry.to_json().items() if key != "config"}


def find(entries: list[Entry], text: str) -> Entry:
    """By its number, by its revision, or by a start of that which no other has."""
    numbered = [entry for entry in entries if str(entry.number) == text]
    matches = numbered or [entry for entry in entries if len(text) >= 4 and entry.config.revision.startswith(text)]
    if len(matches) == 1:
        return matches[0]
    cause = f"Several revisions start with {text}" if matches else f"There is no revision {text} in the history"
    raise Failure(f"{cause}. Name one of these, by its number or its revision:\n{listing(entries)}")


def require_history(name: str, entries: list[Entry]) -> None:
    if not entries:
        raise Failure(
            f"ModelEndpoint {name} has no history: no revision has passed. See `modelendpoint status {name}`."
        )


def _speed(entry: Entry) -> str:
    first = None if entry.first_token_seconds is None else f"{entry.first_token_seconds:.2f} s to first token"
    rate = None if entry.tokens_per_second is None else f"{entry.tokens_per_second:.0f} tokens/s"
    return ", ".join(filter(None, (first, rate))) or "-"
