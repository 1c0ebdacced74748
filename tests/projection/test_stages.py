import pytest

from modelendpoint.api.status import Status, Verified
from modelendpoint.api.workloads import NamespaceState, UnfinishedRollout
from modelendpoint.projection.kinds import kind_of
from modelendpoint.projection.stages import LAST_WAVE, revision_to_keep, wave_of
from modelendpoint.projection.subject import Subject
from tests.controller.rollout.observations import NOON, binding_of
from tests.projection.workloads import config, stored
from tests.support.manifests import workload

STATUS = Status(
    verified=Verified(revision="new-1", env=[], render_version=2, time=NOON), history=["old-1", "new-0", "new-1"]
)


@pytest.mark.parametrize(
    ("text", "wave"),
    [
        (None, 0),
        ("2", 2),
        ("-1", -1),
        (" 07 ", 7),
        *((text, LAST_WAVE) for text in ("", "first", "1.5", "٣", "9" * 20)),
    ],
)
def test_a_workloads_wave(text, wave):
    assert wave_of(workload(annotations=None if text is None else {"wave": text})) == wave


@pytest.mark.parametrize(
    ("unfinished", "revision", "expected"),
    [("new", "spare-1", "old-1"), ("other", "spare-1", None), ("new", "new-0", None), ("new", None, None)],
)
def test_only_an_unfinished_rollout_sends_a_workload_from_a_fallback_to_an_earlier_revision(
    unfinished, revision, expected
):
    rollouts = [UnfinishedRollout(route=unfinished)]
    state = NamespaceState(name="n", workloads=2, synced=2, unfinished=rollouts, return_revision="old-1")
    assert kept_by(holding(revision) if revision else workload(), rollout=state) == expected


def kept_by(manifest, **known):
    subject = Subject(kind_of(manifest), manifest, manifest, is_write=False, admitted=False, **known)
    return revision_to_keep(binding_of(STATUS), subject)


def holding(revision, copy=None):
    return stored(offered=config(revision).model_copy(update={"pinned_secret": copy}))


WAITS = {
    "a new workload": (workload(), None, None),
    "an earlier route": (holding("old-1"), None, "old-1"),
    "earlier values": (holding("new-0"), None, None),
    "a fallback's, or another endpoint's": (holding("other-1"), None, None),
    "a record that a replace has dropped": (workload(), "old-1", "old-1"),
    "an undo after it was admitted": (holding("old-1"), "new-1", None),
    "moved by the webhook": (holding("new-1"), "old-1", None),
    "our copy, without its history": (holding("lost-1", "main-pinned-lost-1"), None, "lost-1"),
    "another endpoint's copy": (holding("lost-1", "spare-pinned-lost-1"), None, None),
}


@pytest.mark.parametrize(("manifest", "had", "kept"), WAITS.values(), ids=WAITS)
def test_who_waits(manifest, had, kept):
    assert kept_by(manifest, last_revision=had) == kept
