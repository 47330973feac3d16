"""Priorities, focus and revisits, on one machine and on a cluster."""

import gzip
import itertools
import secrets
import signal

import pytest

import crawlstream
from crawlstream import summary
from tests.product import Running, assert_refused, path_of, rows, run, wait_until
from tests.web import Reply, html, prose, redirect

SPORT = "The striker scored a late goal, and the team won the football match and the league championship this season."
FOOD = "Mix the flour, butter and sugar in a bowl, bake the cake in a hot oven, and serve the dessert with cream."


@pytest.fixture(params=["embedded", "cluster"])
def crawl(request, out):
    """Runs a crawl with these options to its end."""
    if request.param == "embedded":

        def embedded(*options):
            result = run("crawl", *options, "--delay", 0, "--out", out)
            assert result.returncode == 0, result.stderr

        return embedded
    redis, kafka = request.getfixturevalue("redis_server"), request.getfixturevalue("kafka_server")
    cluster = ["--redis", redis.url, "--kafka", kafka.address, "--name", f"t{secrets.token_hex(4)}"]

    def clustered(*options):
        assert run("seed", *options, "--delay", 0, "--partitions", 2, *cluster).returncode == 0
        nodes = [Running("fetch", "--until-done", *cluster), Running("process", "--until-done", "--out", out, *cluster)]
        for node in nodes:
            request.addfinalizer(node.kill)
        for node in nodes:
            status, output = node.finish()
            assert status == 0, output

    return clustered


def versions(out):
    return sorted((path_of(row["url"]), row["version"]) for row in rows(out))


def test_a_refresh_adds_a_version_only_where_the_content_changed(serve, crawl, out):
    def tagged(request):
        unchanged = request.headers.get("if-none-match") == '"v1"'
        return Reply(status=304) if unchanged else Reply(html("tagged"), headers={"ETag": '"v1"'})

    names = ["tagged", "menu", "edited", "gone", "moved"]
    original = {"/": html(0, names), **{f"/{name}": html(name) for name in names}, "/tagged": tagged}
    web = serve(dict(original))
    crawl(web.url())
    web.pages |= {
        "/menu": html("menu", ["/added"]),
        "/added": html("added"),
        "/edited": html(0, text=prose("edited") + " Corrected."),
        "/gone": Reply(status=410),
        "/moved": redirect("/new-home", 301),
        "/new-home": html("moved"),
    }
    crawl(web.url(), "--refresh")
    second = {path_of(row["url"]): (row["status"], row["outcome"]) for row in rows(out, "fetches") if row["visit"] == 1}
    assert second == {
        "/": (200, "unchanged"),
        "/tagged": (304, "unchanged"),
        "/menu": (200, "unchanged"),
        "/edited": (200, "ok"),
        "/gone": (410, "gone"),
        "/moved": (301, "redirect"),
    }
    latest = {path_of(row["url"]): row["version"] for row in crawlstream.latest_pages(out).to_pylist()}
    assert latest == {"/": 1, "/tagged": 1, "/menu": 1, "/added": 1, "/edited": 2, "/new-home": 2}
    web.pages |= {name: original[name] for name in ("/edited", "/gone")}
    crawl(web.url(), "--refresh")
    assert [version for path, version in versions(out) if path in ("/edited", "/gone")] == [1, 2, 3, 1, 2]
    assert rows(out, "duplicates") == []
    assert web.hits()["/tagged"] == 3


def test_a_silent_move_and_a_sitemap_that_failed_once_are_not_lost(serve, out):
    def sitemap(path):
        body = gzip.compress(f"<urlset><url><loc>{web.url(path)}</loc></url></urlset>".encode())
        return Reply(body, headers={"Content-Type": "application/gzip"})

    web = serve({"/": html(0), "/old": html(1)})
    web.pages |= {"/robots.txt": Reply(f"Sitemap: {web.url('/map.gz')}"), "/map.gz": sitemap("/old")}
    crawlstream.crawl(web.url(), out, delay=0, priority=2)
    web.pages |= {"/map.gz": None, "/old": None, "/new": html(1)}
    crawlstream.crawl(web.url(), out, delay=0, refresh=True)
    assert crawlstream.latest_pages(out, "text")["text"].to_pylist() == [prose(0)]
    web.pages["/map.gz"] = sitemap("/new")
    crawlstream.crawl(web.url(), out, delay=0, refresh=True)
    assert set(crawlstream.latest_pages(out, "text")["text"].to_pylist()) == {prose(0), prose(1)}
    assert {row["priority"] for row in rows(out, "fetches")} == {2}
    with pytest.raises(crawlstream.CrawlstreamError, match="no column 'txet'"):
        crawlstream.latest_pages(out, ["txet"])


