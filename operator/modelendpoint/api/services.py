"""The Service that a URL's host names."""

from urllib.parse import urlsplit


def service_in(url: str, own_namespace: str) -> tuple[str, str] | None:
    """Its namespace and name. A host of two labels may also be outside the cluster, where there is no such Service."""
    host = (urlsplit(url).hostname or "").removesuffix(".")
    name, *domain = host.split(".")
    if ":" in host or (len(domain) > 1 and domain[1] != "svc"):
        return None
    return domain[0] if domain else own_namespace, name
