"""The Python API, and steps of the user's own."""

import asyncio
import gzip
import inspect
import io
import json
import os
import subprocess
import sys
import time
from itertools import islice

import numpy as np
import pytest
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import crawlstream
from crawlstream.api import Options
from crawlstream.settings import load
from tests.product import outcomes, rows, run, stored_paths
from tests.web import Reply, html, prose, tree


def test_analyse_gives_a_classified_page():
    text = "球队后卫全场得到三十二分，并在终场前命中关键三分球，帮助主队晋级篮球联赛总决赛。"
    source = f'<meta charset="gbk"><title>比赛</title><p>{text}</p>'
    page = crawlstream.analyse(source.encode("gbk"), "https://example.com/a#top")
    assert (page.url, page.language, page.topic, page.text) == ("https://example.com/a", "zh", "sports", text)
    assert crawlstream.analyse(source).tokens == page.tokens
    assert crawlstream.analyse("<p></p>") is None


def test_every_public_function_has_a_signature():
    for name in crawlstream.__all__:
        if inspect.isfunction(function := getattr(crawlstream, name)):
            assert inspect.signature(function).parameters


def test_every_option_is_a_setting():
    # Names are checked in order, so an unknown option would be the one named.
    with pytest.raises(crawlstream.CrawlstreamError, match="Unknown setting 'zzz'"):
        load(dict.fromkeys([*Options.__annotations__, "zzz"], "x"))


def test_one_bad_page_costs_only_itself(serve, out):
    troubles = ["drop", "duplicate", "nameless", "raise", "crash", "hang", "bloat", "mistype"]
    web = serve({"/": html(0, [*troubles, "good"]), **{f"/{name}": html(name) for name in [*troubles, "good"]}})

    def step(page):
        match page.url.rpartition("/")[2]:
            case "drop":
                raise crawlstream.Drop("not-wanted")
            case "duplicate":
                raise crawlstream.Drop("duplicate")
            case "nameless":
                raise crawlstream.Drop("")
            case "raise":
                raise KeyError("oops")
            case "crash":
                os._exit(1)
            case "hang":
                time.sleep(600)
            case "bloat":
                page.text = "x" * 700 * 2**20
                time.sleep(600)
            case "mistype":
                page.title = 5
        page.extra["words"] = len(page.tokens)

    status = crawlstream.crawl(web.url(), out, delay=0, steps=[step], page_seconds=4, page_memory_mb=500)
    assert outcomes(out) == {
        "/": "ok",
        "/good": "ok",
        "/drop": "not-wanted",
        "/duplicate": "dropped-duplicate",
        "/nameless": "dropped",
        "/raise": "step-error",
        "/crash": "crashed",
        "/hang": "too-slow",
        "/bloat": "too-much-memory",
        "/mistype": "step-error",
    }
    assert [json.loads(row["extra"]) for row in rows(out)] == [{"words": len(row["tokens"])} for row in rows(out)]
    assert (status.pages, status.outcomes["step-error"]) == (2, 2)


def test_iteration_can_be_left_and_taken_up_again(serve, out):
    web = serve(respond=tree(30))
    pages = crawlstream.iter_pages(web.url("/p/0"), out, delay=0.02)
    first = [page.url for page in islice(pages, 5)]
    pages.close()
    rest = [page.url for page in crawlstream.iter_pages(web.url("/p/0"), out, delay=0)]
    assert sorted(first + rest) == sorted(row["url"] for row in rows(out))
    assert len(first + rest) == crawlstream.read_status(out).pages == 30


@pytest.mark.parametrize(
    "script",
    [
        "pages = crawlstream.iter_pages(*sys.argv[1:], delay=0.05)\nprint(next(pages).url)",
        "pages = crawlstream.aiter_pages(*sys.argv[1:], delay=0.05)\n"
        "async def main(): print((await anext(pages)).url)\nasyncio.run(main())",
    ],
    ids=["plain", "async"],
)
def test_a_program_that_ends_with_its_iterator_open_stops_the_crawl(serve, out, script):
    url = serve(respond=tree(10**6)).url("/p/0")
    command = [sys.executable, "-c", f"import asyncio, sys, crawlstream\n{script}", url, out]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, "")
    # With several processors, any page may come first.
    (first,) = result.stdout.split()
    assert next(crawlstream.iter_pages(url, out, delay=0.05)).url != first


