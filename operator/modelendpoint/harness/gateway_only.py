"""Settings that no client can apply. The route's own sniff reads them from its env, and then the gateway applies them.

No workload gets a config that has one of these variables.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import CAPABILITIES
from modelendpoint.harness.base import Connection, Env
from modelendpoint.harness.entries import compact, text
from modelendpoint.harness.reading import extra_body_in

if TYPE_CHECKING:
    from modelendpoint.api.spec import Route

EXTRA_BODY = "MODELENDPOINT_GATEWAY_EXTRA_BODY"
PEM_VARIABLES = {"MODELENDPOINT_GATEWAY_TLS_CRT": "tls.crt", "MODELENDPOINT_GATEWAY_TLS_KEY": "tls.key"}


def entries_for(route: Route) -> list[Json]:
    entries = []
    if route.extra_body and route.protocol not in CAPABILITIES[route.harness].extra_body:
        entries.append(text(EXTRA_BODY, compact(route.extra_body)))
    if certificate := route.tls and route.tls.client_certificate:
        entries += [
            {"name": variable, "valueFrom": {"secretKeyRef": {"name": certificate.secret_name, "key": key}}}
            for variable, key in PEM_VARIABLES.items()
        ]
    return entries


def needs_gateway(entries: list[Json]) -> bool:
    return any(entry["name"] in (EXTRA_BODY, *PEM_VARIABLES) for entry in entries)


def applied(connection: Connection, env: Env) -> Connection:
    pem = "\n".join(env[variable] for variable in PEM_VARIABLES if variable in env)
    return replace(connection, extra_body=connection.extra_body | extra_body_in(env, EXTRA_BODY), client_pem=pem)
