"""The dashboard, in a real browser during real crawls, and who may read it."""

import secrets
import socket
import subprocess
import sys

import pytest

from crawlstream.local import Local
from deploy.servers import Kafka, Redis
from frontier import description
from frontier.description import Crawl
from frontier.policy import Policy
from tests.product import assert_refused, rows, run, wait_until
from tests.watching import get, get_json, listening
from tests.web import Reply, html, prose, tree

MARKUP = "<script>window.executed = 1</script><img src=x onerror='window.executed = 1'>"
CHINESE = "把白菜和猪肉切碎，加入酱油和香油搅拌均匀，包成饺子放入锅中煮熟，这道家常美食非常好吃。"
TOKEN = "0123456789abcdef"


@pytest.fixture
def tab(chromium):
    page = chromium.new_page(viewport={"width": 1400, "height": 1400})
    page.set_default_timeout(60_000)
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    assert not errors


def shows(tab, selector, text):
    tab.locator(selector, has_text=text).first.wait_for()


def figure(tab, name):
    return int(tab.inner_text(f"#{name}").replace(",", "") or 0)


def host_names(tab):
    return tab.locator("#hosts td.dot").all_inner_texts()


@pytest.fixture
def empty(out):
    """A crawl that has been created, and has no URL."""
    local = Local(str(out))
    with local.locked():
        crawl = Crawl(name="empty", log_id="00000000", policy=Policy(), shared={"partitions": 1})
        description.update(local.store(), lambda _: crawl)
    return out


def test_follows_a_crawl_to_its_parquet_counts(serve, start, out, tab):
    escaped = MARKUP.replace("<", "&lt;")
    special = {
        "/markup": html(1, text=f"{prose(1)} {escaped}").replace("Page</title>", f"{escaped}</title>"),
        "/zh": html(2, text=CHINESE).replace("Page</title>", "家常饺子</title>"),
    }
    ordinary, ending = tree(10**6, fanout=1), []

    def respond(request):
        """One host is short. The other goes on until the test has seen enough."""
        if request.host == "127.0.0.2":
            return html(3) if request.path == "/p/0" else None
        if ending and request.path.startswith("/p/"):
            return html(4, [*special, "/copy", "/missing"])
        return (special | {"/copy": special["/zh"]}).get(request.path) or ordinary(request)

    web = serve(respond=respond, addresses=("127.0.0.1", "127.0.0.2"))
    seeds = web.url("/p/0"), web.url("/p/0", "127.0.0.2")
    crawl, url = listening(start, "crawl", *seeds, "--out", out, "--delay", 0.1, "--processes", 1, "--dashboard")
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    tab.goto(url)
    shows(tab, "#sentence", "Politeness is the limit: 1 host")
    first = wait_until(lambda: figure(tab, "pages"))
    wait_until(lambda: figure(tab, "pages") > first)
    shows(tab, "#workers", "fetcher")
    shows(tab, "#steps", "extract")
    shows(tab, "#hosts", "paced by the delay")
    ending.append(True)
    status, output = crawl.finish()
    assert status == 0 and url in output, output

    dashboard, later_url = listening(start, "dashboard", out)
    assert all(address.startswith(url) for address in requested)
    tab.goto(later_url)
    shows(tab, "#state", "done")
    counts = [len(rows(out, dataset)) for dataset in ("pages", "duplicates", "fetches")]
    assert [figure(tab, name) for name in ("pages", "duplicates", "finished", "errors", "queued")] == [*counts, 1, 0]
    assert counts[1] == 1
    assert tab.locator("#languages [title*=Chinese]").count() == 1

    series = get_json(f"{later_url}/api/overview")["series"]
    assert all(any(series[name]) for name in ("fetched", "processed", "pages", "bytes", "queued", "response"))
    assert tab.locator(".chart canvas:visible").count() == 7

    for title, text in ((MARKUP, MARKUP), ("家常饺子", CHINESE)):
        tab.locator("#latest button", has_text=title).click()
        shows(tab, "#reader[open] #reader-text", text)
        assert tab.inner_text("#reader-title") == title
        assert tab.locator("body script, main img, dialog img").count() == 0
        tab.keyboard.press("Escape")
    assert tab.evaluate("window.executed") is None

    for order in (["127.0.0.1", "127.0.0.2"], ["127.0.0.2", "127.0.0.1"]):
        tab.get_by_role("button", name="Pages").click()
        wait_until(lambda: host_names(tab) == order)  # noqa: B023
    tab.fill("#search", "0.2")
    wait_until(lambda: host_names(tab) == ["127.0.0.2"])

    tab.set_viewport_size({"width": 360, "height": 700})
    wait_until(lambda: tab.evaluate("document.documentElement.scrollWidth") == 360)
    dashboard.process.terminate()
    assert dashboard.finish()[0] == 0
    shows(tab, "#sentence", "dashboard has closed")