async def test_an_async_crawl_can_be_cancelled_and_resumed(serve, out):
    web = serve(respond=tree(20))
    crawling = asyncio.create_task(crawlstream.crawl_async(web.url("/p/0"), out, delay=5))
    while not web.log:  # noqa: ASYNC110
        await asyncio.sleep(0.02)
    crawling.cancel()
    with pytest.raises(asyncio.CancelledError):
        await crawling
    assert len([page async for page in crawlstream.aiter_pages(web.url("/p/0"), out, delay=0)]) == 20
    assert (await crawlstream.crawl_async(web.url("/p/0"), out, delay=0)).pages == 20


def test_no_page_is_an_error(serve, out):
    with pytest.raises(crawlstream.CrawlstreamError, match="404"):
        list(crawlstream.iter_pages(serve().url(), out, delay=0))


def test_a_script_needs_no_main_guard_and_may_be_called_crawler(serve, out, tmp_path):
    web = serve({"/": html(0)})
    script = (
        f"import crawlstream\nprint(crawlstream.crawl({web.url()!r}, {str(out)!r}, delay=0, steps=[lambda p: p]).pages)"
    )
    (tmp_path / "crawler.py").write_text(script)
    assert subprocess.run([sys.executable, "crawler.py"], cwd=tmp_path, capture_output=True).stdout == b"1\n"


def test_credentials_in_a_seed_reach_its_host_and_nothing_else(serve, out):
    web = serve(addresses=["127.0.0.1", "127.0.0.2"])
    web.pages["/"] = lambda request: html(request.host, [web.url("/", "127.0.0.2")])
    seed = web.url().replace("//", "//ann:hunter2@")
    result = run("crawl", seed, "--out", out, "--delay", 0, "--scope", "any", "--allow-network", "127.0.0.2")
    sent = {(request.host, request.headers.get("authorization")) for request in web.log}
    assert sent == {("127.0.0.1", "Basic YW5uOmh1bnRlcjI="), ("127.0.0.2", None)}
    stored = b"".join(file.read_bytes() for file in (out / "_state").iterdir()) + repr(rows(out, "fetches")).encode()
    assert b"hunter2" not in stored + (result.stdout + result.stderr).encode()
    assert b"YW5uOmh1bnRlcjI" not in stored


def test_import_takes_warc_files_and_folders_and_adds_nothing_twice(out, tmp_path):
    saved = tmp_path / "saved"
    (saved / "deep").mkdir(parents=True)
    (saved / "deep" / "a page.HTM").write_text(html("file"))
    (saved / "style.css").write_text("p {}")
    with (saved / "crawl.warc.gz").open("wb") as file:
        writer = WARCWriter(file)
        for path, status, body in (("/a", "200 OK", html("a")), ("/copy", "200 OK", html("a")), ("/no", "404 No", "")):
            headers = StatusAndHeaders(
                status, [("Content-Type", "text/html"), ("Content-Encoding", "gzip")], "HTTP/1.1"
            )
            payload = io.BytesIO(gzip.compress(body.encode()))
            writer.write_record(
                writer.create_warc_record(f"http://site.test{path}", "response", payload, http_headers=headers)
            )
    assert run("import", saved, "--out", out).returncode == 0
    assert crawlstream.import_files(saved, out).outcomes == {"ok": 2, "duplicate": 1, "http-404": 1}
    assert {row["text"] for row in rows(out)} == {prose("a"), prose("file")}
    assert "does not exist" in run("import", tmp_path / "nothing", "--out", out).stderr


