"""A Vue app, crawled with Chromium."""

import json
import signal
from collections import Counter

import psutil
import pytest

from crawler import browser
from crawler.shells import is_shell
from tests.crawler.harness import crawl
from tests.crawler.programs import vue
from tests.product import assert_refused, rows, run, stored_paths
from tests.web import Reply, html, prose, redirect

SHELL = "<!doctype html><title>App</title><div id=app></div><script src=/vue.js></script><script src=/app.js></script>"
APP = """
new Vue({
  el: '#app',
  data: {text: '', links: [], query: '', clicks: 0, scrolled: false},
  template: `<main v-if="text" style="min-height: 3000px"><p>{{ text }}</p>
    <a v-for="link in links" :href="link">more</a><input v-model="query"><button @click="clicks++">go</button>
    <p>typed {{ query }}, clicked {{ clicks }}, scrolled {{ scrolled }}</p></main>`,
  async created() {
    addEventListener('scroll', () => this.scrolled = true)
    Object.assign(this, await (await fetch('/api' + location.pathname)).json())
  },
})
"""


def script(source):
    return Reply(source, headers={"Content-Type": "text/javascript"})


def data(seed, *links):
    return Reply(json.dumps({"text": prose(seed), "links": links}), headers={"Content-Type": "application/json"})


@pytest.fixture
def app(serve):
    pages = {"/": SHELL, "/one": SHELL, "/api/": data(0, "/one", "/plain"), "/api/one": data(1)}
    pages["/plain"] = html(2) + "<script>document.body.append('added' + ' by script')</script>"
    return serve(pages | {"/vue.js": script(vue()), "/app.js": script(APP)}, addresses=["127.0.0.1", "127.0.0.2"])


@pytest.fixture
def render(chromium_path):
    return lambda *seeds, **options: crawl(*seeds, **{"render": "auto", "browser": chromium_path} | options)


def test_shells_are_counted_and_a_second_run_renders_them(app, out, chromium_path):
    command = ("crawl", app.url(), app.url("/plain"), "--out", out, "--delay", 0)
    first = run(*command)
    said = " ".join((first.stdout + first.stderr).split())
    assert "1 page(s) looked like empty JavaScript shells" in said
    assert "--render auto" in said
    assert stored_paths(out) == ["/plain"]

    second = run(*command, "--render", "auto", "--browser", chromium_path)
    assert "JavaScript shells" not in second.stdout + second.stderr
    texts = {row["url"]: row["text"] for row in rows(out)}
    assert prose(0) in texts[app.url()]
    assert prose(1) in texts[app.url("/one")]
    assert max(Counter(row["id"] for row in rows(out, "fetches")).values()) == 1


@pytest.mark.parametrize("mode", ["auto", "always"])
def test_auto_renders_only_shells(app, render, mode):
    result = render(app.url(), render=mode, delay=0.2)
    assert result.pages == ["/", "/one", "/plain"]
    assert prose(1) in result.text("/one")
    assert ("added by script" in result.text("/plain")) == (mode == "always")
    assert app.hits()["/"] == app.hits()["/vue.js"] == 1
    pauses = [pause for pause, request in zip(app.pauses(), app.log[1:], strict=True) if request.path in result.pages]
    assert min(pauses) >= 0.199


def test_steps_wait_type_click_and_scroll(app, render):
    steps = [{"wait": "main"}, {"type": "input", "text": "你好"}, {"click": "button", "times": 2}, {"scroll": 1}]
    result = render(app.url("/one"), render="never", hosts={"127.0.0.1": {"steps": [{"click": "#absent"}, *steps]}})
    assert "typed 你好, clicked 2, scrolled true" in result.text("/one")


def test_the_browser_obeys_the_guard_and_robots(app, render, serve):
    inner = serve(addresses=["127.0.0.2"])
    app.pages |= {"/robots.txt": "User-agent: *\nDisallow: /private", "/hop": redirect(inner.url())}
    app.pages["/detour"] = redirect("/private/behind")
    targets = ["/private/data", "/detour", "/hop", inner.url(), inner.url("/", "inner.test")]
    app.pages["/one"] += f"""
        <img src="{inner.url()}"><iframe src="{inner.url()}"></iframe><script src="/private/code.js"></script>
        <link rel=preconnect href="{inner.url()}">
        <script>
          {json.dumps(targets)}.forEach(url => fetch(url))
          new WebSocket('ws://127.0.0.2:{inner.port}/')
          new Worker(URL.createObjectURL(new Blob(['fetch("{inner.url()}")'])))
        </script>"""
    assert prose(1) in render(app.url("/one"), names={"inner.test": "127.0.0.2"}).text("/one")
    assert inner.connections == 0
    assert {"/hop", "/detour"} <= app.hits().keys()
    assert not any(path.startswith("/private") for path in app.hits())


