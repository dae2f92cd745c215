"""What every HTTP client of ARI shares."""

import ipaddress
import math
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import urlsplit

import httpx2

from ari.version import __version__

USER_AGENT = f"ARI/{__version__} (autonomous research system)"
CONNECT_TIMEOUT = 5.0


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def client_for(url: str, timeout: float) -> httpx2.AsyncClient:
    """A client for the one server at `url`. It follows no redirect, so a key goes nowhere else."""
    return httpx2.AsyncClient(
        headers={"User-Agent": USER_AGENT},
        timeout=httpx2.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT)),
        limits=httpx2.Limits(max_connections=None),
        verify=urlsplit(url).scheme == "https",  # Plain HTTP has no use for certificates, which are slow to load.
        trust_env=not is_loopback(url),  # A proxy cannot reach this machine's loopback.
    )


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a reply asks its client to wait. Header names are in lower case."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "")
        try:
            seconds = float(value) * unit
        except ValueError:
            seconds = mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else math.nan
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    return None
