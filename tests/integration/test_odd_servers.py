"""Servers that bend HTTP, or have only older ciphers, and that browsers read all the same."""

import asyncio
import ssl
import time

import pytest
import trustme

from crawler.inputs.settings import FetchSettings
from crawler.web.fetch.blocking import BlockingClient
from crawler.web.fetch.client import Client, FetchError
from crawler.web.fetch.proxies import Proxies
from tests.support.servers import HANG_UP, Web, reply

BODY = b"<p>The wicket.</p>"
CHUNKS = b"12\r\n" + BODY + b"\r\n0\r\n\r\n"
OK, TYPE, LENGTH = b"HTTP/1.1 200 OK\r\n", b"Content-Type: text/html\r\n", b"Content-Length: 18\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n"


def message(fields, body=BODY, status=OK):
    return status + fields + b"\r\n" + body


ACCEPTED = {
    "the same length twice": message(TYPE + LENGTH + LENGTH),
    "a list of lengths": message(TYPE + b"Content-Length: 18, 18\r\n"),
    "a length that is no number": message(TYPE + b"Content-Length: unknown\r\n"),
    "a negative length": message(TYPE + b"Content-Length: -1\r\n"),
    "an empty length": message(TYPE + b"Content-Length:\r\n"),
    "a length before chunked": message(TYPE + b"Content-Length: 5\r\n" + CHUNKED, CHUNKS),
    "a length after chunked": message(TYPE + CHUNKED + LENGTH, CHUNKS),
    "chunked twice": message(TYPE + CHUNKED + CHUNKED, CHUNKS),
    "identity": message(TYPE + b"Transfer-Encoding: identity\r\n" + LENGTH),
    "spaces before colons": message(b"Content-Type : text/html\r\nContent-Length\t: 18\r\n"),
    "bare LF": message(TYPE + LENGTH).replace(b"\r\n", b"\n"),
    "bare CR": message(b"X: y\r" + TYPE + LENGTH),
    "a folded line": message(b"Content-Type:\r\n text/html\r\n" + LENGTH),
    "an indented first line": message(b" X: y\r\n" + TYPE + LENGTH),
    "junk lines": message(b"no colon\r\n: no name\r\nA name: x\r\n\xc3\xa9: x\r\n" + OK + TYPE + LENGTH),
    "control bytes": message(b"X: a\x01\x0b\x7fb\r\n" + TYPE + LENGTH),
    "other fields twice": message((TYPE + b"Server: a\r\nETag: b\r\n") * 2 + LENGTH),
    "an invalid second type": message(TYPE + b"Content-Type: */*\r\n" + LENGTH),
    "no reason": message(TYPE + LENGTH, status=b"HTTP/1.1 200\r\n"),
    "an odd status line": message(TYPE + LENGTH, status=b"http/2  200OK\r\n"),
    "bytes before the status": message(TYPE + LENGTH, status=b"\xef\xbb\xbf" + OK),
    "a line before the status": message(TYPE + LENGTH, status=b"\r\n" + OK),
    "an interim response": b"HTTP/1.1 103 Early Hints\r\nLink : </a>\r\n\r\n" + message(TYPE + LENGTH + LENGTH),
    "bytes after the body": message(TYPE + LENGTH, BODY + b"\0stray"),
    "bytes after the chunks": message(TYPE + CHUNKED, CHUNKS + b"stray"),
    "loose chunks": message(TYPE + CHUNKED, b"12 \n" + BODY + b"\n0;a b\njunk\n\n"),
    "no status code": message(TYPE + LENGTH, status=b"HTTP/1.1 OK\r\n"),
}
REFUSED = {
    "lengths that differ": (message(TYPE + LENGTH + b"Content-Length: 5\r\n"), "not valid HTTP"),
    "a list that differs": (message(TYPE + b"Content-Length: 5, 18\r\n"), "not valid HTTP"),
    "a cut body": (message(TYPE + LENGTH + LENGTH, BODY[:9]), "cut off"),
    "cut chunks": (message(TYPE + LENGTH + CHUNKED, CHUNKS[:-5]), "cut off"),
    "a broken chunk": (message(TYPE + CHUNKED, CHUNKS[:-5] + b"zz\r\n"), "cut off"),
    "a cut head": (OK + TYPE, "closed by the server"),
    "another protocol": (b"220 Another protocol\r\n\r\n", "not valid HTTP"),
}


def get(url):
    async def request():
        async with Client(FetchSettings(proxy="", timeout=20), lambda _: True) as client:
            return await client.get(url, lambda _: True)

    return asyncio.run(request())


@pytest.mark.parametrize("fault", ACCEPTED)
def test_what_browsers_accept_is_read(web, fault):
    web.fallback = [ACCEPTED[fault], HANG_UP]
    response = get(web.url)
    assert (response.status, response.header("content-type"), response.body) == (200, "text/html", BODY)


@pytest.mark.parametrize("fault", ["an interim response", "loose chunks"])
def test_a_response_may_come_a_byte_at_a_time(web, fault):
    def drip(_):
        for byte in ACCEPTED[fault]:
            time.sleep(0.001)
            yield bytes([byte])

    web.fallback = drip
    assert get(web.url).body == BODY


@pytest.mark.parametrize("fault", REFUSED)
def test_a_body_in_doubt_is_refused(web, fault):
    sent, reason = REFUSED[fault]
    web.fallback = [sent, HANG_UP]
    with pytest.raises(FetchError, match=reason):
        get(web.url)


def test_a_second_content_type_keeps_the_charset_of_the_first(web):
    web.fallback = message(b"Content-Type: text/html; charset=koi8-r\r\n" + TYPE + LENGTH)
    assert get(web.url).header("content-type") == "text/html; charset=koi8-r"


@pytest.fixture(scope="module")
def certified():
    authority = trustme.CA()
    return authority, authority.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA)


@pytest.mark.parametrize("cipher", ["AES128-GCM-SHA256", "AES256-SHA", "ECDHE-RSA-AES128-SHA"])
def test_older_ciphers_are_offered_and_certificates_still_checked(certified, cipher, tmp_path, monkeypatch):
    authority, certificate = certified
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(cipher)
    certificate.configure_cert(context)
    blocking = BlockingClient({}, Proxies(""), "127.0.0.1", 20, 1_000)
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    with Web(context, is_secure=True) as site:
        site.fallback = reply(BODY)
        for request in (get, lambda url: blocking.get(url, lambda _: None)):
            for name, trusted in (("right", authority), ("wrong", trustme.CA())):
                trusted.cert_pem.write_to_path(tmp_path / name)
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "right"))
            assert request(site.url).body == BODY
            monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "wrong"))
            with pytest.raises(FetchError, match="TLS"):
                request(site.url)