def test_shows_a_dead_node_and_names_a_server_that_is_down(serve, start, start_server, tmp_path, out, tab):
    redis, kafka = start_server(Redis(tmp_path / "redis")), start_server(Kafka(tmp_path / "kafka"))
    cluster = ["--redis", redis.url, "--kafka", kafka.address, "--name", f"t{secrets.token_hex(4)}"]
    web = serve(respond=tree(10**6))
    assert run("seed", web.url("/p/0"), "--delay", 0.2, "--partitions", 1, *cluster).returncode == 0
    _, url = listening(start, "dashboard", *cluster)
    tab.goto(url)
    shows(tab, "#sentence", "No fetcher is running")
    fetcher, fetcher_url = listening(start, "fetch", *cluster)
    shows(tab, "#sentence", "No processor is running")
    shows(tab, "#workers [data-tone=active]", "fetcher")
    fetcher.kill()
    shows(tab, "#workers [data-tone=dead]", "dead")
    shows(tab, "#warnings", "1 worker died")
    assert get(f"{fetcher_url}/healthz")[0] is None

    redis.kill()
    shows(tab, "#sentence", "Cannot use Redis")
    assert get(f"{url}/healthz")[0] == 200
    assert 'limit="server"} 1' in (metrics := get(f"{url}/metrics")[1]) and "crawlstream_pages" not in metrics
    redis.start()
    shows(tab, "#sentence", "No fetcher is running")
    kafka.kill()
    shows(tab, "#sentence", f"Cannot use Kafka at {kafka.address}")


def test_answers_only_reads_that_name_loopback(start, empty):
    _, url = listening(start, "dashboard", empty)
    for path in ("/", "/api/overview", "/api/hosts", "/api/pages", "/metrics"):
        assert get(url + path, Host="localhost:9000")[0] == get(url + path, Host="[::1]")[0] == 200
        assert get(url + path, Host="localhost.example")[0] == 403
        assert get(url + path, "POST")[0] == 405
    assert get(f"{url}/healthz", Host="pod.example")[0] == 200
    assert get(f"{url}/api/hosts?sort=colour")[0] == get(f"{url}/api/overview?seconds=soon")[0] == 400
    assert get(f"{url}/api/pages/unknown")[0] == 404


def test_a_token_opens_an_empty_crawl(start, empty, tab):
    _, url = listening(start, "dashboard", empty, env={"CRAWLSTREAM_TOKEN": TOKEN})
    for path in ("/api/overview", "/api/hosts", "/api/pages", "/metrics"):
        assert get(url + path)[0] == get(url + path, Authorization=f"Bearer {TOKEN}0")[0] == 401
        assert get(url + path, Authorization=f"Bearer {TOKEN}", Host="crawl.example")[0] == 200
    tab.goto(url)
    for token, answer in (("wrong", "not this dashboard's token"), (TOKEN, "No page was stored")):
        tab.fill("#token", token)
        tab.keyboard.press("Enter")
        shows(tab, "#sentence", answer)
    shows(tab, "#hosts", "No hosts yet")
    shows(tab, "#latest", "No pages yet")
    assert figure(tab, "pages") == 0
    assert not any(word in tab.inner_text("body") for word in ("NaN", "undefined", "null"))


def test_refuses_what_it_cannot_serve(empty, tmp_path):
    assert_refused(run("dashboard", tmp_path / "nothing"), "holds no crawl")
    assert_refused(run("dashboard", empty, "--bind", "0.0.0.0"), "CRAWLSTREAM_TOKEN")
    assert_refused(run("dashboard", empty, env={"CRAWLSTREAM_TOKEN": "short"}), "16 or more")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        crawl = ("crawl", f"http://127.0.0.1:{port}/", "--out", tmp_path / "new", "--dashboard", "--port", port)
        assert_refused(run(*crawl), f"Port {port} is taken")
    assert not (tmp_path / "new").exists()


def test_a_plain_crawl_imports_no_server(serve, out):
    web = serve({"/": Reply(html(0))})
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "crawlstream",
        "crawl",
        web.url(),
        "--out",
        out,
        "--delay",
        "0",
    ]
    result = subprocess.run([*command, "--processes", "1"], capture_output=True, text=True, check=True)
    assert "crawlstream.history" in result.stderr
    assert "aiohttp.web" not in result.stderr and "prometheus_client" not in result.stderr
