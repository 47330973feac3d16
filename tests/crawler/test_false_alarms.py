"""Secrets in any spelling are hidden, and what is no secret or block is left alone."""

import gzip

import pytest

from crawler import blocks
from crawler.masking import Mask
from crawler.response import Response
from tests.crawler.harness import crawl
from tests.web import Reply, html, prose


@pytest.mark.parametrize(
    "echo", ["it's/a+b=", "it's%2fa%2bb%3d", "it%27s%2Fa%2Bb%3D", "it&#039;s/a&#x2B;b=", "it\\u0027s\\/a+b="]
)
def test_a_secret_is_hidden_however_it_is_spelt_or_packed(echo):
    mask = Mask()
    mask.add("token", "it's/a+b=")
    hidden = mask.hide_text(f"<{echo}>")
    assert hidden.startswith("<redacted-") and len(hidden) == len("<redacted-12345678>")
    packed = mask.hide_in(Response("http://a/", 200, {}, gzip.compress(f"<{echo}>".encode())), "http://a/")
    assert gzip.decompress(packed.body).decode() == hidden


def test_an_ordinary_header_is_no_secret_and_a_cookie_header_joins_the_jar(serve):
    front = Reply(html(0, ["/next"], text="Welcome to acmecorp."), headers={"Set-Cookie": "seen=1"})
    web = serve({"/": front, "/next": html(1)})
    result = crawl(web.url(), hosts={"127.0.0.1": {"headers": {"X-Tenant": "acmecorp", "cookie": "consent=yes"}}})
    assert "Welcome to acmecorp." in result.text("/")
    assert web.log[-1].headers["cookie"] == "consent=yes; seen=1"


def test_pages_that_only_look_a_little_like_blocks():
    members_only = html(0, text=f'{prose(0, 300)}<div class="g-recaptcha"></div>').encode()
    assert not blocks.is_blocking_error(Response("http://a/", 403, {}, members_only))
    assert blocks.is_blocking_error(Response("http://a/", 403, {}, b'<div class="g-recaptcha"></div>'))
    assert not blocks.is_block(Response("http://a/", 200, {}), "<title>Security check-in times</title>", 0)


def text_with_cookies(serve, tmp_path, cookies, page):
    lines = [f"127.0.0.1\tFALSE\t/\tFALSE\t0\t{name}\t{value}" for name, value in cookies.items()]
    (tmp_path / "cookies.txt").write_text("\n".join(lines))
    return crawl(serve({"/": page}).url(), cookies=tmp_path / "cookies.txt").text("/")


def test_cookies_that_hold_preferences_are_no_secrets(serve, tmp_path):
    preferences = {"tab": "documentation", "tz": "America/New_York", "project": "machine-learning"}
    secrets = {"session": "hushhushhush", "password": "hush-hush-hush", "u": "hush4Xk29fQz81"}
    page = html(0, text=" ".join((preferences | secrets).values()))
    stored = text_with_cookies(serve, tmp_path, preferences | secrets, page)
    assert " ".join(preferences.values()) in stored
    assert "hush" not in stored


def test_sessions_are_hidden_among_many_other_cookies(serve, tmp_path):
    cookies = {f"_ga_{number}": f"GS1.1.1700000000.{number}" for number in range(40)} | {"sid": "hush-1234567890"}
    page = Reply(html(0, text="hush-1234567890 hush-0987654321"), headers={"Set-Cookie": "token=hush-0987654321"})
    assert "hush" not in text_with_cookies(serve, tmp_path, cookies, page)
