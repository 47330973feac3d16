"""`wrapper learn` and `wrapper apply` get URLs as a crawl does."""

import json
from base64 import b64encode
from urllib.parse import parse_qs

import pytest

from crawlstream.errors import CrawlstreamError
from crawlstream.wrappers.samples import read_samples
from deploy.servers import free_port
from tests.crawler.programs import tinyproxy
from tests.product import run
from tests.shop import goods, product
from tests.web import Reply, html, redirect

SECRET, SESSION = "hush-hush-secret", "hush-hush-session"
FORM = '<form method=post action="/login"><input name=u><input type=password name=p></form>'


def fetch(*urls, **options):
    return list(read_samples(urls, {"delay": 0, **options}))


def test_urls_are_fetched_politely_and_credentials_stay_with_their_host(serve):
    pages = {"/robots.txt": "User-agent: *\nCrawl-delay: 0.2\nDisallow: /private", "/a": "<p>a", "/b": "<p>b"}
    web = serve(pages, addresses=("127.0.0.1", "127.0.0.2"))
    pages |= {"/moved": redirect(web.url("/b", "127.0.0.2")), "/sly": redirect("/private")}
    typed = [web.url(path).replace("//", "//me:secret@") for path in ("/a", "/moved")]
    samples = fetch(*typed, allow_network=["127.0.0.2/32"])
    assert [sample.name for sample in samples] == [web.url("/a"), web.url("/b", "127.0.0.2")]
    assert web.shortest_pause() >= 0.2
    assert {request.host for request in web.log if "authorization" in request.headers} == {"127.0.0.1"}
    with pytest.raises(CrawlstreamError, match=r"robots\.txt forbids"):
        fetch(web.url("/sly"))
    assert "/private" not in web.hits()


def test_a_redirect_cannot_reach_a_private_host_that_was_not_typed(serve):
    web = serve(addresses=("127.0.0.1", "127.0.0.2"))
    web.pages["/"] = redirect(web.url("/inside", "127.0.0.2"))
    with pytest.raises(CrawlstreamError, match="--allow-network"):
        fetch(web.url())
    assert {request.host for request in web.log} == {"127.0.0.1"}


def test_only_the_typed_pages_are_fetched_whatever_the_limits_of_the_crawl(serve):
    web = serve({"/a": html(1, ["/linked"]), "/b": html(2), "/old": redirect("/a")})
    web.pages["/robots.txt"] = f"Sitemap: {web.url('/map.xml')}"
    limits = {"max_pages": 1, "hosts": {"127.0.0.1": {"max_pages": 1}}, "revisit": 1, "wrapper": "not-yet.toml"}
    samples = fetch(*map(web.url, ["/a", "/old", "/b"]), **limits)
    assert [sample.url for sample in samples] == [web.url(path) for path in ("/a", "/a", "/b")]
    assert set(web.hits()) == {"/a", "/old", "/b"}


@pytest.mark.parametrize(
    ("setting", "header", "value"),
    [
        ('headers = {X-Key = "${SECRET}"}', "x-key", SECRET),
        ('bearer = "${SECRET}"', "authorization", f"Bearer {SECRET}"),
        ('basic = "me:${SECRET}"', "authorization", f"Basic {b64encode(f'me:{SECRET}'.encode()).decode()}"),
        ('cookies = "cookies.txt"', "cookie", f"session={SESSION}"),
        ('login = {url = "LOGIN", fields = {u = "me", p = "${SECRET}"}}', "cookie", f"session={SESSION}"),
    ],
    ids=["headers", "bearer", "basic", "cookies", "login"],
)
def test_the_config_lets_both_commands_in_and_no_secret_comes_out(serve, tmp_path, setting, header, value):
    items = {f"/item/{number}": item for number, item in enumerate(goods(3))}

    def respond(request):
        if request.path == "/login" and parse_qs(request.body.decode()).get("p") == [SECRET]:
            return redirect("/item/0", **{"Set-Cookie": f"session={SESSION}"})
        if request.path not in items:
            return FORM if request.path == "/login" else None
        if request.headers.get(header) != value:
            return redirect("/login")
        return product(items[request.path]).replace("</h1>", f" {value}</h1>")

    web = serve(respond=respond)
    (tmp_path / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\t{SESSION}\n")
    (tmp_path / "c.toml").write_text(f'delay = 0\n[hosts."127.0.0.1"]\n{setting}'.replace("LOGIN", web.url("/login")))
    pages, context = [*map(web.url, items), "--config", "c.toml"], {"cwd": tmp_path, "env": {"SECRET": SECRET}}
    learned = run("wrapper", "learn", *pages, "--save", "rules.toml", **context)
    applied = run("wrapper", "apply", "rules.toml", *pages, **context)

    found = [json.loads(line) for line in applied.stdout.splitlines()]
    assert [row["price"] for row in found] == [item["price"] for item in items.values()], learned.stderr
    assert "redacted-" in found[0]["title"]
    shown = learned.stdout + learned.stderr + applied.stdout + applied.stderr + (tmp_path / "rules.toml").read_text()
    assert "hush" not in shown
    assert value.split()[-1] not in shown


def test_a_proxy_is_used_and_never_bypassed(serve, tmp_path):
    sources = set()
    web = serve(respond=lambda request: sources.add(request.writer.get_extra_info("peername")[0]) or html(0))
    with tinyproxy(tmp_path, "127.0.0.11", "BasicAuth me hush") as address:
        assert fetch(web.url(), proxy=[f"http://me:hush@{address}"])
    with pytest.raises(CrawlstreamError, match="Mend the proxy"):
        fetch(web.url(), proxy=[f"127.0.0.1:{free_port()}"])
    assert sources == {"127.0.0.11"}


@pytest.mark.parametrize(
    ("pages", "message"),
    [
        ({}, "http-404"),
        ({"/": Reply(status=401)}, "credentials"),
        ({"/": Reply(status=503)}, "http-503"),
        ({"/": redirect("/")}, "too-many-redirects"),
        ({"/": html(0, head='<meta name="robots" content="noindex">')}, "a crawl would not store it"),
        ({"/": '<div id="app"></div><script src="app.js"></script>'}, 'render = "auto"'),
        ({"/robots.txt": Reply(status=503)}, "robots-unavailable"),
        ({"/robots.txt": "User-agent: *\nCrawl-delay: 900"}, "a pause of 900 seconds"),
    ],
)
def test_a_page_that_cannot_be_fetched_says_why(serve, pages, message):
    with pytest.raises(CrawlstreamError, match=message):
        fetch(serve(pages).url())


def test_a_mistyped_address_does_not_show_its_password():
    with pytest.raises(CrawlstreamError, match=r"Found no page at shop\.example/a\."):
        fetch("me:hush@shop.example/a")


def test_an_overlong_url_is_refused_by_name(serve):
    with pytest.raises(CrawlstreamError, match="longer than 4,096"):
        fetch(serve({}).url("/" + "a" * 5000))