def test_a_script_that_moves_on_is_a_redirect(app, render):
    app.pages["/old"] = "<script>location = '/plain'</script>"
    assert render(app.url("/old")).outcomes == {"/old": "redirect", "/plain": "ok"}


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["crashed", "hung"])
def test_a_broken_browser_costs_one_page(app, render, monkeypatch, blow):
    monkeypatch.setattr(browser, "_CLOSE_SECONDS", 1.0)
    older, struck = set(psutil.Process().children(recursive=True)), []

    def strike(_):
        drivers = set(psutil.Process().children()) - older
        struck.extend(found := [child for driver in drivers for child in driver.children()])
        for process in found:
            process.send_signal(blow)
        return data(3)

    # The second try is answered at once, so that a hang is waited out only once.
    app.pages |= {"/bad": lambda _: Reply(status=404) if struck else SHELL, "/api/bad": strike}
    result = render(app.url("/bad"), app.url("/one"), timeout=8)
    assert struck
    assert result.outcomes == {"/bad": "http-404", "/one": "ok"}
    assert prose(1) in result.text("/one")
    assert not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in struck)


def test_a_page_that_never_yields_is_named(app, render):
    app.pages["/spin"] = "<div id=app></div><script>for (;;);</script>"
    result = render(app.url("/spin"), app.url("/plain"), timeout=2)
    assert result.outcomes == {"/spin": "render-failed", "/plain": "ok"}


def test_a_missing_browser_is_reported_before_any_request(serve, out, chromium_path):
    web = serve()
    refusal = run("crawl", web.url(), "--out", out, "--render", "auto", "--browser", "/no/such/chromium")
    assert_refused(refusal, "needs Chromium", "--browser")
    assert web.connections == 0


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (SHELL, True),
        (f"<noscript><p>{prose(0)}</p></noscript><div id='root'></div><script src=a></script>", True),
        ("<h1>Shop</h1><app-root>Loading…</app-root><footer>2020</footer><script src=a></script>", True),
        ('<div class="a" id="app"><div>正在加载</div></div><script src=a></script>', True),
        ("<div id=app><h1>{{ title }}</h1></div><script src=a></script>", True),
        (f"<div id=app></div><script>let template = '<p>{prose(0)}</p>'</script>", True),
        ("<div id=app></div>", False),
        ("<p>Closed on Sunday.</p><script src=a></script>", False),
        ("<div id=app><div></div><p>Closed on Sunday.</p></div><script src=a></script>", False),
        ("<div id=application></div>Closed on Sunday.<script src=a></script>", False),
        (f"<div id=app></div>{prose(0)}<script src=a></script>", False),
        (html(0) + "<div id=app></div><script src=a></script>", False),
    ],
    ids=range(12),
)
def test_shells_are_told_from_short_pages(page, expected):
    assert is_shell(page, 0) is expected


def test_a_secret_that_a_step_types_is_not_stored(serve, render, monkeypatch):
    monkeypatch.setenv("SECRET", "hush-hush-77")
    form = """<p>Please give the word that opens this page.</p><input type=password
        oninput="this.setAttribute('value', this.value); document.body.append('Welcome')">"""
    steps = [{"type": "input", "text": "${SECRET}"}]
    stored = render(serve({"/": form}).url(), hosts={"127.0.0.1": {"steps": steps}}).text("/")
    assert "Welcome</body>" in stored
    assert "hush" not in stored


@pytest.mark.parametrize(("meta", "parameters"), [("<meta charset=gbk>", ""), ("", "; charset=gbk"), ("", "")])
def test_scripts_and_queries_have_the_encoding_of_their_page(serve, render, meta, parameters):
    news = "今天北京天气晴朗市民纷纷出游" * 4
    shell = f"{meta}<title>{news}</title><div id=app></div><script src=/app.js></script>"
    source = f"app.innerHTML = '{news}<a href=/link?q=北京>more</a>';"
    source += "api = new XMLHttpRequest(); api.open('GET', '/api?q=天气'); api.send()"
    page = Reply(shell.encode("gbk"), headers={"Content-Type": f"text/html{parameters}"})
    web = serve({"/": page, "/app.js": script(source.encode("gbk"))})
    assert f'"app">{news}' in render(web.url()).text("/")
    assert {"/link?q=%B1%B1%BE%A9", "/api?q=%CC%EC%C6%F8"} <= {request.path for request in web.log}
