"""Headers, credentials, cookie files and form logins."""

import ssl
from base64 import b64encode
from urllib.parse import parse_qs

import pytest
import trustme

from crawler import forms
from crawler.account import is_logout
from crawler.response import Response
from crawlstream import access, cookiefile
from crawlstream.errors import CrawlstreamError
from crawlstream.settings import load
from tests.crawler.harness import crawl
from tests.crawler.programs import django_admin
from tests.product import run, stored_paths
from tests.web import Reply, html, prose, redirect

PASSWORD = "c0rrect horse&密码"
FORM = '<form method=post action="{}"><input type=hidden name=t value=1><input name=u><input type=password name=p>'
TWO_HOSTS = ["127.0.0.1", "127.0.0.2"]


def sent(web, header, host="127.0.0.1"):
    return {request.path: request.headers.get(header) for request in web.log if request.host == host}


@pytest.mark.parametrize(
    ("own", "authorization"),
    [
        ({"basic": "me:${SECRET}"}, "Basic " + b64encode(b"me:from-variable").decode()),
        ({"bearer": "${file:token}"}, "Bearer from-file"),
    ],
)
def test_what_is_set_for_a_host_goes_to_it_alone(serve, monkeypatch, tmp_path, own, authorization):
    monkeypatch.setenv("SECRET", "from-variable")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "token").write_text("from-file\r\n")
    web = serve(addresses=TWO_HOSTS)
    web.pages |= {"/": html(0, ["/a", "/away"]), "/a": html(1), "/away": redirect(web.url("/b", "127.0.0.2"))}
    web.pages["/b"] = html(2)
    own = own | {"headers": {"X-Key": "${SECRET}"}, "user_agent": "Mine/1", "referer": True}
    result = crawl(web.url(), hosts={"127.0.0.1": own}, scope="any", allow_network=["127.0.0.2/32"])

    assert result.pages == ["/", "/a", "/b"]
    for header, value in (("authorization", authorization), ("x-key", "from-variable"), ("user-agent", "Mine/1")):
        assert set(sent(web, header).values()) == {value}
        assert value not in sent(web, header, "127.0.0.2").values()
    assert (sent(web, "referer")["/"], sent(web, "referer")["/a"]) == (None, web.url())


