"""What the guard needs for a published profile: who a visitor is, and which sites may ask."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

ROUTE = "/api/cv/qa"
PAGE = "/cv"
_CLOSED = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Not published</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<main style="font: 1rem/1.5 system-ui; max-width: 32rem; margin: 15vh auto; padding: 1rem">
<h1>This profile is not published</h1>
<p>Its owner has not opened it to visitors. If it is yours, sign in to try it or to publish it.</p>
</main></html>"""


def closed_page(origins: Sequence[str]) -> HTMLResponse:
    """A site that embeds the profile shows this in its place."""
    policy = f"frame-ancestors 'self' {' '.join(origins)}".strip()
    headers = {"Content-Security-Policy": policy, "WWW-Authenticate": "Bearer"}
    return HTMLResponse(_CLOSED, 401, headers)


def address_of(request: HTTPConnection, proxies: Sequence[str]) -> str | None:
    """The last address that no trusted proxy has. Those before it are the client's own claim."""
    forwarded = ",".join(request.headers.getlist("x-forwarded-for")).split(",")
    networks = [ip_network(proxy) for proxy in proxies]
    address = _parsed(request.client.host) if request.client else None
    while address and forwarded and any(address in network for network in networks):
        if (earlier := _parsed(forwarded.pop().strip())) is None:
            break
        address = earlier
    return str(address) if address else None


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    """Some proxies add the port."""
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return (address.ipv4_mapped or address) if isinstance(address, IPv6Address) else address


def cors_headers(request: HTTPConnection, allowed: Sequence[str]) -> dict[str, str]:
    """None unless the site is allowed. They never admit cookies."""
    origin = request.headers.get("origin")
    if origin is None or not ("*" in allowed or origin.lower() in allowed):
        return {}
    return {
        "Access-Control-Allow-Origin": "*" if "*" in allowed else origin,
        "Access-Control-Allow-Methods": "POST",
        "Access-Control-Allow-Headers": "Content-Type",
        "Access-Control-Expose-Headers": "X-QA-Reactor, X-QA-Version, X-QA-Cache, Retry-After",
        "Access-Control-Max-Age": "600",
        "Vary": "Origin",
    }
