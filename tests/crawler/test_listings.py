import asyncio
import gzip
from datetime import UTC, datetime

import pytest

from crawler import listings
from crawler.listings import Entry, read_xml
from tests.crawler.answers import typed
from tests.crawler.harness import crawl
from tests.web import Reply, html, redirect

RSS = "<rss><channel><link>/blog</link><item><link>/post</link></item></channel></rss>"
ATOM = "<feed><link href='/blog'/><entry><link rel='edit' href='/edit'/><link href='/post'/></entry></feed>"


def urlset(urls):
    return f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</urlset>"


def index(urls):
    return f"<sitemapindex>{''.join(f'<sitemap><loc>{url}</loc></sitemap>' for url in urls)}</sitemapindex>"


def test_a_damaged_sitemap_gives_whole_urls():
    text = """

    <?xml version="1.0"?><!-- made by hand --><urlset>
    <url><priority>0.8</priority><loc> http://a.test/?a=1&amp;b=2&copy=3&#38;c=&eacute; </loc>
      <lastmod>2024-05-06T08:00:00+08:00</lastmod><image:loc>http://a.test/i.png</image:loc>
    <url><loc><![CDATA[http://a.test/x?a&amp;b]]></loc><priority>high</priority><lastmod>never</lastmod></url>
    <!-- <url><loc>http://a.test/old</loc></url> -->
    <loc>http://a.test/bare</loc><loc>http://[</loc>"""
    assert read_xml(text, "http://a.test/").entries == [
        Entry("http://a.test/?a=1&b=2&copy=3&c=%C3%A9", 0.8, datetime(2024, 5, 6, tzinfo=UTC)),
        Entry("http://a.test/x?a&amp;b"),
        Entry("http://a.test/bare"),
    ]


def test_sitemaps_are_found_through_robots_txt(serve):
    web = serve({path: html(path) for path in ("/", "/a", "/b", "/c")})
    web.pages |= {
        "/robots.txt": "Sitemap: /index.xml",
        "/index.xml": typed(index(["/a.xml.gz", "/b.txt", "/c.php", "/index.xml"]), "text/xml"),
        "/a.xml.gz": typed(gzip.compress(urlset(["/a"]).encode()), "application/x-gzip"),
        "/b.txt": typed(f"\ufeff{web.url('/b')}\r\n", "text/plain"),
        "/c.php": Reply(urlset(["/c", "http://other.test/"]).encode("utf-16")),
    }
    result = crawl(web.url())
    assert (result.pages, result.left_out) == (["/", "/a", "/b", "/c"], {"scope": 1})
    assert result["/a"].depth == result["/a.xml.gz"].depth + 1 == 2
    assert result.outcomes["/b.txt"] == "listing"


def test_a_full_sitemap_may_be_larger_than_a_page(serve):
    full = typed(urlset(f"/p/{number}" for number in range(50_000)), "application/xml")
    result = crawl(serve({"/map": full}).url("/map"), max_depth=0, max_bytes=2**16)
    assert (result.outcomes, result.left_out) == ({"/map": "listing"}, {"depth": 50_000})


def test_an_oversized_sitemap_is_refused(serve, monkeypatch):
    monkeypatch.setattr(listings, "MAX_BYTES", 2**16)
    bomb = typed(gzip.compress(b"<urlset>" + b" " * 2**17), "application/gzip")
    assert crawl(serve({"/map": bomb}).url("/map")).outcomes == {"/map": "too-large"}


@pytest.mark.parametrize("feed", [RSS, ATOM], ids=["rss", "atom"])
@pytest.mark.parametrize("seed", ["/feed", "/declares", "/links"])
def test_feeds(serve, feed, seed):
    head = "<link rel=alternate type=application/rss+xml href=/feed><link type=application/rss+xml href=/comments/feed>"
    pages = {"/feed": typed(feed, "application/xml"), "/declares": html(0, head=head), "/links": html(0, ["/feed"])}
    result = crawl(serve(pages | {"/post": html(1)}).url(seed))
    assert result.outcomes == {seed: "ok", "/feed": "listing", "/post": "ok"}


def test_a_sitemap_that_is_a_page_stays_within_the_scope(serve):
    web = serve({"/robots.txt": "Sitemap: /map\nSitemap: /docs/map", "/map": redirect("/"), "/": html(0)})
    web.pages |= {"/docs/": html(1), "/docs/map": html(2)}
    assert crawl(web.url("/docs/"), scope="prefix").pages == ["/docs/", "/docs/map"]


@pytest.mark.parametrize("stays_busy", [False, True])
def test_a_sitemap_that_is_read_before_the_seed_redirects_to_its_host_loses_nothing(serve, stays_busy):
    def after(path, reply):
        async def answer(_):
            while not web.hits()[path]:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            return reply()

        return answer

    seed = after("/later", lambda: redirect(web.url("/home", "www.a.test")))
    web = serve({"/": seed, "/home": html(0, ["/linked"]), "/linked": html(1), "/listed": html(2)})
    web.pages |= {
        "/robots.txt": f"Sitemap: {web.url('/map', 'www.a.test')}\nSitemap: {web.url('/index', 'www.a.test')}",
        "/map": urlset(["/linked", "/listed"]),
        "/index": index(["/later"]),
    }
    names = dict.fromkeys(["a.test", "www.a.test", "busy.test"], "127.0.0.1")
    web.pages["/busy"] = after("/listed", lambda: Reply(status=404))
    seeds = [web.url("/", "a.test")] + stays_busy * [web.url("/busy", "busy.test")]
    result = crawl(*seeds, names=names, allow_network=["127.0.0.1/32"])
    assert (result.pages, result.left_out, web.hits()["/busy"]) == (["/home", "/linked", "/listed"], {}, stays_busy)


def test_endless_indexes_end(serve):
    def respond(request):
        return index(f"{request.path}{digit}" for digit in range(5)) if request.path != "/robots.txt" else None

    web = serve(respond=respond)
    assert "trap 127.0.0.1" in crawl(web.url("/map")).left_out
    assert web.hits().total() < 2000


def test_a_sitemaps_priority_does_not_lengthen_a_path(serve):
    fillers = [f"/f{number}" for number in range(200)]
    links = {"/": [*fillers, "/a"], "/a": ["/b"], "/listed": ["/b"], "/b": ["/c"], "/c": []}
    web = serve({path: html(path, links.get(path, [])) for path in [*links, *fillers]})
    web.pages |= {
        "/robots.txt": "Sitemap: /map.xml",
        "/map.xml": typed("<urlset><url><loc>/listed</loc><priority>1</priority></url></urlset>", "text/xml"),
    }
    assert crawl(web.url(), max_depth=3)["/c"].depth == 3
