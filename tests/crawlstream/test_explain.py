"""`explain`, on a crawl that has one URL of each fate."""

import pytest
from typer.testing import CliRunner

from crawlstream import CrawlstreamError
from crawlstream.cli import app
from tests.product import run
from tests.web import Reply, Web, html, redirect

ELSEWHERE = "http://127.0.0.9/away"


@pytest.fixture(scope="module")
def explain(tmp_path_factory):
    links = ["/a?x=1&y=2", "/old", "/private", "/skip", ELSEWHERE]
    robots = Reply("User-agent: *\nDisallow: /private", headers={"Content-Type": "text/plain"})
    page = html(1, ["/copy"]).replace("Page</title>", "Red \x1b[31m alert</title>")
    site = {"/": html(0, links), "/robots.txt": robots, "/a?x=1&y=2": page, "/old": redirect(ELSEWHERE)}
    # Each is found only after the one before, which fixes their order.
    site["/copy"] = html(1, ["/later", "/latest"])
    web, out = Web(site), tmp_path_factory.mktemp("explain")
    rules = ("--delay", 0, "--exclude", "skip", "--max-pages", 3, "--processes", 1)
    assert run("crawl", web.url(), "--out", out, *rules).returncode == 0
    web.close()

    def ask(url):
        url = web.url(url) if url.startswith("/") else url
        output = CliRunner().invoke(app, ["explain", str(out), url], catch_exceptions=False).output
        return " ".join(output.replace(web.url(""), "").split())

    return ask


@pytest.mark.parametrize(
    ("url", "facts"),
    [
        ("/", ["Seen yes", "ok, HTTP 200", "Stored as", "Found as a seed"]),
        ("/a?y=2&utm_source=mail&x=1#top", ["ok, HTTP 200", "Red", "Linked from / (depth 1)"]),
        ("/copy", ["duplicate", "Repeats /a?x=1&y=2 (similarity 1.00)"]),
        ("/old", [f"redirect, HTTP 302, to {ELSEWHERE}"]),
        ("/private", ["UTC: robots", "Linked from /"]),
        ("/skip", ["Left out excluded", "Linked from /"]),
        (ELSEWHERE, ["Left out scope", "Linked from /"]),
        (ELSEWHERE.removeprefix("http://"), ["Seen yes", "Left out scope"]),
        ("/latest", ["of 2 for its host", "Due not until max_pages is raised", "Linked from /copy (depth 3)"]),
        ("/unknown/skip", ["Seen no", "would be left out, excluded"]),
    ],
)
def test_tells_what_became_of_a_url(explain, url, facts):
    told = explain(url)
    assert [fact for fact in facts if fact not in told] == [], told
    assert "\x1b" not in told


def test_refuses_what_is_no_url(explain):
    with pytest.raises(CrawlstreamError, match="not a web address"):
        explain("ftp://127.0.0.1/file")
