import json

import pytest

from crawler import links
from tests.crawler.harness import crawl
from tests.web import Reply, html, prose


def site(serve, pages):
    """Any other path is a plain page."""
    return serve(respond=lambda request: ({"/robots.txt": None} | pages).get(request.path, html(request.path)))


def meta(name, value):
    return f'<meta content="{value}" name="{name}">'


def test_links_as_authors_write_them(serve):
    head = '<base href="/d/"><link rel=canonical href=canon><link rel=next href=next><link rel=stylesheet href=s>'
    odd = ["http://[broken/", " a\n", "a#part", "javascript:go()", "mailto:a@b.test", "..\\up", "frames", "x" * 5000]
    page = html(0, odd, head=head) + '<iframe src=inner></iframe><map><area href=area></map><img src="i.png">'
    web = site(serve, {"/": page, "/d/frames": "<frameset><frame src=left><frame src=right></frameset>"})
    result = crawl(web.url())
    names = ["a", "area", "canon", "frames", "inner", "left", "next", "right"]
    assert result.pages == ["/", *(f"/d/{name}" for name in names), "/up"]
    assert result.left_out == {"url-too-long": 1}


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (html(0, head='<meta content="0; URL=\'/to\'" http-equiv="Refresh">'), {"/": "redirect", "/to": "ok"}),
        (html(0, head='<meta http-equiv=refresh content="1,/to">'), {"/": "redirect", "/to": "ok"}),
        (Reply(html(0), headers={"Refresh": "0;url=/to"}), {"/": "redirect", "/to": "ok"}),
        (html(0, head='<meta http-equiv=refresh content="60;url=/to">'), {"/": "ok", "/to": "ok"}),
        (html(0, head='<meta http-equiv=refresh content="3">'), {"/": "ok"}),
        (html(0, head='<meta http-equiv=refresh content="3;url=/">'), {"/": "ok"}),
        (html(0, head='<noscript><meta http-equiv=refresh content="0;url=/to"></noscript>'), {"/": "ok"}),
    ],
    ids=range(7),
)
def test_refresh(serve, page, expected):
    assert crawl(site(serve, {"/": page}).url()).outcomes == expected


@pytest.mark.parametrize(
    ("label", "query"), [("gbk", "%D6%D0"), ("big5", "%A4%A4"), ("shift_jis", "%92%86"), ("euc-kr", "%F1%E9")]
)
def test_a_query_is_sent_in_the_encoding_of_its_page(serve, label, query):
    page = f'<meta charset="{label}"><p>中文</p><a href="/中?q=中&e=&#x1F600;">x</a>'.encode(label)
    result = crawl(site(serve, {"/": Reply(page)}).url())
    assert result.pages == ["/", f"/%E4%B8%AD?q={query}&e=%26%23128512%3B"]
    assert "中文" in result.text("/")


def test_text_and_handled_types_are_pages(serve):
    pages = {
        "/": html(0, ["/text", "/pdf", "/untyped", "/zip"]),
        "/text": Reply("<p> is a tag.\n\n<a href=/not-a-link>", headers={"Content-Type": "text/plain"}),
        "/pdf": Reply(b"%PDF-1", headers={"Content-Type": "application/pdf"}),
        "/untyped": Reply(b"%PDF-2", headers={"Content-Type": "application/octet-stream"}),
        "/zip": Reply(b"PK", headers={"Content-Type": "application/zip"}),
    }
    result = crawl(site(serve, pages).url(), handlers={"application/pdf": bytes.decode})
    assert result.pages == ["/", "/pdf", "/text", "/untyped"]
    assert (result["/text"].content_type, result["/untyped"].content_type) == ("text/plain", "application/pdf")


def test_too_many_links(serve, monkeypatch):
    monkeypatch.setattr(links, "MAX_LINKS", 2)
    result = crawl(site(serve, {"/": html(0, "abcd")}).url())
    assert result.outcomes == {"/": "too-many-links", "/a": "ok", "/b": "ok"}