def test_a_wrapper_writes_records_for_duplicates_too(serve, out, tmp_path):
    def product(price):
        return html(0).replace("<nav>", f'<nav><b class="price">{price}</b>')

    web = serve({"/": html(1, ["/item/1", "/item/2"]), "/item/1": product("-$5"), "/item/2": Reply(product("$7"))})
    (tmp_path / "rules.toml").write_text(
        '[item]\nurl = "/item/"\n[item.fields]\nprice = {css = ".price", type = "price"}'
    )
    status = crawlstream.crawl(web.url(), out, delay=0, wrapper=tmp_path / "rules.toml")
    assert (status.records, status.duplicates, len(stored_paths(out))) == (2, 1, 3)
    by_id = {row["id"]: row["url"] for row in rows(out, "fetches")}
    found = {by_id[row["id"]]: json.loads(row["fields"]) for row in rows(out, "records")}
    assert found == {web.url("/item/1"): {"price": -5}, web.url("/item/2"): {"price": 7}}


def test_a_small_table_at_the_end_of_an_article_is_kept_whole():
    words = "Prices at the market rose again this week, and growers blame the dry summer for the small harvest. " * 2
    table = "<table><tr><th>Name</th><th>Price</th></tr><tr><td>Apple</td><td>3</td></tr></table>"
    page = crawlstream.analyse(f"<article><h1>Prices</h1><p>{words}</p><p>{words}</p>{table}</article>")
    assert page.markdown.endswith("| Name | Price |\n| --- | --- |\n| Apple | 3 |")


def test_a_page_with_records_and_no_text_keeps_its_records(serve, out, tmp_path):
    web = serve({"/": html(0, ["/a", "/b", "/empty"]), "/empty": "<p></p>"})
    web.pages |= {f"/{name}": f"<div><img src='/{name}.jpg'></div>" for name in "ab"}
    (tmp_path / "rules.toml").write_text('[photo.fields]\nsource = {css = "img", type = "url"}')
    crawlstream.crawl(web.url(), out, delay=0, wrapper=tmp_path / "rules.toml")
    assert outcomes(out) == {"/": "ok", "/a": "ok", "/b": "ok", "/empty": "no-text"}
    crawlstream.crawl(web.url(), out, delay=0, refresh=True)
    found = sorted(json.loads(row["fields"])["source"] for row in rows(out, "records"))
    assert found == [web.url("/a.jpg"), web.url("/b.jpg")]


def test_url_patterns_may_be_written_as_the_address_bar_shows_them(serve, out):
    web = serve(respond=lambda request: html(request.path, ["/图书/1", "/图书/旧", "/other"]))
    crawlstream.crawl(web.url(), out, delay=0, include=["/图书/"], exclude=["旧$"])
    assert sorted(outcomes(out)) == ["/", "/%E5%9B%BE%E4%B9%A6/1"]


def test_the_archive_of_a_refreshed_crawl_imports_to_the_same_versions(serve, out, tmp_path):
    names = ["edited", "gone", "undone", "same"]
    web = serve({"/": html(0, names), **{f"/{name}": html(name) for name in names}})
    edits = {"/edited": html(0, text=prose("edited") + " Corrected."), "/gone": Reply(status=404), "/undone": html(9)}
    for changes in ({}, edits, {"/undone": html("undone")}):
        web.pages |= changes
        crawlstream.crawl(web.url(), out, delay=0, warc=True, refresh=bool(changes), processes=1)
    crawlstream.import_files(out / "warc", copy := tmp_path / "copy", processes=1)

    def versions(pages):
        return sorted((page["url"], page["version"], page["text"]) for page in pages)

    assert versions(rows(copy)) == versions(rows(out))
    assert versions(crawlstream.latest_pages(copy).to_pylist()) == versions(crawlstream.latest_pages(out).to_pylist())


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "page.html").write_text(html(0))
    return tmp_path / "page.html"


def test_a_step_may_store_numpy_values(saved, out):
    def step(page):
        page.topic, page.topic_score = np.array(["own"])[0], np.float32(0.5)
        page.extra |= {"mean": np.mean([1, 2]), "vector": np.arange(2), "long": np.int64(3) > 2}

    crawlstream.import_files(saved, out, steps=[step])
    (row,) = rows(out)
    assert (row["topic"], row["topic_score"]) == ("own", 0.5)
    assert json.loads(row["extra"]) == {"mean": 1.5, "vector": [0, 1], "long": True}


