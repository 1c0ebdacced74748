"""The proxy variables, read as Node's HTTP client reads them. urllib and httpx each read NO_PROXY otherwise."""

import re
from base64 import b64encode
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit


def proxy_for(url: str, env: Mapping[str, str]) -> str | None:
    """The proxy through which `url` is reached. Raises ValueError, naming the variable, for an unusable one."""
    target = urlsplit(url)
    secure = target.scheme == "https"
    variables = ["https_proxy", "HTTPS_PROXY"] * secure + ["http_proxy", "HTTP_PROXY"]
    variable = next((variable for variable in variables if env.get(variable)), None)
    no_proxy = env.get("no_proxy") or env.get("NO_PROXY", "")
    if variable is None or _exempt(target.hostname or "", target.port or (443 if secure else 80), no_proxy):
        return None
    proxy = env[variable].strip()
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    if not is_http_url(proxy):
        raise ValueError(f"{variable} is not an http(s) URL.")
    return proxy


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False  # The error's text may quote a password.


def proxy_warning(proxy: str) -> str:
    """The harness embeds Pi as a library, which leaves out the step in which Pi's own program reads these variables."""
    return (
        f"The sniff went through the proxy {urlsplit(proxy).netloc.rpartition('@')[2]}, but the stock harness ignores "
        "HTTP_PROXY and HTTPS_PROXY. Make sure that its pods can reach the route directly."
    )


def proxy_secrets(proxy: str | None) -> list[str]:
    parts = urlsplit(proxy or "")
    if not parts.password:
        return []
    user, password = unquote(parts.username or ""), unquote(parts.password)
    return [password, b64encode(f"{user}:{password}".encode()).decode()]


def _exempt(host: str, port: int, no_proxy: str) -> bool:
    for entry in re.split(r"[,\s]+", no_proxy.lower()):
        with_port = re.fullmatch(r"(\[.+\]|[^:]+):(\d+)", entry)
        if with_port and int(with_port[2]) != port:
            continue
        name = (with_port[1] if with_port else entry).lstrip("*.").strip("[]")
        if entry == "*" or (name and (host == name or host.endswith(f".{name}"))):
            return True
    return False