@pytest.mark.parametrize(
    ("head", "header", "outcome", "follows"),
    [
        (meta("robots", "NOINDEX"), None, "noindex", True),
        (meta("ROBOTS", "index nofollow"), None, "ok", False),
        (meta("crawlstream", "none"), None, "noindex", False),
        (meta("googlebot", "none"), None, "ok", True),
        (meta("robots", "max-image-preview: none"), None, "ok", True),
        ("", "noindex, nofollow", "noindex", False),
        ("", "otherbot: noindex, nofollow", "ok", True),
        ("", "otherbot: nofollow, crawlstream: noindex", "noindex", True),
        ("", "unavailable_after: Friday, 25 Jun 2100 15:00:00 GMT, nofollow", "ok", False),
    ],
)
def test_robots_directives(serve, head, header, outcome, follows):
    result = crawl(site(serve, {"/": Reply(html(0, ["/a"], head=head), headers={"X-Robots-Tag": header})}).url())
    assert (result.outcomes["/"], bool(result["/"].body)) == (outcome, outcome == "ok")
    assert ("/a" in result.pages, result.left_out) == ((True, {}) if follows else (False, {"nofollow": 1}))


def test_a_nofollow_link_is_fetched_only_if_another_page_vouches_for_it(serve):
    home = html(0, ["/a"]) + '<a rel="ugc NoFollow" href=/b></a><a rel=nofollow href=/c></a>'
    result = crawl(site(serve, {"/": home, "/a": html(1, ["/b"])}).url())
    assert (result.pages, result.left_out) == (["/", "/a", "/b"], {"nofollow": 1})


@pytest.mark.parametrize("skip", [False, True])
def test_ai_signals(serve, skip):
    rules = [{"location": "/books/free", "tdm-reservation": 0}, {"location": "/books/*", "tdm-reservation": 1}]
    pages = {
        "/robots.txt": "User-agent: other\nContent-Signal: ai-input=no\n\n"
        "User-agent: *\nContent-Signal: /news/ search=yes, ai-train=no\nAllow: /",
        "/.well-known/tdmrep.json": json.dumps(rules),
        "/noai": html(1, head=meta("robots", "noai, noimageai")),
        "/header": Reply(html(2), headers={"TDM-Reservation": 1}),
        "/waived": Reply(html(3, head=meta("tdm-reservation", 0)), headers={"TDM-Reservation": 1}),
        "/news/open": Reply(html(4), headers={"Content-Signal": "ai-train=yes"}),
    }
    expected = {
        "/noai": ("noai", "noimageai"),
        "/header": ("tdm-reservation",),
        "/waived": (),
        "/news/a": ("ai-train=no", "search=yes"),
        "/news/open": ("ai-train=yes", "search=yes"),
        "/books/a": ("tdm-reservation",) if skip else (),
        "/books/free": (),
    }
    web = site(serve, pages | {"/": html(0, expected)})
    result = crawl(web.url(), skip_opted_out=skip)
    assert {path: result[path].signals for path in expected} == expected
    skipped = {path for path, outcome in result.outcomes.items() if outcome == "opted-out"}
    assert skipped == ({"/noai", "/header", "/news/a", "/books/a"} if skip else set())
    assert web.hits()["/.well-known/tdmrep.json"] == skip


@pytest.mark.parametrize(
    "page",
    [
        Reply("<title>Just a moment...</title>", 403),
        Reply("<script>window._cf_chl_opt = {}</script>", 503),
        Reply("<div class=g-recaptcha></div>", 429),
        Reply("<p>Please verify you are human.</p><div class=h-captcha></div>"),
        Reply("<meta charset=gbk><title>安全验证</title>".encode("gbk")),
        Reply("", 202, {"x-amzn-waf-action": "challenge"}),
    ],
    ids=range(6),
)
def test_a_block_page_is_not_stored_and_its_host_is_reported(serve, page):
    web = serve(respond=lambda request: None if request.path == "/robots.txt" else page)
    result = crawl(*(web.url(f"/{number}") for number in range(20)))
    assert {(record.outcome, record.body) for record in result.records} == {("blocked", b"")}
    assert result.left_out == {"blocked 127.0.0.1": 20}
    assert web.hits().total() == 4


def test_pages_that_only_mention_captchas_are_kept(serve):
    pages = {
        "/article": f"<title>CAPTCHA</title><p>Sites ask you to verify you are human. {prose(0, 300)}",
        "/contact": "<p>Confirm you are human</p><textarea></textarea><div class=g-recaptcha></div>",
        "/private": Reply("<h1>403 Forbidden</h1>", 403),
    }
    result = crawl(site(serve, pages | {"/": html(0, pages)}).url())
    assert result.outcomes == {"/": "ok", "/article": "ok", "/contact": "ok", "/private": "http-403"}
