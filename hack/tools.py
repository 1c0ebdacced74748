"""Programs that the tests and the demo need, installed on first use from conda-forge into a per-user cache.

usage: python -m hack.tools PROGRAM     (prints its path)
"""

import asyncio
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "modelendpoint"

KUBERNETES = ("etcd 3.4.16.*", "kubernetes-server 1.34.3.*", "kubernetes-node 1.34.3.*", "kubernetes-client 1.34.3.*")
NODE = ("nodejs 22.22.3.*",)
PACKAGES = {
    "etcd": KUBERNETES,
    "kube-apiserver": KUBERNETES,
    "kube-controller-manager": KUBERNETES,
    "kubectl": KUBERNETES,
    "helm": ("kubernetes-helm 4.2.0.*",),
    "kustomize": ("kustomize 5.8.1.*",),
    "kind": ("kubernetes-kind 0.31.0.*",),
    "llama-server": ("llama.cpp 9222.* cpu*",),
    "ollama": ("ollama 0.24.0.* cpu*",),
    "nginx": ("nginx 1.31.1.*",),
    "coredns": ("coredns 1.8.4.*",),
    "node": NODE,
    "npm": NODE,
    "python3.13": ("python 3.13.*",),
}


def path(program: str) -> Path:
    if program in ("prometheus", "promtool"):
        return Path(shutil.which(program) or cached("promtool", "apt", _unpack_prometheus) / "usr/bin" / program)
    specs = PACKAGES[program]
    prefix = cached(specs[-1].split()[0], " ".join(specs), lambda target: asyncio.run(_install(specs, target)))
    return prefix / "bin" / program


def search_path(*programs: str) -> str:
    """A value for PATH that finds these programs and this Python's scripts first."""
    folders = [*(path(program).parent for program in programs), Path(sys.executable).parent]
    return os.pathsep.join([*map(str, folders), os.environ.get("PATH", os.defpath)])


def cached(name: str, recipe: str, build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills, once for each `recipe`, however many processes ask at the same time."""
    target = CACHE / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"
    finished = target / ".finished"
    if finished.exists():
        return target
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            print(f"Installing {name} into {target} (first use only)", file=sys.stderr, flush=True)
            shutil.rmtree(target, ignore_errors=True)
            target.mkdir()
            build(target)
            finished.touch()
    return target


async def _install(specs: tuple[str, ...], prefix: Path) -> None:
    import rattler

    gateway = rattler.Gateway(cache_dir=CACHE / "repodata")
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
    megabytes = sum(record.size or 0 for record in records) // 10**6
    print(f"  downloading {len(records)} packages, {megabytes} MB", file=sys.stderr, flush=True)
    await rattler.install(records, prefix, cache_dir=CACHE / "packages", show_progress=sys.stderr.isatty())


def _unpack_prometheus(folder: Path) -> None:
    """conda-forge lacks it. With package lists of its own, apt needs no root."""
    if not shutil.which("apt-get"):
        raise FileNotFoundError(
            "prometheus and promtool must be on PATH: install your distribution's Prometheus package"
        )
    with tempfile.TemporaryDirectory() as scratch:
        private = ["-qq", "-o", f"Dir::State::Lists={scratch}", "-o", f"Dir::Cache={scratch}"]
        subprocess.run(["apt-get", *private, "update"], check=True)
        # Newer releases have moved promtool from `prometheus` to a package of its own.
        subprocess.run(["apt-get", *private, "download", "~n^prometheus$ | ~n^promtool$"], cwd=scratch, check=True)
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)


if __name__ == "__main__":
    print(path(sys.argv[1]))
