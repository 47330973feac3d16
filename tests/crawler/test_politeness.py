from email.utils import formatdate

import pytest

from crawler.addresses import is_reachable
from crawler.http import retry_after
from crawler.robots import Robots
from tests.crawler.harness import crawl
from tests.web import Reply, html, redirect, tree


def site(serve, robots, **options):
    return serve({"/robots.txt": robots, "/": html(0, ["/a", "/b"]), "/a": html(1), "/b": html(2)}, **options)


@pytest.mark.parametrize("status", [400, 401, 403, 404, 410])
def test_a_4xx_robots_txt_allows_all(serve, status):
    assert crawl(site(serve, Reply("User-agent: *\nDisallow: /", status)).url()).pages == ["/", "/a", "/b"]


@pytest.mark.parametrize("answer", [Reply(status=429), Reply(status=500), Reply(status=503), Reply(after=5), b""])
def test_nothing_is_fetched_without_robots_txt(serve, answer):
    web = site(serve, answer)
    result = crawl(web.url(), timeout=0.3)
    assert (result.outcomes, result.left_out) == ({"/": "robots-unavailable"}, {"unreachable": 1})
    assert not web.hits()


def test_robots_txt_is_asked_for_again(serve):
    answers = iter([Reply(status=503), "\ufeffUser-agent: *\nDisallow: /b"])
    assert crawl(site(serve, lambda _: next(answers)).url()).outcomes == {"/": "ok", "/a": "ok", "/b": "robots"}


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"])
def test_robots_txt_may_redirect(serve, host):
    web = site(serve, lambda _: redirect(web.url("/rules", host)), addresses=["127.0.0.1", "127.0.0.2"])
    web.pages["/rules"] = "User-agent: *\nDisallow: /a"
    assert crawl(web.url(), allow_network=["127.0.0.2/32"]).pages == ["/", "/b"]


def test_the_start_of_a_huge_robots_txt_counts(serve):
    assert crawl(site(serve, "User-agent: *\nDisallow: /a\n" + "\n" * 2**21).url()).pages == ["/", "/b"]


@pytest.mark.parametrize(
    ("text", "path", "allowed"),
    [
        ("User-agent: *\nDisallow: /*s=", "/?s=1", False),
        ("User-agent: *\nDisallow: /a=b", "/a=b", False),
        ("User-agent: crawl\nDisallow: /", "/", True),
        ("User-agent: *\rAllow: /\rUser-agent: CrawlStream/1.0\rDisallow: /", "/", False),
        ("User-agent: *\nDisallow: /" + "*a" * 50 + "b", "/" + "a" * 2000, True),
    ],
    ids=range(5),
)
def test_rules(text, path, allowed):
    assert Robots(text).allows(f"http://a.test{path}") == allowed


def test_crawl_delay_holds_for_redirects_and_spares_other_hosts(serve):
    slow = site(serve, "User-agent: *\nCrawl-delay: 0.5")
    slow.pages["/a"] = redirect("/b")
    quick = serve(respond=tree(3), addresses=["127.0.0.2"])
    crawl(slow.url(), quick.url("/p/0", "127.0.0.2"), delay=0.02)
    assert slow.shortest_pause() >= 0.5
    assert quick.shortest_pause() >= 0.02
    assert quick.log[-1].ended < slow.log[-1].began


def test_an_absurd_crawl_delay_ends_the_host(serve):
    assert crawl(site(serve, "User-agent: *\nCrawl-delay: 86400").url()).outcomes == {"/": "crawl-delay-too-long"}


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_the_whole_host(serve, status):
    web = site(serve, None)
    answers = iter([Reply(status=status, headers={"Retry-After": 1}), html(1)])
    web.pages["/a"] = lambda _: next(answers)
    assert crawl(web.url()).pages == ["/", "/a", "/b"]
    at = [request.path for request in web.log].index("/a")
    assert web.log[at + 1].began - web.log[at].ended >= 1


def test_retry_after_as_a_date_uses_the_servers_clock():
    assert retry_after({"date": formatdate(1000, usegmt=True), "retry-after": formatdate(1090, usegmt=True)}) == 90
    assert retry_after({"retry-after": "soon"}) == 0


def test_a_dropped_connection_is_not_retried_inside_the_pause(serve):
    web = site(serve, None)
    answers = iter([b"", html(1)])
    web.pages["/a"] = lambda _: next(answers)
    assert crawl(web.url(), delay=0.1).pages == ["/", "/a", "/b"]
    assert web.shortest_pause() >= 0.1


def test_host_concurrency(serve):
    def respond(request):
        return Reply(html(request.path, range(12)), after=0.3) if request.path != "/robots.txt" else None

    web = serve(respond=respond)
    assert len(crawl(web.url(), host_concurrency=["127.0.0.1=4"]).pages) == 13
    at_once = max(sum(other.began <= own.began < other.ended for other in web.log) for own in web.log)
    assert 1 < at_once <= 4


def test_per_host_settings_and_credentials_stay_with_their_host(serve):
    web = serve(respond=tree(6), addresses=["127.0.0.1", "127.0.0.2"])
    own = {"delay": 0.1, "max_pages": 3, "headers": {"X-Key": "k"}}
    result = crawl(web.url("/p/0", "me:secret@127.0.0.1"), web.url("/p/0", "127.0.0.2"), hosts={"127.0.0.1": own})
    assert (len(result.records), result.left_out) == (9, {"host-budget": 3})
    assert web.shortest_pause("127.0.0.1") >= 0.1
    sent = {(request.host, request.headers.get("x-key"), request.headers.get("authorization")) for request in web.log}
    assert sent == {("127.0.0.1", "k", "Basic bWU6c2VjcmV0"), ("127.0.0.2", None, None)}
    assert "secret" not in repr(result)


def test_include_and_exclude(serve):
    web = serve({"/": html(0, ["/doc/a", "/doc/old", "/shop"]), "/doc/a": html(1)})
    result = crawl(web.url(), include=["/doc/"], exclude=["old$"])
    assert (result.pages, result.left_out) == (["/", "/doc/a"], {"excluded": 1, "not-included": 1})


def test_private_addresses_are_not_reached_by_links_redirects_or_lists(serve):
    inner = serve(respond=lambda _: html(0), addresses=["127.0.0.2"])
    links = [inner.url("/link", "127.0.0.2"), inner.url("/name", "inner.test"), inner.url("/hex", "0x7f.2"), "/hop"]
    outer = serve({"/": html(0, links), "/hop": redirect(inner.url("/target", "127.0.0.2"))})
    listed = [inner.url("/listed", "127.0.0.2")]
    result = crawl(outer.url(), listed=listed, scope="any", names={"inner.test": "127.0.0.2"})
    refused = {path for path, outcome in result.outcomes.items() if outcome == "private-address"}
    assert refused == {"/link", "/name", "/hex", "/target", "/listed"}
    assert inner.connections == 0


def test_which_addresses_are_public():
    private = "10.0.0.1 127.0.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1%lo fd00::1 ::ffff:10.0.0.1"
    assert not any(map(is_reachable, [*private.split(), "64:ff9b::a00:1", "2002:a00:1::"]))
    assert all(map(is_reachable, ["93.184.216.34", "2606:2800::1"]))