def test_a_step_file_may_import_its_neighbours_and_keep_what_it_opens(saved, out, tmp_path):
    (tmp_path / "neighbour.py").write_text("WORD = 'next door'")
    (tmp_path / "steps.py").write_text(
        "import functools, sqlite3, neighbour\n"
        "database = sqlite3.connect(':memory:')\n"
        "@functools.cache\n"
        "def word(): return database.execute('SELECT ?', [neighbour.WORD]).fetchone()[0]\n"
        "def step(page): page.title = word()"
    )
    result = run("import", saved, "--out", out, "--step", f"{tmp_path}/steps.py:step")
    assert result.returncode == 0, result.stderr
    assert [row["title"] for row in rows(out)] == ["next door"]


def test_a_script_may_cache_what_its_step_loads(saved, out):
    script = (
        "import functools, sys, crawlstream\n"
        "@functools.lru_cache(maxsize=1)\n"
        "def model(): return 'loaded once'\n"
        "def step(page): page.title = model()\n"
        "crawlstream.import_files(*sys.argv[1:], steps=[step])"
    )
    subprocess.run([sys.executable, "-c", script, saved, out], check=True)
    assert [row["title"] for row in rows(out)] == ["loaded once"]


def test_a_scripts_step_may_have_any_annotations(saved, out):
    script = """
import dataclasses, functools, sys, typing, msgspec, crawlstream
if typing.TYPE_CHECKING:
    from crawlstream import Page

type Tree = list[Tree] | int
type Numbers = list[list[int] | int]
type Pages = list[Page]

@dataclasses.dataclass
class Inner:
    tree: Numbers

@dataclasses.dataclass
class Outer:
    inner: Inner

@functools.cache
def load(like: Page | None = None, among: Pages | None = None) -> Outer:
    return msgspec.convert({"inner": {"tree": [["1"], "2"]}}, Outer, strict=False)

@dataclasses.dataclass
class Step:
    last: Page | None = None

    def __call__(self, page: Page) -> None:
        assert Tree.__value__ == list[Tree] | int
        page.title = str(load().inner.tree)

def plain(page: Page) -> None:
    page.title += "!"

def aliased(page: Pages) -> None:
    page.title += "?"

crawlstream.import_files(*sys.argv[1:], steps=[Step(), plain, aliased])
"""
    subprocess.run([sys.executable, "-c", script, saved, out], check=True)
    assert [row["title"] for row in rows(out)] == ["[[1], 2]!?"]


def test_calls_leave_no_database_open(saved, out):
    script = (
        "import gc, sys, psutil, crawlstream\n"
        "gc.disable()\n"
        "crawlstream.import_files(*sys.argv[1:])\n"
        "crawlstream.read_status(sys.argv[2])\n"
        "print([file.path for file in psutil.Process().open_files() if 'sqlite' in file.path])"
    )
    env = os.environ | {"PYTHONWARNINGS": "default::ResourceWarning"}
    result = subprocess.run([sys.executable, "-c", script, saved, out], capture_output=True, text=True, env=env)
    assert (result.stdout, result.stderr) == ("[]\n", "")


def test_a_step_that_a_call_would_not_run_is_refused(saved, out):
    async def waits(page):
        page.title = "never"

    def yields(page):
        yield page

    async def does_both(page):
        yield page

    for step in (waits, yields, does_both):
        with pytest.raises(crawlstream.CrawlstreamError, match=f"{step.__name__} .* plain def"):
            crawlstream.import_files(saved, out, steps=[step])
        with pytest.raises(crawlstream.CrawlstreamError, match="plain def"):
            crawlstream.analyse(html(0), steps=[step])


def test_a_step_cannot_renumber_a_pages_version(saved, out):
    crawlstream.import_files(saved, out, steps=[lambda page: setattr(page, "version", 20240101120000)])
    assert [row["version"] for row in rows(out)] == [1]