def test_the_latest_pages_keep_a_live_duplicate_and_leave_out_what_asks_to_be_left_out(serve, out):
    def latest():
        return sorted((path_of(row["url"]), row["text"]) for row in crawlstream.latest_pages(out).to_pylist())

    web = serve({"/": html(0, ["/post", "/shy"]), "/post": html(0), "/shy": html(2)})
    crawlstream.crawl(web.url(), out, delay=0)
    web.pages |= {"/": html(1), "/shy": html(2, head="<meta name=robots content=noindex>")}
    crawlstream.crawl(web.url(), out, delay=0, refresh=True)
    assert latest() == [("/", prose(1)), ("/post", prose(0))]
    web.pages["/shy"] = html(2)
    crawlstream.crawl(web.url(), out, delay=0, refresh=True)
    assert latest() == [("/", prose(1)), ("/post", prose(0)), ("/shy", prose(2))]


def test_a_page_that_was_set_aside_before_a_refresh_is_stored_when_it_is_let_back_in(serve, crawl, out):
    web = serve({"/": html(0, ["/a"]), "/a": Reply(status=403, headers={"cf-mitigated": "challenge"})})
    crawl(web.url())
    crawl(web.url(), "--refresh")
    web.pages["/a"] = html(1)
    crawl(web.url(), "--max-depth", 9)
    assert versions(out) == [("/", 1), ("/a", 1)]


def test_a_refresh_that_finds_its_host_down_is_made_up_for_by_a_rerun(serve, out):
    web = serve({"/": html(0)})
    crawlstream.crawl(web.url(), out, delay=0)
    web.pages["/"] = Reply(status=503, headers={"Retry-After": 7200})
    assert crawlstream.crawl(web.url(), out, delay=0, refresh=True).left_out == {"unreachable": 1}
    assert "its host kept failing" in run("explain", out, web.url()).stdout
    web.pages["/"] = html(1)
    assert crawlstream.crawl(web.url(), out, delay=0).left_out == {}
    assert versions(out) == [("/", 1), ("/", 2)]
    crawlstream.crawl(web.url(), out, delay=0, refresh=True)
    assert web.hits()["/"] == 4


def test_a_refresh_does_not_draw_on_the_page_limit(serve, out):
    web = serve(respond=lambda request: html(request.path, range(9)) if request.path != "/robots.txt" else None)
    assert crawlstream.crawl(web.url(), out, delay=0, max_pages=4).pages == 4
    status = crawlstream.crawl(web.url(), out, delay=0, max_pages=4, refresh=True)
    assert (status.outcomes, status.left_out) == ({"ok": 4, "unchanged": 4}, {"max-pages": 6})
    assert summary.hints(status) == ["The limit of 4 pages was reached. Raise --max-pages to go on."]
    assert crawlstream.crawl(web.url(), out, delay=0).pages == 10


def test_a_higher_depth_reaches_a_url_that_was_first_met_as_nofollow(serve, out):
    home = html(0, ["/near"]) + '<a rel="nofollow" href="/far">far</a><a rel="nofollow" href="/never">never</a>'
    web = serve({"/": home, "/near": html(1, ["/far"]), "/far": html(2)})
    assert crawlstream.crawl(web.url(), out, delay=0, max_depth=1).pages == 2
    status = crawlstream.crawl(web.url(), out, delay=0, max_depth=2)
    assert (status.pages, status.left_out) == (3, {"nofollow": 1})


