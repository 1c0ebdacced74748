"""pydantic and the API server give the same answers."""

import pytest
from pydantic import ValidationError

from hack.cluster import LocalCluster
from hack.rest import ApiError
from hack.tools import ROOT
from modelendpoint.api.spec import ModelEndpoint
from modelendpoint.controller.verification.facts import Endpoint
from tests.api.specs import BAD, GOOD, UNSEEN_BY_CEL, manifest


@pytest.fixture(scope="module")
def dry_run():
    path = "/apis/modelendpoint.dev/v1alpha1/namespaces/default/modelendpoints"
    with LocalCluster(controllers=False) as cluster:
        cluster.kubectl("apply", "--filename", ROOT / "crds")
        cluster.wait_for_crds()
        yield lambda body: cluster.api.create(path, body, dryRun="All", fieldValidation="Strict")


def refusals(dry_run, body):
    with pytest.raises(ValidationError) as ours:
        ModelEndpoint.model_validate(body)
    with pytest.raises(ApiError) as servers:
        dry_run(body)
    return str(ours.value), servers.value.message


@pytest.mark.parametrize("name", GOOD)
def test_both_accept_a_good_spec_and_fill_in_the_same_defaults(dry_run, name):
    stored = dry_run(manifest(GOOD[name]))

    assert ModelEndpoint.model_validate(stored).spec == ModelEndpoint.model_validate(manifest(GOOD[name])).spec
    assert {"pinSecrets", "limits", "suspend", "sniff"} <= stored["spec"].keys()


@pytest.mark.parametrize("name", BAD)
def test_both_refuse_a_bad_spec_with_its_fix_and_without_its_value(dry_run, name):
    change, fix = BAD[name]

    for message in refusals(dry_run, manifest(change)):
        assert fix in message
        assert "hunter2" not in message


def test_both_refuse_a_name_that_no_label_can_hold(dry_run):
    for message in refusals(dry_run, manifest({}, name="n" * 64)):
        assert "shorten the name to 63 characters" in message


@pytest.mark.parametrize("name", UNSEEN_BY_CEL)
def test_what_cel_cannot_see_becomes_invalid_spec(dry_run, name):
    change, fix = UNSEEN_BY_CEL[name]

    problem = Endpoint.read(dry_run(manifest(change))).spec

    assert problem.reason == "InvalidSpec"
    assert fix in problem.message
