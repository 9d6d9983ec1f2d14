"""The resolver and the transport are both injected: nothing here opens a socket."""

import httpx
import pytest

from core.errors import Unreadable
from core.web import Fetcher

PUBLIC = "93.184.215.14"


class Network:
    def __init__(self, names, redirects=None):
        self.names, self.redirects, self.requests = names, redirects or {}, []

    def fetcher(self, *allowed):
        return Fetcher(allowed, resolver=self.resolve, transport=httpx.MockTransport(self.answer))

    def resolve(self, host, _port):
        return self.names.get(host, [])

    def answer(self, request):
        self.requests.append(request)
        if target := self.redirects.get(request.url.path):
            return httpx.Response(302, headers={"location": target})
        return httpx.Response(200, text="Hello.")


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.2", "10.1.2.3", "172.16.0.9", "192.168.1.5", "169.254.7.7", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.9", "::1", "::", "fe80::1", "fd00::1", "ff02::1", "fec0::1"),
        *("::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::"),
    ],
)
def test_private_addresses_are_refused_by_name_and_as_literals(address):
    network = Network({"a.example": [PUBLIC, address]})
    for host in ("a.example", f"[{address}]" if ":" in address else address):
        with pytest.raises(Unreadable, match="FETCH_ALLOW_HOSTS"):
            network.fetcher().download(f"http://{host}/")
    assert network.requests == []


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("file:///notes.txt", "Only http and https"),
        ("ftp://a.example/", "Only http and https"),
        ("a.example", "Only http and https"),
        ("http://me:secret@a.example/", "user name or password"),
        ("http://a.example:port/", "not a valid URL"),
        ("http://a.example:99999/", "invalid port"),
        ("http://unknown.example/", "could not be found"),
    ],
)
def test_other_addresses_are_refused(url, words):
    network = Network({"a.example": [PUBLIC]})
    with pytest.raises(Unreadable, match=words):
        network.fetcher().download(url)
    assert network.requests == []


def test_it_connects_to_the_checked_address_under_the_site_s_name():
    network = Network({"a.example": [PUBLIC]})
    answer = network.answer

    def answer_and_change_the_name(request):
        network.names["a.example"] = ["10.1.2.3"]
        return answer(request)

    network.answer = answer_and_change_the_name
    assert network.fetcher().download("https://a.example:8443/x").url == "https://a.example:8443/x"
    assert [
        (request.url.host, request.headers["host"], request.extensions["sni_hostname"])
        for request in network.requests
    ] == [(PUBLIC, "a.example:8443", "a.example")] * 2


@pytest.mark.parametrize("path", ["/page", "/robots.txt"])
@pytest.mark.parametrize("target", ["http://wiki.example/", "http://10.1.2.3/", "file:///a.txt"])
def test_every_redirect_is_checked(path, target):
    network = Network({"a.example": [PUBLIC], "wiki.example": ["10.1.2.3"]}, {path: target})
    with pytest.raises(Unreadable, match=r"private address|Only http"):
        network.fetcher().download("http://a.example/page")
    assert {request.url.host for request in network.requests} == {PUBLIC}


def test_allowing_a_host_opens_that_host_alone():
    network = Network({"wiki.example": ["10.1.2.3"], "sub.wiki.example": ["10.1.2.3"]})
    assert network.fetcher("Wiki.example").download("http://wiki.example/").data == b"Hello."
    assert network.fetcher("wiki.example:81").download("http://wiki.example:81/").data
    for allowed, url in [
        ("wiki.example", "http://sub.wiki.example/"),
        ("wiki.example:81", "http://wiki.example/"),
    ]:
        with pytest.raises(Unreadable, match="private address"):
            network.fetcher(allowed).download(url)