def test_credentials_for_https_never_go_over_http(serve, out, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    plain = serve({"/linked": html(1), "/moved": html(2)})
    home = Reply(html(0, [plain.url("/linked"), "/old"]), headers={"Set-Cookie": "session=hush-hush-hush"})
    secure = serve({"/": home, "/old": redirect(plain.url("/moved"))}, tls=context)
    (tmp_path / "c.toml").write_text('[hosts."127.0.0.1"]\nheaders = {X-Key = "hush-key"}')
    seed, env = secure.url().replace("//", "//me:hush-word@"), {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    done = run("crawl", seed, "--out", out, "--delay", 0, "--config", tmp_path / "c.toml", env=env)

    assert stored_paths(out) == ["/", "/linked", "/moved"]
    assert {"authorization", "x-key", "cookie"} <= secure.log[-1].headers.keys()
    assert not any({"authorization", "x-key", "cookie"} & request.headers.keys() for request in plain.log)
    assert "not sent over plain HTTP" in done.stderr


@pytest.mark.parametrize(
    ("table", "typed", "scheme"),
    [
        ("a.test", [], "https"),
        ("127.0.0.1", [], "https"),
        ("http://a.test", [], "http"),
        ("a.test", ["http://a.test/"], "http"),
        ("a.test", ["http://a.test/", "https://a.test/"], "https"),
        ("http://a.test", ["https://me:word@a.test/"], "https"),
        ("https://a.test", ["http://a.test/"], "https"),
        ("a.test", ["http://me:word@a.test/", "https://me:other@a.test/"], "https"),
    ],
)
def test_plain_http_must_be_asked_for(table, typed, scheme):
    (own,) = access.prepared(load({"hosts": {table: {"bearer": "token"}}}), typed).fetch.access.values()
    assert own.scheme == scheme


def test_a_cookie_file_lets_the_crawl_in_and_the_crawl_stays_in(serve, tmp_path):
    lines = [
        "# Netscape HTTP Cookie File",
        "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tabcdefghijklmnop",
        '127.0.0.1\tFALSE\t/a\tFALSE\t0\tnarrow\t"1|2"',
        "127.0.0.1\tFALSE\t/\tTRUE\t0\tsecure\t1",
        "127.0.0.1\tFALSE\t/\tFALSE\t5\texpired\t1",
        ".other.test\tTRUE\t/\tFALSE\t0\tforeign\t1",
    ]
    (tmp_path / "cookies.txt").write_text("\r\n".join(lines))
    home = html(0, ["/a", "/sign-out", "/hop", "/staff"]) + '<a href="/bye">退出登录</a>'
    web = serve({"/": home, "/a": html(1), "/hop": redirect("/logout"), "/staff": FORM.format("/in")})
    result = crawl(web.url(), cookies=tmp_path / "cookies.txt")

    assert result.outcomes == {"/": "ok", "/a": "ok", "/hop": "redirect", "/staff": "login-page"}
    assert set(web.hits()) == set(result.outcomes)
    assert result.left_out == {"logout": 2, "nofollow": 1}
    assert sent(web, "cookie")["/"] == "session=abcdefghijklmnop"
    assert set(sent(web, "cookie")["/a"].split("; ")) == {"session=abcdefghijklmnop", 'narrow="1|2"'}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"name": "hush"}]', "line 1 is not a cookie"),
        ("b.test\tFALSE\t/\tFALSE\t0\tname\thush", "no cookie for a.test"),
        ("a.test\tFALSE\t/\tFALSE\t1\tname\thush", "only expired"),
        ("a.test\tFALSE\t/\tFALSE\t0\tname\thush\0", "line 1 has a control character"),
    ],
)
def test_an_unusable_cookie_file_is_explained(tmp_path, text, message):
    (tmp_path / "cookies.txt").write_text(text)
    with pytest.raises(CrawlstreamError, match=message) as refusal:
        cookiefile.read(tmp_path / "cookies.txt", "a.test")
    assert "hush" not in str(refusal.value).replace(str(tmp_path), "")


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"bearer": "${NO_SUCH_SECRET}"}, "NO_SUCH_SECRET is not set"),
        ({"basic": "hush"}, "a name and a password"),
        ({"basic": "a:hush", "bearer": "hush"}, "both basic and bearer"),
        ({"login": {"url": "https://b.test/", "fields": {"p": "hush"}}}, "must be on that host"),
        ({"login": {"password": "hush"}}, "write login ="),
        ({"ignore_noindex": True}, "sites that you log in to"),
        ({"steps": [{"click": "a", "scroll": 1}]}, "each is one of"),
    ],
)
def test_mistakes_are_refused_at_the_start(own, message):
    with pytest.raises(CrawlstreamError, match=message) as refusal:
        access.prepared(load({"hosts": {"a.test": own}}))
    assert "hush" not in str(refusal.value)


@pytest.fixture(scope="module")
def admin_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("django")
    with django_admin(folder, PASSWORD) as url:
        yield url, folder / "requests"


def crawl_admin(admin_server, password, *, ignore_noindex=True):
    url, requests = admin_server
    requests.write_text("")
    login = {"url": f"{url}/admin/login/", "fields": {"username": "editor", "password": password}}
    seeds = (f"{url}/admin/", f"{url}/admin/auth/group/")
    own = {"login": login, "ignore_noindex": ignore_noindex}
    return crawl(*seeds, hosts={"127.0.0.1": own}, exclude=["/user/"]), requests.read_text().splitlines()


def test_djangos_admin_is_crawled_although_its_sessions_expire(admin_server):
    result, requests = crawl_admin(admin_server, PASSWORD)
    for number in range(1, 7):
        assert f"Circle {number}" in result.text(f"/admin/auth/group/{number}/change/")
    assert requests.count("POST /admin/login/") >= 3
    assert not any("logout" in request for request in requests)
    assert result.left_out["logout"] == 1
    assert set(result.outcomes.values()) == {"ok"}
    assert not any("login-form" in result.text(path) for path in result.pages)


def test_noindex_is_obeyed_behind_a_login_by_default(admin_server):
    result, _ = crawl_admin(admin_server, PASSWORD, ignore_noindex=False)
    assert result.outcomes == {"/admin/": "noindex", "/admin/auth/group/": "noindex"}


