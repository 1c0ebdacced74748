"""Which of an endpoint's harnesses a workload runs. It is never guessed: that could give a coding agent the key."""

from dataclasses import replace

from modelendpoint.api.base import Json
from modelendpoint.api.names import HARNESS_ANNOTATION
from modelendpoint.api.reasons import WorkloadReason
from modelendpoint.projection.kinds import Kind, annotations_of, template_of
from modelendpoint.projection.parts import recovered_record
from modelendpoint.projection.record import record_of
from modelendpoint.projection.resolved import ResolvedBinding
from modelendpoint.projection.subject import Subject

_QUOTED_CHARS = 40


def choose_harness(binding: ResolvedBinding, subject: Subject) -> ResolvedBinding:
    """The binding of the workload's harness, or one that says why it has none. A second call changes nothing."""
    offered = binding.harnesses
    if not offered:
        return binding
    name = annotated_harness(subject.kind, subject.workload)
    if not name and _keeps_harnesses(binding):
        name = _present_harness(binding, subject)
    if name in offered or (not name and len(offered) == 1):
        return offered[name or next(iter(offered))]
    none, title = replace(binding, harnesses={}), f"ModelEndpoint {binding.source_title}"
    if name in binding.endpoint.declared_harnesses:
        return none.without_config(f"{title} has not passed a sniff for the harness {name} yet.")
    return none.without_config(why_not_chosen(title, name, list(offered)), WorkloadReason.HARNESS_NOT_CHOSEN)


def annotated_harness(kind: Kind, workload: Json) -> str:
    """A Job that a marked CronJob made has the annotation only on its pod template."""
    holders = (workload, template_of(kind, workload)) if kind.immutable else (workload,)
    return next(filter(None, (str(annotations_of(it).get(HARNESS_ANNOTATION, "")).strip() for it in holders)), "")


def why_not_chosen(endpoint: str, name: str, offered: list[str]) -> str:
    cause = f"has no harness {name[:_QUOTED_CHARS]}" if name else "has several harnesses"
    return (
        f"{endpoint} {cause}. Name this workload's in the annotation {HARNESS_ANNOTATION}, from: {', '.join(offered)}."
    )


def _keeps_harnesses(binding: ResolvedBinding) -> bool:
    """An edit of a lone `spec.harness` moves all workloads to that harness. A list, now or earlier, moves none."""
    status = binding.endpoint.status
    return binding.endpoint.lists_harnesses or len(binding.harnesses) > 1 or bool(status and status.harness_history)


def _present_harness(binding: ResolvedBinding, subject: Subject) -> str:
    if record := record_of(subject.stored_template) or record_of(subject.template):
        return record.route.harness
    for name, each in binding.harnesses.items():
        # An owner's write has dropped the record while the webhook was down.
        was_seen = subject.last_revision is not None and subject.last_revision == each.revision
        if was_seen or recovered_record(subject.workload, subject.template, each.source.verified):
            return name
    return ""
