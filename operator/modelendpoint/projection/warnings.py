"""What an owner should know, though it keeps no config from their workload."""

from modelendpoint.api.base import Json
from modelendpoint.api.harnesses import MOCA
from modelendpoint.api.names import ALLOW_BYPASS_ANNOTATION, BOUND_LABEL, ENDPOINT_LABEL, WAVE_ANNOTATION
from modelendpoint.harness.entries import harness_of
from modelendpoint.projection.binding import Binding
from modelendpoint.projection.containers import Obstacle, choose_containers
from modelendpoint.projection.kinds import Kind, annotations_of, labels_of, template_of, variables_of
from modelendpoint.projection.record import record_of, revision_of
from modelendpoint.projection.safeguards import overridden_safeguards
from modelendpoint.projection.stages import LAST_WAVE, wave_of
from modelendpoint.projection.template import holds

_BYPASS = (
    "the harness sends each user's turns to that user's own gateway with their own credential, and not to the "
    "endpoint's route. Set it to false, or, if that is what you want, annotate the workload with "
    f"{ALLOW_BYPASS_ANNOTATION}=true."
)
_BAD_WAVE = f'Its annotation {WAVE_ANNOTATION} is not a whole number, so it goes last. Write one, such as "1".'


def warnings_for(kind: Kind, workload: Json) -> list[str]:
    """What may keep pods from using the config as it was verified. `workload` is as `bind` returns it."""
    return [*filter(None, [why_bypassed(kind, workload)]), *other_warnings(kind, workload)]


def why_bypassed(kind: Kind, workload: Json) -> str | None:
    """The message of `ConfigBypassed`: its pods have the config, and send turns elsewhere."""
    # The harness takes no other spelling of true.
    is_on = any(entry.get("value") == "true" for entry in _auth_switches(kind, workload))
    return f"It sets SH_REQUIRE_AUTH=true, so {_BYPASS}" if is_on else None


def other_warnings(kind: Kind, workload: Json) -> list[str]:
    template = template_of(kind, workload)
    record = record_of(template)
    containers = record.containers if record else choose_containers(workload, template)
    if isinstance(containers, Obstacle):
        return []
    warnings = [_BAD_WAVE] if wave_of(workload) == LAST_WAVE else []
    if any("valueFrom" in entry or "$(" in str(entry.get("value")) for entry in _auth_switches(kind, workload)):
        warnings.append(f"Its SH_REQUIRE_AUTH is a reference, which is not followed. If the value is true, {_BYPASS}")
    for safeguard in overridden_safeguards(template, record, containers) if record else []:
        warnings.append(
            f"Its own {safeguard.name} is not the endpoint's URL, and {safeguard.readers} would send the endpoint's "
            "key there. Remove it, and the endpoint's takes its place."
        )
    return warnings


def _auth_switches(kind: Kind, workload: Json) -> list[Json]:
    """The entry for SH_REQUIRE_AUTH in each container that runs moca, unless the owner allows a bypass."""
    template = template_of(kind, workload)
    record = record_of(template)
    containers = record.containers if record else choose_containers(workload, template)
    is_allowed = str(annotations_of(workload).get(ALLOW_BYPASS_ANNOTATION)).strip().lower() == "true"
    if is_allowed or isinstance(containers, Obstacle) or (record and harness_of(record.env) != MOCA):
        return []
    # Of two entries with one name, the later wins.
    variables = variables_of(template, containers)
    return list({container: entry for container, entry in variables if entry["name"] == "SH_REQUIRE_AUTH"}.values())


def undo_warning(kind: Kind, workload: Json, previous: Json | None, binding: Binding) -> str | None:
    """For a write that brings back an earlier pod template, whose env `binding` does not let through."""
    template, stored = template_of(kind, workload), record_of(template_of(kind, previous or {}))
    if not stored or not binding.revision or BOUND_LABEL not in labels_of(workload):
        return None
    if revision_of(template) in (stored.revision, binding.revision):
        return None
    if revision_of(template) is None and holds(template, stored, stored.containers):
        return None  # Only our annotations were dropped.
    return undo_advice(labels_of(workload).get(ENDPOINT_LABEL, ""), binding.revision)


def undo_advice(endpoint: str, revision: str) -> str:
    return (
        f"An earlier pod template, as from `kubectl rollout undo`, does not bring back its model: the env stays at "
        f"revision {revision}. To go back, revert the edit to ModelEndpoint {endpoint}, as `modelendpoint rollback` "
        "does, or run `modelendpoint unbind`."
    )
