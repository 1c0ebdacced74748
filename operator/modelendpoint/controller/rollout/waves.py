"""Whose turn it is in one namespace's rollout. No I/O.

The plan follows from what the workloads hold and how their pods fare. Only the wave that has started and the end of a
pause are remembered, in the status. So a new leader goes on where the last one stopped.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from heapq import nsmallest
from typing import NamedTuple

from modelendpoint.api import duration
from modelendpoint.api.spec import Rollout
from modelendpoint.api.workloads import NamespaceState, Wave
from modelendpoint.controller.rollout.health import Health
from modelendpoint.controller.rollout.look import Look
from modelendpoint.controller.rollout.progress import REPLACING
from modelendpoint.controller.runtime.keys import ObjectKey

LISTED_WAVES = 20


class Plan(NamedTuple):
    wave: int | None = None
    """The last one that has started."""
    admitted: tuple[ObjectKey, ...] = ()
    """The workloads that get the active config now."""
    next_wave_time: datetime | None = None
    stalled: ObjectKey | None = None
    why: str | None = None
    """Why that one has stalled, or else what the rest wait for."""
    wake: datetime | None = None
    """When time alone changes the plan."""


class _Member(NamedTuple):
    wave: int
    key: ObjectKey
    look: Look
    health: Health


def plan(looks: Mapping[ObjectKey, Look], rollout: Rollout | None, last: NamespaceState | None, now: datetime) -> Plan:
    """`last` is what the status says of this namespace, if that is about the same route."""
    waves: set[int] = set()
    waiting: list[_Member] = []
    unsettled: list[_Member] = []
    for key, look in looks.items():
        if look.wave is None or look.health is None:
            continue
        waves.add(look.wave)
        if look.waiting:
            waiting.append(_Member(look.wave, key, look, look.health))
        elif not (look.is_synced and (look.bystander or look.health.is_settled(now))):
            unsettled.append(_Member(look.wave, key, look, look.health))
    if not waves:
        return Plan()
    started = last.wave if last and last.wave is not None else min(waves)
    # With nothing left to hold back, a crash after a rollout has ended is not the rollout's.
    result = _watched(
        started, [it for it in unsettled if it.look.is_synced and (waiting or it.look.finished is None)], now
    )
    if result.stalled or not waiting:
        return result

    wave = min(member.wave for member in waiting)
    if earlier := [member for member in unsettled if member.wave < wave]:
        # A new leader watches each workload for a moment before it counts it. That is no reason to pause anew.
        pause_end = last.next_wave_time if last and all(_is_well(member.look) for member in earlier) else None
        blocked = f"Wave {wave} waits for {min(earlier).look.state.title} to be rolled out and available."
        return result._replace(next_wave_time=pause_end, why=blocked)
    if wave > max(started, min(waves)) and (start := _end_of_pause(rollout, last, now)) > now:
        pausing = f"Wave {wave} starts at {start:%Y-%m-%dT%H:%M:%SZ}, after rollout.pause."
        return result._replace(next_wave_time=start, why=pausing, wake=start)

    in_flight = [member for member in unsettled if member.look.is_synced or member.look.unsure]
    room = max(0, _limit(rollout, sum(look.wave is not None for look in looks.values())) - len(in_flight))
    # One that an earlier revision has left unwell goes first: it is disturbed already, and this one may mend it.
    turn = nsmallest(
        room, (it for it in waiting if it.wave == wave), key=lambda it: (_is_well(it.look), it.key.name, it.key)
    )
    why = f"Wave {wave} waits for {min(in_flight).look.state.title} to be available." if in_flight else None
    return result._replace(wave=max(wave, started), admitted=tuple(member.key for member in turn), why=why)


def counted(looks: Mapping[ObjectKey, Look]) -> list[Wave]:
    by_wave = defaultdict(list)
    for look in looks.values():
        if look.wave is not None:
            by_wave[look.wave].append(look)
    return [
        Wave(
            number=number,
            workloads=len(members),
            updated=sum(look.is_synced for look in members),
            rolled_out=sum(look.is_synced and _has_ended(look) for look in members),
        )
        for number, members in sorted(by_wave.items())[:LISTED_WAVES]
    ]


def _watched(started: int, rolling: list[_Member], now: datetime) -> Plan:
    """The first of them that has stalled, and when time alone may make one stall or settle."""
    stalled, times = [], []
    for member in rolling:
        stall_time = member.health.stall_time
        if stall_time and stall_time <= now:
            stalled.append(member)
        times += [stall_time, member.health.settled_time]
    result = Plan(started, wake=min((time for time in times if time and time > now), default=None))
    if first := min(stalled, default=None):
        cause = first.look.rolling if first.look.rolling != REPLACING else None
        return result._replace(stalled=first.key, why=" ".join(filter(None, [first.health.why_stalled, cause])))
    return result


def _end_of_pause(rollout: Rollout | None, last: NamespaceState | None, now: datetime) -> datetime:
    if not (seconds := duration.seconds(rollout.pause) if rollout else 0):
        return now
    # `now` is rounded down. A pause that was shortened counts from the edit at the latest.
    end = now + timedelta(seconds=int(seconds) + 1)
    return min(end, last.next_wave_time) if last and last.next_wave_time else end


def _limit(rollout: Rollout | None, workloads: int) -> int:
    limit = rollout.max_in_flight if rollout else None
    if isinstance(limit, str):
        return max(1, workloads * int(limit.removesuffix("%")) // 100)
    return limit or workloads


def _is_well(look: Look) -> bool:
    return look.health is not None and look.health.settled_time is not None


def _has_ended(look: Look) -> bool:
    """A kind that does not roll counts once it is patched, although its old Jobs may still run."""
    return look.finished is not None or _is_well(look)
