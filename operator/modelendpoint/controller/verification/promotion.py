"""Which config is the verified one, and the settings that it is judged by from then on."""

from contextlib import suppress
from datetime import datetime

from pydantic import ValidationError

from modelendpoint.api.spec import Sniff
from modelendpoint.api.status import Verified, route_of
from modelendpoint.controller.pinning.copy import source_env
from modelendpoint.controller.verification import tracks
from modelendpoint.controller.verification.facts import Endpoint, Facts, Problem
from modelendpoint.controller.verification.tracks import Tracked
from modelendpoint.harness.render import RENDER_VERSION


def passed_under(endpoint: Endpoint) -> Sniff:
    """The settings of the verified config. An edit to `spec.sniff` must itself pass before it can cause a failover."""
    status, declared = endpoint.status, endpoint.upkeep.sniff
    if status.verified and status.verified.sniff is not None:
        with suppress(ValidationError):  # A newer version may name checks that this one lacks.
            return tracks.from_stored_form(status.verified.sniff)
    # The first release stored none, and had only quick sniffs.
    quick = declared.model_copy(update={"depth": "quick"})
    if any(track.passed and track.settings == tracks.digest_of(quick) for track in status.tracks):
        return quick
    return Sniff(depth="quick", timeout=declared.timeout, pod=declared.pod)


def promote(
    facts: Facts, declared: Tracked | Problem, verified: Tracked | Problem | None, now: datetime
) -> tuple[Verified | None, Tracked | Problem | None]:
    """The new `status.verified`, and what is known of that config."""
    old = facts.endpoint.status.verified
    if isinstance(declared, Tracked) and (declared.has_passed or _is_accepted(facts.endpoint, declared)):
        return _as_verified(facts, declared, now, accepted=not declared.has_passed), declared
    if old and isinstance(verified, Tracked):
        unchanged = verified.config.revision == old.revision
        if unchanged or (verified.track.passed and not _would_roll_twice(facts, old, declared)):
            return _as_verified(facts, verified, now, accepted=old.accepted and not verified.has_passed), verified
    return old, verified


def _is_accepted(endpoint: Endpoint, declared: Tracked) -> bool:
    old, revision = endpoint.status.verified, declared.config.revision
    passed_before = old is not None and old.revision == revision and not old.accepted
    return endpoint.accepted_revision == revision and not passed_before


def _would_roll_twice(facts: Facts, old: Verified, declared: Tracked | Problem) -> bool:
    """Under a new revision key, one route looks like two. Wait for the spec's, unless that is refused."""
    if old.key_id == facts.key_id or isinstance(declared, Problem):
        return False
    is_another_route = route_of(declared.config.revision) != route_of(old.revision)
    return is_another_route and not (declared.outage or declared.deep_fault)


def _as_verified(facts: Facts, tracked: Tracked, now: datetime, *, accepted: bool) -> Verified:
    old, config = facts.endpoint.status.verified, tracked.config
    return Verified(
        **dict(config),
        render_version=old.render_version if old and source_env(old) == source_env(config) else RENDER_VERSION,
        time=old.time if old and old.revision == config.revision else now,
        accepted=accepted,
        sniff=tracks.stored_form(tracked.settings),
        key_id=facts.key_id,
    )
