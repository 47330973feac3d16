import asyncio
import shutil
import socket
import ssl
import subprocess

import pytest
import trustme

from crawler.cookies import Cookies
from tests.crawler.answers import OK, PAGE, REFUSED, SHOWN, endless
from tests.crawler.harness import crawl
from tests.crawler.programs import require
from tests.web import Reply, html, redirect


def fetch_one(serve, answer, **options):
    web = serve({"/": html("home", ["/it"]), "/it": answer})
    return crawl(web.url(), **options)


@pytest.mark.parametrize("name", SHOWN)
def test_what_a_browser_would_show_is_fetched(serve, name):
    result = fetch_one(serve, SHOWN[name])
    assert result.outcomes["/it"] == "ok"
    assert result.text("/it") == PAGE.decode()
    assert result["/it"].content_type.startswith("text/html")


@pytest.mark.parametrize("name", REFUSED)
def test_each_refusal_has_its_name(serve, name):
    answer, outcome = REFUSED[name]
    record = fetch_one(serve, answer, max_bytes=2**20)["/it"]
    assert (record.outcome, record.body) == (outcome, b"")
    assert record.status != 400


@pytest.mark.parametrize("kind", [b"video/mp4", b"application/octet-stream", b"text/html"])
def test_other_types_are_not_downloaded(serve, kind):
    sent = []
    answer = endless(b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\n\r\n" % kind, bytes(20_000), 0.02, sent)
    assert fetch_one(serve, answer).outcomes["/it"] == "unsupported-type"
    assert sum(sent) < 5 * 2**20


def test_a_dripping_host_times_out_and_holds_up_no_other(serve):
    slow = serve({"/slow": endless(OK + b"\r\n", b" ", 0.1)}, addresses=["127.0.0.2"])
    good = serve({"/": html(0, ["/a"]), "/a": html(1)})
    result = crawl(slow.url("/slow", "127.0.0.2"), good.url(), timeout=1)
    assert result.outcomes == {"/": "ok", "/a": "ok", "/slow": "timeout"}
    assert good.log[-1].ended < slow.log[-1].began


def test_large_bodies_that_stall_hold_up_no_other_large_page(serve):
    addresses = [f"127.0.0.{number}" for number in range(2, 22)]
    finished = []

    async def stall(request):
        request.writer.write(OK + b"\r\n" + b"word " * 2**18)
        while not finished:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return b""

    slow = serve({"/slow": stall}, addresses=addresses)
    large = Reply(html(0, ["/next"], text="word " * 2**19), after=0.5)
    good = serve({"/": large, "/next": lambda _: finished.append(True)})
    crawl(good.url(), *(slow.url("/slow", address) for address in addresses))
    assert (good.hits()["/"], slow.hits()["/slow"]) == (1, 20)


def test_urls_are_sent_as_written(serve):
    web = serve({"/": redirect("/a?x=%26%27&y=%7e"), "/a?x=%26%27&y=%7e": redirect("/中"), "/%E4%B8%AD": html(0)})
    result = crawl(web.url())
    assert result.pages == ["/%E4%B8%AD"]
    assert (result["/"].status, result["/"].redirect_to) == (302, web.url("/%E4%B8%AD"))


def test_a_redirect_may_set_a_cookie_and_lead_back(serve):
    def gate(request):
        return html(0) if request.headers.get("cookie") == "seen=1" else redirect("/", **{"Set-Cookie": "seen=1"})

    assert crawl(serve({"/": gate}).url()).outcomes == {"/": "ok"}


def test_a_retry_that_redirects_to_a_known_page_stores_it_once(serve):
    answers = iter([Reply(status=503), redirect("/")])
    result = fetch_one(serve, lambda _: next(answers))
    assert [(record.outcome, record.status) for record in result.records] == [("ok", 200), ("redirect", 302)]


def test_only_a_seeds_redirect_widens_the_scope(serve):
    web = serve()
    web.pages |= {"/": redirect(web.url("/new", "www.a.test")), "/new": html(0, ["/in", "/out"]), "/in": html(1)}
    web.pages["/out"] = redirect(web.url("/far", "b.test"))
    names = dict.fromkeys(["a.test", "www.a.test", "b.test"], "127.0.0.1")
    result = crawl(web.url("/", "a.test"), names=names, allow_network=["127.0.0.1/32"])
    assert (result.pages, result.left_out) == (["/in", "/new"], {"scope": 1})


async def test_the_cookie_jar_stays_small_and_keeps_the_session():
    cookies = Cookies()
    cookies.take("http://a.test/", "session=1; Path=/\nbad=\x01")
    for number in range(1000):
        cookies.take(f"http://a.test/{number}/x", f"c{number}=1")
    assert cookies.header("http://a.test/999/y") == "session=1; c999=1"
    assert cookies.header("http://a.test/0/y") == "session=1"


def test_dead_hosts_are_named(serve):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    untrusted, plain = serve(tls=context), serve(addresses=["127.0.0.2"])
    with socket.socket() as closed:
        closed.bind(("127.0.0.3", 0))
        refused = f"http://127.0.0.3:{closed.getsockname()[1]}/connect"
        result = crawl(untrusted.url("/tls"), refused, plain.url("/dns", "missing.test"))
    assert result.outcomes == {"/tls": "tls", "/connect": "connect", "/dns": "dns"}
    assert result.left_out == {"unreachable": 3}


def test_international_names(serve):
    web = serve({"/": html(0)})
    result = crawl(web.url("/", "例子.test"), names={"xn--fsqu00a.test": "127.0.0.1"})
    assert (result["/"].outcome, web.log[-1].host) == ("ok", "xn--fsqu00a.test")


def test_ipv6(serve):
    try:
        web = serve({"/": html(0, ["/a"]), "/a": html(1)}, addresses=["::1"])
    except OSError:
        pytest.skip("no IPv6 on loopback")
    assert crawl(web.url("/", "[::1]")).pages == ["/", "/a"]


def test_a_redirect_is_followed_although_its_connection_cannot_be_used_again(serve):
    def target(request):
        is_reused = request.writer is web.log[-2].writer
        return b"" if is_reused else html(0)

    web = serve({"/": redirect("/new"), "/new": target})
    assert crawl(web.url()).outcomes == {"/": "redirect", "/new": "ok"}


@pytest.mark.parametrize(("address", "outcome"), [("127.0.0.1", "ok"), ("127.0.0.2", "tls")])
def test_a_private_authority_as_openssl_makes_it_is_trusted(serve, tmp_path, monkeypatch, address, outcome):
    require(shutil.which("openssl"), "openssl is not on PATH")
    issue = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for options in (
        "-subj /CN=authority -keyout ca.key -out ca.pem",
        f"-subj /CN=site -keyout site.key -out site.pem -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:{address}",
    ):
        subprocess.run(f"{issue} {options}".split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "site.pem", tmp_path / "site.key")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert crawl(serve({"/": html(0)}, tls=context).url()).outcomes == {"/": outcome}
