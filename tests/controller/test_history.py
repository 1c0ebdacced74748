"""History entries as the garbage collector meets them."""

import pytest

from hack.process import wait_for
from tests.controller.tenant import PATIENCE

# Go writes these otherwise than Python does, and YAML parsers read the bare ones differently.
AWKWARD = {"z": "<a & b> \u2028 \u00e9 \U0001f600 \x08\x85", "y": ["n", "1e3", 2.0, 1e-07, 10**15, None, True]}


def entries(tenant):
    return tenant.api.list(tenant.path("ControllerRevision"))


def test_an_entry_can_be_patched_and_keeps_its_text(tenant):
    tenant.onboard(extraBody=AWKWARD)
    [entry] = entries(tenant)

    patched = tenant.api.patch(
        tenant.path("ControllerRevision", entry["metadata"]["name"]), {"metadata": {"labels": {"a": "b"}}}
    )

    assert patched["data"]["route"]["extraBody"] == AWKWARD


@pytest.mark.parametrize("as_an_earlier_release_wrote_it", [False, True])
def test_deleting_an_endpoint_without_its_dependents_ends_and_leaves_the_history(
    tenant, as_an_earlier_release_wrote_it
):
    tenant.onboard()
    [entry] = entries(tenant)
    if as_an_earlier_release_wrote_it:
        tenant.api.delete(tenant.path("ControllerRevision", entry["metadata"]["name"]))
        metadata = {field: entry["metadata"][field] for field in ("name", "labels", "ownerReferences")}
        unsorted = dict(reversed(entry["data"].items()))
        tenant.api.create(tenant.path("ControllerRevision"), entry | {"metadata": metadata, "data": unsorted})

    tenant.kubectl("delete", "mep", "main", "--cascade=orphan", f"--timeout={PATIENCE}s")

    [kept] = wait_for(lambda: entries(tenant), "the entry")
    assert (kept["data"], kept["metadata"].get("ownerReferences")) == (entry["data"], None)
