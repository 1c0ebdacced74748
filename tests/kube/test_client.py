import asyncio
import json
import ssl

import aiohttp
import pytest

from hack.certs import self_signed
from hack.cluster import LocalCluster
from modelendpoint.kube.client import ApiError, connect
from modelendpoint.kube.paging import MAX_PAGE_BYTES
from modelendpoint.projection.patch import guarded_diff


@pytest.fixture(scope="module")
def old_cluster():
    """Like the CA of a cluster that was made years ago, its own has no key identifier."""
    with LocalCluster(controllers=False, old_ca=True) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def as_strict_as_python_3_13(monkeypatch):
    default_context = ssl.create_default_context

    def strict_context(*args, **options):
        context = default_context(*args, **options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)


async def version(kubeconfig):
    async with connect(str(kubeconfig)) as kube:
        return await kube.get("/version")


def test_a_ca_that_kubectl_takes_is_taken(old_cluster):
    assert asyncio.run(version(old_cluster.kubeconfig)) == json.loads(
        old_cluster.kubectl("get", "--raw=/version").stdout
    )


def test_a_server_that_another_ca_signed_is_refused(old_cluster, tmp_path):
    config = json.loads(old_cluster.kubeconfig.read_text())
    config["clusters"][0]["cluster"]["certificate-authority"] = str(self_signed(tmp_path)[0])
    (tmp_path / "kubeconfig").write_text(json.dumps(config))

    with pytest.raises(aiohttp.ClientConnectorCertificateError):
        asyncio.run(version(tmp_path / "kubeconfig"))


@pytest.mark.parametrize(
    ("meanwhile", "data", "status"),
    [({"data": None}, {"a": "2"}, 409), ({"data": {"b": "1"}}, {"a": "2"}, 409), ({}, {"not a key": "1"}, 422)],
    ids=["its path is gone", "its path is still there", "it is invalid"],
)
def test_a_guarded_patch_that_loses_a_race_meets_a_conflict(old_cluster, meanwhile, data, status):
    maps = "/api/v1/namespaces/default/configmaps"
    old = old_cluster.api.create(maps, {"metadata": {"generateName": "raced-"}, "data": {"a": "1"}})
    path = f"{maps}/{old['metadata']['name']}"
    old_cluster.api.patch(path, meanwhile)

    async def patch():
        async with connect(str(old_cluster.kubeconfig)) as kube:
            await kube.patch(path, guarded_diff(old, old | {"data": data}))

    with pytest.raises(ApiError) as refusal:
        asyncio.run(patch())
    assert refusal.value.status == status


@pytest.mark.parametrize("may_lag", [False, True])
def test_a_list_of_large_objects_comes_in_small_pages_and_lacks_none(old_cluster, may_lag):
    maps, label = "/api/v1/namespaces/default/configmaps", f"paged-{may_lag}".lower()
    sizes = {f"{label}-{number:02}": 900_000 if 2 <= number < 6 else 1 for number in range(40)}
    for name, size in sizes.items():
        old_cluster.api.create(maps, {"metadata": {"name": name, "labels": {label: ""}}, "data": {"a": "x" * size}})

    async def listed():
        async with connect(str(old_cluster.kubeconfig)) as kube:
            return [page async for page in kube.pages(maps, labels=label, may_lag=may_lag)]

    pages = asyncio.run(listed())

    assert [item["metadata"]["name"] for page in pages for item in page["items"]] == list(sizes)
    assert max(len(json.dumps(page)) for page in pages) <= MAX_PAGE_BYTES
    assert len(pages[-1]["items"]) > 1