def test_only_the_hosts_own_links_get_a_token_back_and_none_a_password(serve):
    web = serve(addresses=TWO_HOSTS)
    web.pages["/"] = html(0, ["/own?key=hush-key&word=hush-word"])
    options = {"hosts": {"127.0.0.1": {"basic": "me:hush-word", "headers": {"X-Key": "hush-key"}}}}
    (masked,) = (path for path in crawl(web.url(), **options).outcomes if path != "/")
    assert "hush" not in masked
    assert web.log[-1].path.startswith("/own?key=hush-key&word=redacted-")

    web.pages |= {"/": html(0), "/foreign": html(1, [web.url(masked)])}
    crawl(web.url(), web.url("/foreign", "127.0.0.2"), **options)
    assert web.hits()[masked] == 1


def test_a_wrong_password_is_tried_once_and_stops_the_host(admin_server, caplog):
    result, requests = crawl_admin(admin_server, "not the password")
    assert list(result.outcomes.values()) == ["login-failed"] * 2
    assert requests == ["GET /robots.txt", "GET /admin/login/", "POST /admin/login/"]
    assert caplog.text.count("Check the user name and password") == 1
    assert "not the password" not in caplog.text


def test_a_login_keeps_the_delay_and_sends_hidden_fields(serve):
    web = serve({"/in": FORM.format("/check"), "/check": redirect("/", 303), "/": html(0)})
    login = {"url": web.url("/in"), "fields": {"u": "me", "p": PASSWORD}}
    assert crawl(web.url(), hosts={"127.0.0.1": {"login": login}}, delay=0.1).pages == ["/"]
    (posted,) = (request.body.decode() for request in web.log if request.method == "POST")
    assert parse_qs(posted) == {"t": ["1"], "u": ["me"], "p": [PASSWORD]}
    assert web.shortest_pause() >= 0.099


def test_a_password_is_not_sent_to_another_host(serve, caplog):
    web = serve(addresses=TWO_HOSTS)
    web.pages["/in"] = FORM.format(web.url("/check", "127.0.0.2"))
    login = {"url": web.url("/in"), "fields": {"u": "me", "p": PASSWORD}}
    result = crawl(web.url(), hosts={"127.0.0.1": {"login": login}}, allow_network=["127.0.0.2/32"])
    assert result.outcomes == {"/": "login-failed"}
    assert set(web.hits()) == {"/in"}
    assert "another host" in caplog.text


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (FORM, True),
        (f"<nav>{prose(0, 200)}</nav>{FORM}", True),
        (f"<p>{prose(0, 200)}</p>{FORM}", False),
        (f"<p>{'今天北京天气晴朗市民纷纷出游' * 25}</p>{FORM}", False),
        (f"<p>请输入您的用户名和密码</p>{FORM}", True),
        (f"<script>let form = '{FORM}'</script>", False),
        (f"{FORM}<input type=password name=again>", False),
    ],
    ids=[
        "bare",
        "with a menu",
        "beside an article",
        "beside Chinese news",
        "in Chinese",
        "in a script",
        "registration",
    ],
)
def test_login_pages_are_recognised(page, expected):
    assert forms.is_login_page(Response("http://a.test/", 200, {}, page.encode())) is expected


def test_logout_urls_are_recognised():
    exits = ["/logout", "/users/sign_out", "/?action=logout", "/LogOff.aspx"]
    others = ["/blogout", "/logout-explained", "/catalog/outdoor"]
    assert [path for path in exits + others if is_logout(f"http://logout.test{path}")] == exits


@pytest.mark.parametrize("domain", [".site.test", "Site.test"])
def test_a_site_can_renew_a_cookie_of_its_whole_domain(serve, tmp_path, domain):
    (tmp_path / "cookies.txt").write_text(".site.test\tTRUE\t/\tFALSE\t0\tsession\told")
    home = Reply(html(0, ["/a"]), headers={"Set-Cookie": f"session=New; Domain={domain}; Path=/"})
    web, host = serve({"/": home, "/a": html(1)}), "www.site.test"
    crawl(web.url("/", host), names={host: "127.0.0.1"}, cookies=tmp_path / "cookies.txt")
    assert [sent(web, "cookie", host)[path] for path in ("/", "/a")] == ["session=old", "session=New"]


def test_a_cookie_file_from_wget_names_the_port(tmp_path):
    (tmp_path / "cookies.txt").write_text("# HTTP Cookie File\n\na.test:8080\tFALSE\t/\tFALSE\t0\tsession\t1\n")
    assert cookiefile.read(tmp_path / "cookies.txt", "a.test") == ("session=1; Path=/",)
