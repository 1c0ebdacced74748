"""What becomes of an owner's write, and what they are told. No I/O."""

from typing import NamedTuple

from modelendpoint.api.base import Json
from modelendpoint.api.names import ENDPOINT_LABEL
from modelendpoint.api.reasons import WorkloadReason
from modelendpoint.api.status import Config, route_of
from modelendpoint.api.workloads import MAX_NAMESPACES
from modelendpoint.projection import holding
from modelendpoint.projection.binding import Binding, Obstacle, bind, release, why_env_is_lost
from modelendpoint.projection.kinds import Kind, is_frozen, template_of
from modelendpoint.projection.offer import Offer
from modelendpoint.projection.one_offs import PODS_WAIT, bind_new, can_be_marked, carried_over
from modelendpoint.projection.record import revision_of
from modelendpoint.projection.sharing import Supply, Terms, endpoint_of
from modelendpoint.projection.stages import revision_to_keep, wave_of, why_waiting
from modelendpoint.projection.warnings import undo_warning, warnings_for


class Review(NamedTuple):
    workload: Json
    warnings: list[str]
    denial: str | None = None
    """Why the write is refused."""


def review_labelled(kind: Kind, workload: Json, previous: Json | None, offer: Offer, verified: Config | None) -> Review:
    binding = bind(kind, workload, offer.config, previous, verified=verified)
    if loss := why_env_is_lost(kind, workload, previous, binding):
        effect = f"This write would take the model's env away from a working {kind.name}."
        way_out = f"To unbind it instead, remove the label {ENDPOINT_LABEL}."
        return Review(workload, [], f"{effect} {_in_words(loss)} {way_out}")
    warnings = [
        _why_not_synced(kind, previous, offer, binding),
        undo_warning(kind, workload, previous, binding),
        *warnings_for(kind, binding.workload),
    ]
    return Review(holding.marked(kind, binding.workload), [warning for warning in warnings if warning])


def review_new_one_off(kind: Kind, workload: Json, terms: Terms) -> Review:
    """A Job or a Pod that must not run without the config. Unless it is marked or has that, the policy refuses it."""
    if kind.name == "Job" and holding.passes_settings_on(kind, workload):
        # It comes from a marked CronJob, whose annotations only the pod template has.
        return Review(holding.labelled_as_awaiting(workload), [])
    binding = bind_new(kind, workload, terms.offer.config)
    cause = _in_words(binding.obstacle) if binding.obstacle else terms.offer.why_not
    if not terms.shared:
        cause = _in_words(Obstacle(WorkloadReason.NOT_SHARED, cause))
    if binding.revision:
        return Review(binding.workload, [*filter(None, [cause]), *warnings_for(kind, binding.workload)])
    if kind.name == "Pod":
        return Review(holding.with_refusal(binding.workload, cause), [])
    return Review(holding.marked(kind, binding.workload), [f"{cause} {PODS_WAIT}"])


def review_unlabelled(kind: Kind, workload: Json, previous: Json | None) -> Review:
    if is_frozen(kind, workload, previous) and (kept := bind(kind, workload, None, previous)).revision:
        return Review(kept.workload, [f"This {kind.name} keeps the model's env for now. {kind.hold(workload)}"])
    return Review(release(kind, workload), [])


def review_not_shared(kind: Kind, workload: Json, previous: Json | None, why: str) -> Review:
    review = review_unlabelled(kind, workload, previous)
    return Review(holding.marked(kind, review.workload), [f"{WorkloadReason.NOT_SHARED}: {why}", *review.warnings])


def review_waiting(kind: Kind, workload: Json, previous: Json | None, revision: str, config: Config | None) -> Review:
    """`config` is that revision's, if the history still has it."""
    review = review_labelled(kind, workload, previous, Offer(config, why_waiting(revision)), None)
    return review._replace(warnings=[why_waiting(revision), *review.warnings]) if config else review


def review_existing_one_off(kind: Kind, workload: Json, previous: Json) -> Review:
    labels = [endpoint_of(each, "") for each in (workload, previous)]
    if can_be_marked(kind, previous):
        if not labels[0][1]:
            return Review(release(kind, workload), [])
        is_inherited = holding.passes_settings_on(kind, workload) and workload["metadata"].get("ownerReferences")
        return Review(workload if is_inherited else holding.marked(kind, workload), [])
    if kind.name == "Job":
        workload = carried_over(kind, workload, previous)
    warning = f"A {kind.name} gets its config only when it is created, so this label changes nothing. Create it again."
    return Review(workload, [warning] if labels[0][1] and labels[0] != labels[1] else [])


def revision_kept(
    kind: Kind, workload: Json, previous: Json | None, namespace: str, supply: Supply, terms: Terms
) -> str | None:
    """In a staged rollout the controller alone says whose turn it is, so an owner's write moves nothing."""
    if not (previous and supply.status and terms.status and terms.offer.config):
        return None
    if endpoint_of(previous, namespace) != endpoint_of(workload, namespace):
        return None
    wave, state = wave_of(workload), supply.status.namespace(namespace)
    if state:
        several_waves = len(state.waves) > 1 or any(each.number != wave for each in state.waves)
    else:
        several_waves = len(supply.status.namespaces or []) >= MAX_NAMESPACES  # It may be one of those left out.
    if not (several_waves or (supply.rollout and supply.rollout.max_in_flight)):
        return None
    # One that can change only in its owner's write has to use this one, if its wave has started.
    started = (
        state.wave if state and state.route == route_of(terms.offer.config.revision) and not state.stalled else None
    )
    if kind.hold(previous) and started is not None and wave <= started:
        return None
    return revision_to_keep(terms.source, terms.status, template_of(kind, previous))


def next_copy(kind: Kind, workload: Json, previous: Json | None, offer: Offer) -> str | None:
    """The copy that this write would move a working config to, where the controller can do that as well."""
    if not (previous and offer.config) or kind.hold(previous) or endpoint_of(previous, "") != endpoint_of(workload, ""):
        return None
    moves = revision_of(template_of(kind, previous)) not in (None, offer.config.revision)
    return offer.config.pinned_secret if moves else None


def _in_words(obstacle: Obstacle) -> str:
    return f"{obstacle.reason}: {obstacle.message}"


def _why_not_synced(kind: Kind, previous: Json | None, offer: Offer, binding: Binding) -> str | None:
    if binding.obstacle:
        waits = kind.name == "CronJob" and not binding.revision
        return _in_words(binding.obstacle) + (f" {PODS_WAIT}" if waits else "")
    if offer.config:
        return None
    if kind.name == "CronJob" and not binding.revision:
        return f"{offer.why_not} {PODS_WAIT}"
    if kind.one_off and not binding.revision:
        return f"{offer.why_not} This {kind.name} runs without the model's env, and cannot get it later."
    if not binding.revision:
        return f"{offer.why_not} This {kind.name} starts without the model's env."
    if previous is None:
        return f"{offer.why_not} This {kind.name} starts with a copied config, which may never have passed a sniff."
    return f"{offer.why_not} This {kind.name} keeps the config that it has."
