"""Which addresses may be contacted."""

from ipaddress import ip_address
from urllib.parse import unquote

import urllib3

_PORTS = {"http": 80, "https": 443}


def origin(url: str) -> tuple[str | None, str | None, int | None]:
    parts = urllib3.util.parse_url(url)  # the parser that will make the connection
    return parts.scheme, parts.host, parts.port or _PORTS.get(parts.scheme or "")


def is_secure(url: str) -> bool:
    """Plain http is for loopback only."""
    try:
        scheme, host, _ = origin(url)
        return scheme == "https" or (
            scheme == "http" and (host == "localhost" or ip_address((host or "").strip("[]")).is_loopback)
        )
    except ValueError:
        return False


def is_beneath(url: str, base: str) -> bool:
    try:
        parts, root = urllib3.util.parse_url(url), (urllib3.util.parse_url(base).path or "").rstrip("/")
    except ValueError:
        return False
    path = unquote(parts.path or "")
    if parts.auth or ".." in path or "\\" in path:
        return False
    return origin(url) == origin(base) and f"{path}/".startswith(f"{unquote(root)}/")
