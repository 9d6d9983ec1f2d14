"""Decides which addresses the fetcher may connect to."""

import socket
from collections.abc import Callable, Iterable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from core.errors import Unreadable

Resolver = Callable[[str, int], Sequence[str]]

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Older Pythons count part of this block of protocol assignments as global.
_PROTOCOL_USE = ip_network("192.0.0.0/24")


def system_resolver(host: str, port: int) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_USE
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if inner := address.ipv4_mapped or address.sixtofour:
        return is_public(inner)
    return address.is_global and address in _GLOBAL_UNICAST


class Guard:
    def __init__(self, allow_hosts: Iterable[str], resolver: Resolver) -> None:
        self._allowed = {host.lower().rstrip(".") for host in allow_hosts}
        self._resolver = resolver

    def addresses(self, url: httpx.URL) -> list[str]:
        """The checked addresses of `url`'s host. Connect to these, never to the name again."""
        if url.scheme not in ("http", "https") or not url.raw_host:
            raise Unreadable("Only http and https addresses can be read.")
        if url.userinfo:
            raise Unreadable("An address that holds a user name or password is not read.")
        host = url.raw_host.decode("ascii").lower()
        port = url.port or (443 if url.scheme == "https" else 80)
        if not 0 < port < 65536:
            raise Unreadable("The address has an invalid port.")
        try:
            found = [ip_address(host)]
        except ValueError:
            found = self._resolve(host, port)
        name = f"[{host}]" if ":" in host else host.rstrip(".")
        is_allowed = not self._allowed.isdisjoint({host, name, f"{name}:{port}"})
        if not is_allowed and not all(map(is_public, found)):
            raise Unreadable(
                f"{host} is a private address. To read it, name it in FETCH_ALLOW_HOSTS."
            )
        # IPv4 first: a broken IPv6 route is far more common than the reverse.
        return [str(one) for one in sorted(dict.fromkeys(found), key=lambda one: one.version)]

    def _resolve(self, host: str, port: int) -> list[IPv4Address | IPv6Address]:
        try:
            found = [ip_address(address) for address in self._resolver(host, port)]
        except (OSError, ValueError):
            found = []
        if not found:
            raise Unreadable(f"The site {host} could not be found.")
        return found
