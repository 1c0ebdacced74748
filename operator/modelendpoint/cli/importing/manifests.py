"""Drafts to manifests whose names do not collide, with the commands that create their Secrets."""

import shlex
from collections.abc import Iterator
from itertools import count

from modelendpoint.api.base import Json
from modelendpoint.cli.importing.draft import Draft
from modelendpoint.cli.importing.refusals import NotImportable, Skipped

_Name = tuple[str | None, str]


def manifests_of(results: list[Draft | Skipped], notes: list[str]) -> list[Json]:
    manifests, taken = [], set[_Name]()
    secrets: dict[_Name, dict[str, str]] = {}
    owners: dict[_Name, str] = {}
    for result in results:
        if isinstance(result, Skipped):
            notes.append(f"{result.what}: Not imported. {result.why}")
            continue
        namespace, source = result.namespace, result.source
        result.name = next(name for name in _numbered(result.name) if (namespace, name) not in taken)
        # Two configs may give one name to providers that have different keys.
        free = (name for name in _numbered(result.secret_name) if owners.get((namespace, name), source) == source)
        result.rename_secret(next(free))
        try:
            manifests.append(result.finish())
        except NotImportable as error:
            notes.append(f"{result.name}: Not imported. {error}")
            continue
        taken.add((namespace, result.name))
        notes += [f"{result.name}: {line}" for line in dict.fromkeys(result.notes)]
        if result.new_keys:
            owners[namespace, result.secret_name] = source
            secrets.setdefault((namespace, result.secret_name), {}).update(result.new_keys)
    if commands := [_secret_command(*secret, keys) for secret, keys in secrets.items()]:
        notes.append("\n  ".join([f"Then create the {'Secrets' if commands[1:] else 'Secret'}:", *commands]))
    return manifests


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name[:59].rstrip('-.')}-{number}" for number in count(2))


def _secret_command(namespace: str | None, name: str, keys: dict[str, str]) -> str:
    """It stops at a variable that is not set, and so makes no empty key."""
    words = ["kubectl", "create", "secret", "generic", name, *(["-n", namespace] if namespace else [])]
    return " ".join([shlex.join(words), *(f'--from-literal={key}="${{{name}:?}}"' for key, name in keys.items())])
