"""Web pages as text. A model chooses the addresses, so only public ones are fetched."""

import asyncio
import ipaddress
import re
import socket
from html.parser import HTMLParser

import httpx2

from ari.errors import ToolError
from ari.http import USER_AGENT

_TIMEOUT = 30.0
_MOST_REDIRECTS = 5
_LARGEST_PAGE = 10 * 2**20
_MOST_PDF_PAGES = 30


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    # Of IPv6 only global unicast counts: the rest, and 6to4, can stand for any IPv4 address.
    if isinstance(ip, ipaddress.IPv6Address) and (ip not in ipaddress.ip_network("2000::/3") or ip.sixtofour):
        return False
    return ip.is_global and not ip.is_multicast and ip not in ipaddress.ip_network("192.0.0.0/24")


async def fetch_text(url: str) -> str:
    try:
        async with asyncio.timeout(_TIMEOUT):
            target = httpx2.URL(url)
            for _ in range(_MOST_REDIRECTS + 1):
                response, body = await _get(target)
                if not response.has_redirect_location:
                    return await _as_text(response, body)
                target = target.join(response.headers["location"])
    except TimeoutError as error:
        raise ToolError(f"{url} did not answer within {_TIMEOUT:g} s.") from error
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, LookupError, OverflowError) as error:
        raise ToolError(f"Cannot fetch {url}: {str(error) or type(error).__name__}.") from error
    raise ToolError(f"{url} redirects more than {_MOST_REDIRECTS} times.")


async def _get(url: httpx2.URL) -> tuple[httpx2.Response, bytes]:
    if url.scheme not in ("http", "https") or not url.host or url.userinfo:
        raise ToolError(f"{url} cannot be fetched. Give an http or https address with no password.")
    host = url.raw_host.decode()
    addresses = await _resolve(host)
    if not all(map(is_public, addresses)):
        raise ToolError(f"{url.host} is not a public address, so it is not fetched.")
    # The checked address is the one connected to, and no proxy: a second look-up could give another.
    pinned = url.copy_with(host=min(addresses, key=lambda address: ":" in address))
    headers = {"Host": url.netloc.decode(), "User-Agent": USER_AGENT, "Accept-Encoding": "identity"}
    body = bytearray()
    async with (
        httpx2.AsyncClient(trust_env=False, timeout=_TIMEOUT, verify=url.scheme == "https") as client,
        client.stream("GET", pinned, headers=headers, extensions={"sni_hostname": host}) as response,
    ):
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > _LARGEST_PAGE:
                raise ToolError(f"{url} is larger than {_LARGEST_PAGE // 2**20} MB.")
    return response, bytes(body)


async def _resolve(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


async def _as_text(response: httpx2.Response, body: bytes) -> str:
    kind = response.headers.get("content-type", "text/plain").lower()
    if not response.is_success:
        raise ValueError(f"HTTP {response.status_code}")
    if body.startswith(b"%PDF"):
        from ari.literature.pdf import read_pdf

        return read_pdf(body, _MOST_PDF_PAGES)[1]
    if not re.search("^text/|json|xml", kind) or response.headers.get("content-encoding", "identity") != "identity":
        raise ValueError(f"it is not plain text, HTML or a PDF ({kind})")
    text = body.decode(response.encoding or "utf-8", errors="replace")
    return (await asyncio.to_thread(_Page, text)).text if "html" in kind else text


class _Page(HTMLParser):
    """A page's visible text."""

    _UNSEEN = ("script", "style", "noscript", "template")
    _BLOCKS = ("p", "div", "br", "li", "tr", "pre", "title", "h1", "h2", "h3", "h4", "h5", "h6", "section")

    def __init__(self, source: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._unseen = False
        self.feed(source)
        self.close()

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (line.rstrip() for line in "".join(self._pieces).splitlines())))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unseen |= tag in self._UNSEEN
        self._pieces.append("\n" if tag in self._BLOCKS else " " if tag in ("td", "th") else "")

    def handle_endtag(self, tag: str) -> None:
        self._unseen &= tag not in self._UNSEEN
        self._pieces.append("\n" if tag in self._BLOCKS else "")

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._pieces.append(data)
