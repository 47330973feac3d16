"""Crawls through tinyproxy. Each proxy sends from its own address, so the site can tell them apart."""

import ssl
from contextlib import ExitStack

import pytest
import trustme

from crawlstream import access
from crawlstream.errors import CrawlstreamError
from crawlstream.settings import load
from deploy.servers import free_port
from tests.crawler.harness import crawl
from tests.crawler.programs import tinyproxy
from tests.product import run, stored_paths
from tests.web import Reply, html, redirect, tree


@pytest.fixture
def proxy(tmp_path):
    with ExitStack() as stack:
        yield lambda outgoing, *settings: stack.enter_context(tinyproxy(tmp_path, outgoing, *settings))


def source(request):
    return request.writer.get_extra_info("peername")[0]


def test_https_through_a_proxy_with_a_password(serve, proxy, out, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    sources = set()
    web = serve(respond=lambda request: sources.add(source(request)) or tree(3)(request), tls=context)
    address = proxy("127.0.0.11", "BasicAuth me hush")
    env = {"SSL_CERT_FILE": str(tmp_path / "ca.pem"), "WORD": "hush"}
    run("crawl", web.url("/p/0"), "--out", out, "--delay", 0, "--proxy", f"http://me:${{WORD}}@{address}", env=env)
    assert stored_paths(out) == ["/p/0", "/p/1", "/p/2"]
    assert sources == {"127.0.0.11"}
    assert not any("proxy-authorization" in request.headers for request in web.log)


def test_a_pool_rests_its_failing_member_and_keeps_the_delay(serve, proxy, caplog):
    names = {f"h{number}.test": "127.0.0.1" for number in range(50)}
    web, dead = serve(respond=tree(2)), f"127.0.0.1:{free_port()}"
    pool = [dead, proxy("127.0.0.11"), proxy("127.0.0.12")]
    seeds = [web.url("/p/0", name) for name in names]
    result = crawl(*seeds, names=names, proxy=pool, delay=0.1, hosts_per_address=100)
    assert [record.outcome for record in result.records] == ["ok"] * 100
    assert set(map(source, web.log)) == {"127.0.0.11", "127.0.0.12"}
    assert web.shortest_pause() >= 0.099
    assert f"{dead} cannot be reached" in caplog.text


def test_the_delay_holds_when_a_host_moves_to_another_proxy(serve, tmp_path):
    with ExitStack() as first, ExitStack() as second:
        stacks = {"127.0.0.11": first, "127.0.0.12": second}
        pool = [stack.enter_context(tinyproxy(tmp_path, outgoing)) for outgoing, stack in stacks.items()]

        def end_proxy(request):
            if len(web.hits()) == 2 and web.hits()["/a"] == 1:
                stacks[source(request)].close()
            return Reply(html(1, ["/b"]))

        web = serve({"/": html(0, ["/a"]), "/a": end_proxy, "/b": html(2)})
        assert crawl(web.url(), proxy=pool, delay=0.2).pages == ["/", "/a", "/b"]
    assert set(map(source, web.log)) == set(stacks)
    assert web.shortest_pause() >= 0.199


def test_the_guard_holds_behind_a_proxy(serve, proxy):
    web = serve(addresses=["127.0.0.1", "127.0.0.2"])
    web.pages["/"] = html(0, [web.url("/named", "inner.test"), "/away"])
    web.pages["/away"] = redirect(web.url("/literal", "127.0.0.2"))
    result = crawl(web.url(), names={"inner.test": "127.0.0.2"}, proxy=[proxy("127.0.0.11")], scope="any")
    assert result.outcomes["/named"] == result.outcomes["/literal"] == "private-address"
    assert {request.host for request in web.log} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("setting", "advice"), [("BasicAuth me other", "Check its user name"), ("ConnectPort 443", "Let it CONNECT")]
)
def test_a_proxy_that_refuses_is_never_bypassed(serve, proxy, caplog, setting, advice):
    web = serve({"/": html(0)})
    assert crawl(web.url(), proxy=[f"http://me:hush@{proxy('127.0.0.11', setting)}"]).outcomes == {"/": "proxy"}
    assert web.connections == 0
    assert caplog.text.count(advice) == 1
    assert "hush" not in caplog.text


@pytest.mark.parametrize("text", ["ftp://me:hush@a.test:21", "me:hush@a.test", "a.test:hush"])
def test_a_malformed_proxy_is_refused_unquoted(text):
    with pytest.raises(CrawlstreamError, match="Proxy number 1 is not usable") as refusal:
        access.prepared(load({"proxy": text}))
    assert "hush" not in str(refusal.value)