def test_a_continuous_crawl_follows_changes_and_feeds_through_a_crash(serve, start, out):
    edition, posts = itertools.count(), ["/still", "/lively"]

    def feed(_):
        items = "".join(f"<item><link>{web.url(post)}</link></item>" for post in posts)
        return Reply(f"<rss><channel>{items}</channel></rss>", headers={"Content-Type": "application/rss+xml"})

    web = serve({"/feed": feed, "/still": html(1), "/news": html(2)})
    web.pages["/lively"] = lambda _: html(("edition", next(edition) // 2))
    command = ("crawl", web.url("/feed"), "--out", out, "--delay", 0)
    first = start(*command, "--revisit", 0.1)
    wait_until(lambda: web.hits()["/lively"] > 4)
    first.kill()
    second = start(*command, "--revisit", 0.1)
    posts.append("/news")
    wait_until(lambda: web.hits()["/news"] and web.hits()["/lively"] > 40, 120)
    assert web.hits()["/still"] < web.hits()["/lively"]
    second.signal(signal.SIGINT)
    second.finish()
    assert run(*command).returncode == 0
    lively = [version for path, version in versions(out) if path == "/lively"]
    assert lively == list(range(1, len(lively) + 1))
    assert len(lively) > 10
    assert [version for version in versions(out) if version[0] != "/lively"] == [("/news", 1), ("/still", 1)]


def test_patterns_and_sitemap_hints_order_a_host(serve, out):
    web = serve(respond=lambda request: web.pages.get(request.path) or html(request.path))
    hints = {"/plain": "", "/minor": "<priority>0.1</priority>", "/major": "<priority>0.9</priority>"}
    hints |= {"/tag/x": "", "/story/x": ""}
    entries = "".join(f"<url><loc>{web.url(path)}</loc>{hint}</url>" for path, hint in hints.items())
    web.pages["/map.xml"] = Reply(f"<urlset>{entries}</urlset>", headers={"Content-Type": "application/xml"})
    crawlstream.crawl(web.url("/map.xml"), out, delay=0, prefer=["/story/"], postpone=["/tag/"])
    assert list(web.hits()) == ["/map.xml", "/story/x", "/major", "/plain", "/minor", "/tag/x"]


def test_a_page_limit_goes_to_the_seed_with_priority(serve, out):
    web = serve(respond=lambda r: html((r.host, r.path), range(30)), addresses=["127.0.0.1", "127.0.0.2"])
    crawlstream.crawl(web.url(), out, delay=0, max_pages=1)
    crawlstream.crawl(web.url("/", "127.0.0.2"), out, delay=0, max_pages=21, priority=2)
    assert sum(row["host"] == "127.0.0.2" for row in rows(out)) == 20


def test_a_focused_crawl_spends_its_pages_on_the_topic(serve, crawl, out):
    def page(request):
        """Each page has ten children, of which the last is about sport, and says so in its link."""
        if not request.path.startswith("/p"):
            return None
        text = f"{SPORT if request.path.endswith('9') else FOOD} {request.path}"
        anchors = ["A recipe for chocolate cake"] * 9 + ["Football: the team wins the league match"]
        links = "".join(f'<a href="{request.path}{number}">{anchor}</a>' for number, anchor in enumerate(anchors))
        return html(0, text=text).replace("<nav>", f"<nav>{links}")

    crawl(serve(respond=page).url("/p"), "--focus", "sports", "--max-pages", 100)
    fetched = [row["url"] for row in rows(out, "fetches")]
    assert len(fetched) == 100
    assert sum(url.endswith("9") for url in fetched) >= 30


def sport(request):
    links = ["/", *(f"/{number}" for number in range(100))]
    return html(0, links, text=f"{SPORT} {request.path}") if request.path != "/robots.txt" else None


def test_a_focus_that_is_added_or_taken_away_fetches_nothing_twice(serve, out):
    web = serve(respond=sport)
    for focus, limit in (({}, 10), ({"focus": "sports"}, 60), ({}, 101)):
        assert crawlstream.crawl(web.url(), out, delay=0, max_pages=limit, **focus).finished_urls == limit
    assert set(web.hits().values()) == {1}


def test_explain_knows_the_urls_that_a_focus_queued(serve, out):
    web = serve(respond=sport)
    crawlstream.crawl(web.url(), out, delay=0, max_pages=2, focus="sports")
    assert "HTTP 200" in run("explain", out, web.url("/0")).stdout
    assert "Queued" in run("explain", out, web.url("/1")).stdout


def test_an_unknown_focus_lists_the_topics(out):
    assert_refused(
        run("crawl", "http://127.0.0.1:1/", "--out", out, "--focus", "sport"), "'sport'", "sports, technology"
    )


def test_a_refresh_gets_the_pages_that_the_old_settings_passed_over(serve, out):
    def reserved(request):
        headers = {"ETag": '"v1"', "X-Robots-Tag": "noai"}
        return Reply(status=304) if "if-none-match" in request.headers else Reply(html(1), headers=headers)

    web = serve({"/": html(0, ["/reserved", "/large", "/table"]), "/reserved": reserved})
    web.pages |= {"/large": html(2) + " " * 2**17, "/table": Reply(prose(3), headers={"Content-Type": "text/csv"})}
    assert crawlstream.crawl(web.url(), out, delay=0, skip_opted_out=True, max_bytes=2**16).pages == 1
    crawlstream.crawl(web.url(), out, delay=0, refresh=True, handlers={"text/csv": lambda body: body.decode()})
    assert versions(out) == [("/", 1), ("/large", 1), ("/reserved", 1), ("/table", 1)]
