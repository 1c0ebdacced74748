"""Jobs and Pods, which get a config when they are created and keep it, or else wait for one."""

from modelendpoint.api import names
from modelendpoint.api.base import Json
from modelendpoint.api.reasons import WorkloadReason
from modelendpoint.api.status import Config
from modelendpoint.projection import holding
from modelendpoint.projection.binding import Binding, Obstacle, bind, release
from modelendpoint.projection.containers import choose_containers
from modelendpoint.projection.kinds import Kind, annotations_of, container_names, labels_of, template_of, with_template
from modelendpoint.projection.offer import Offer
from modelendpoint.projection.record import Record, record_of
from modelendpoint.projection.safeguards import overridden_safeguards, owners_safeguards
from modelendpoint.projection.sharing import endpoint_of
from modelendpoint.projection.template import deviations, undo

PODS_WAIT = "Its pods are refused until they can get the config."


def is_over(kind: Kind, workload: Json) -> bool:
    if not kind.one_off:
        return False
    status = workload.get("status", {})
    endings = (each for each in status.get("conditions") or [] if each["type"] in ("Complete", "Failed"))
    return status.get("phase") in ("Succeeded", "Failed") or any(each["status"] == "True" for each in endings)


def bind_new(kind: Kind, workload: Json, config: Config | None) -> Binding:
    """Give a new one the config on offer, or none at all: what it has copied from an export could never be repaired."""
    if kind.name == "Pod":
        # A pod of a marked Job keeps the labels that it inherits, since they are what binds it.
        workload = holding.without_annotation(workload, names.HELD_ANNOTATION, holding.REFUSAL_ANNOTATION)
    template = template_of(kind, workload)
    if config and (record := record_of(template)) and overridden_safeguards(template, config, record.containers):
        workload = release(kind, workload)
    binding = bind(kind, workload, config, None)
    # When the webhook is called again after a sidecar was injected, the config is in the right container already.
    fits = binding.obstacle is None or binding.obstacle.reason == WorkloadReason.CONTAINER_AMBIGUOUS
    if config and binding.revision == config.revision and fits:
        return binding
    return Binding(release(kind, workload), binding.obstacle, None)


def can_be_marked(kind: Kind, stored: Json) -> bool:
    """The metadata of a Job's pod template can change only while the Job is suspended and has never started."""
    is_open = kind.name == "Job" and stored["spec"].get("suspend") and not stored.get("status", {}).get("startTime")
    return bool(is_open) and names.RECORD_ANNOTATION not in annotations_of(template_of(kind, stored))


def carried_over(kind: Kind, job: Json, stored: Json) -> Json:
    """Put back the mark or the config that an update has dropped, since a Job's pod template is immutable."""
    template, before = template_of(kind, job), template_of(kind, stored)
    if holding.is_marked(before):
        return holding.labelled_as_awaiting(with_template(kind, job, holding.with_mark_of(before, template)))
    if labels_of(stored).get(names.BOUND_LABEL) != names.AT_CREATION:
        return job
    restored = bind(kind, job, None, stored).workload
    return restored if template_of(kind, restored) == before else job


def awaits_config(kind: Kind, workload: Json) -> bool:
    """Whether it is a Job whose pods each get its endpoint's config when they are created."""
    template = template_of(kind, workload)
    return kind.name == "Job" and holding.is_marked(template) and endpoint_of(template, "") == endpoint_of(workload, "")


def bind_next_pod(kind: Kind, job: Json, offer: Offer) -> Binding:
    """A marked Job as if it held what its next pod would get, or why that pod would be refused."""
    annotations = annotations_of(template_of(kind, job))
    binding = bind(kind, job | {"metadata": job["metadata"] | {"annotations": annotations}}, offer.config, None)
    if binding.obstacle:
        again = f"{PODS_WAIT} A Job's pods cannot be changed, so after a fix to its manifest create it again."
        return Binding(job, binding.obstacle._replace(message=f"{binding.obstacle.message} {again}"), None)
    if not binding.revision:
        return Binding(job, Obstacle(WorkloadReason.PENDING, f"{offer.why_not} {PODS_WAIT}"), None)
    return binding._replace(workload=with_template(kind, job, template_of(kind, binding.workload)))


def why_unconfigured(kind: Kind, workload: Json, offer: Offer) -> Obstacle:
    """For one that has no config. What would stand in the way again comes first."""
    again = f"A {kind.name} gets its config only when it is created, so create it again."
    if obstacle := bind(kind, workload, offer.config, None).obstacle:
        return obstacle._replace(message=f"{obstacle.message} {again}")
    cause = offer.why_not or "The endpoint had no config then, the label came later, or the webhook did not answer."
    return Obstacle(WorkloadReason.NOT_CONFIGURED, f"It was created without the config. {cause} {again}")


def why_altered(kind: Kind, workload: Json, genuine: Config | None) -> Obstacle | None:
    """`genuine` is what the endpoint verified under the revision that it names. The message never has a value."""
    fix = f"A {kind.name} cannot be repaired, so delete it and create it again from its manifest."
    if genuine is None:
        cause = "It names a revision that the endpoint has no record of having verified."
    elif altered := _altered(workload, template_of(kind, workload), genuine):
        cause = f"It differs from the verified revision {genuine.revision} in {', '.join(altered)}."
    else:
        return None
    return Obstacle(WorkloadReason.CONFIG_ALTERED, f"{cause} {fix}")


def _altered(workload: Json, template: Json, genuine: Config) -> list[str]:
    """Anyone can write a record, so it can add containers to those that are compared, and never exempt one."""
    record, chosen = record_of(template), choose_containers(workload, template)
    named = {*(record.containers if record else []), *([] if isinstance(chosen, Obstacle) else chosen)}
    containers = [name for name in container_names(template) if name in named]
    if not containers:
        return ["the containers that have the config"]
    if not (record and record.agrees_with(genuine)):
        return deviations(template, Record.of(genuine, containers, {}))
    declared = owners_safeguards(undo(template, record), record, containers)
    return deviations(template, Record.of(record, containers, declared))
