"""`crawl`, `demo` and `status`, as a user runs them."""

import json
import os
import pty
import resource
import shutil
import signal
import subprocess
from datetime import UTC, datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from deploy.servers import free_port
from tests.product import COMMAND, assert_refused, outcomes, rows, run, stored_paths, wait_until
from tests.web import Reply, html, prose, redirect, tree

DATASETS = ("pages", "duplicates", "fetches")


def assert_every_tool_opens(out):
    for dataset in DATASETS:
        folder = f"{out}/{dataset}"
        count = pq.read_table(folder).num_rows
        assert pl.read_parquet(f"{folder}/").height == len(pd.read_parquet(folder)) == count
        assert duckdb.sql(f"SELECT count(*) FROM '{folder}/*.parquet'").fetchall() == [(count,)]


def test_the_demo_gives_a_classified_bilingual_corpus_and_a_rerun_adds_nothing(out):
    first = run("demo", "--out", out)
    assert first.returncode == 0, first.stderr
    pages = {row["url"].split("/", 3)[3]: row for row in rows(out)}
    assert [(pages[name]["language"], pages[name]["topic"]) for name in ("en/football", "zh/dumplings")] == [
        ("en", "sports"),
        ("zh", "food"),
    ]
    assert "白菜" in pages["zh/dumplings"]["tokens"]
    assert "Imprint" not in pages["en/bread"]["text"]
    copy, reprint = sorted(rows(out, "duplicates"), key=lambda row: row["url"])
    assert (copy["duplicate_of"], copy["similarity"], copy["text"]) == (pages["en/bread"]["id"], 1.0, None)
    assert reprint["duplicate_of"] == pages["en/football"]["id"]
    assert "very soon" in reprint["text"]
    assert "http-404 1, robots 1" in first.stdout
    assert_every_tool_opens(out)
    assert pq.read_schema(next((out / "pages").iterdir())).metadata[b"crawlstream.format"] == b"1"
    before = rows(out, "fetches")
    assert run("demo", "--out", out).returncode == 0
    assert rows(out, "fetches") == before


def test_each_finished_url_has_a_row_and_status_agrees(serve, out):
    web = serve({"/": html(0, ["/moved", "/missing", "/blank"]), "/moved": redirect("/new"), "/new": html(1)})
    web.pages["/blank"] = "<p> </p>"
    assert run("crawl", web.url(), "--out", out, "--delay", 0).returncode == 0
    assert outcomes(out) == {"/": "ok", "/moved": "redirect", "/new": "ok", "/missing": "http-404", "/blank": "no-text"}
    moved = next(row for row in rows(out, "fetches") if row["outcome"] == "redirect")
    assert (moved["status"], moved["redirect_to"], moved["referrer"]) == (302, web.url("/new"), web.url())
    assert abs((datetime.now(UTC) - moved["fetched_at"]).total_seconds()) < 200
    status = json.loads(run("status", out, "--json").stdout)
    assert (status["done"], status["pages"], sum(status["outcomes"].values())) == (True, 2, 5)
    shutil.rmtree(out / "_state")
    assert_refused(run("crawl", web.url(), "--out", out), "state is gone")


def test_raising_a_limit_goes_on_where_it_stopped(serve, out):
    web = serve(respond=tree(40))
    crawl = ("crawl", web.url("/p/0"), "--out", out, "--delay", 0)
    run(*crawl, "--max-depth", 1)
    assert stored_paths(out) == ["/p/0", "/p/1", "/p/2", "/p/3"]
    assert "Raise --max-pages" in run(*crawl, "--max-pages", 15).stdout
    assert len(stored_paths(out)) == sum(web.hits().values()) == 15
    assert "depth" not in run(*crawl).stdout
    assert stored_paths(out) == sorted(web.hits().elements()) == sorted(f"/p/{n}" for n in range(40))


def test_a_crawl_into_another_crawls_dataset_is_refused(serve, out):
    crawl = ("crawl", serve(respond=tree(1)).url("/p/0"), "--delay", 0, "--out")
    run(*crawl, out)
    for inside in (out / "pages", out / "fetches" / "more"):
        assert_refused(run(*crawl, inside), "inside the corpus")
    assert stored_paths(out) == ["/p/0"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_cleanly_and_the_same_command_resumes(serve, start, out, number):
    web = serve(respond=tree(60))
    command = ("crawl", web.url("/p/0"), "--out", out, "--delay", 0.05)
    first = start(*command, "--delay", 1)
    wait_until(lambda: len(web.log) > 2)
    assert_refused(run(*command), "in use")
    first.signal(number)
    first.signal(number)
    status, output = first.finish()
    assert status == 128 + number
    assert "Traceback" not in output
    assert f"Pages       {len(rows(out))}\n" in output
    assert run(*command).returncode == 0
    assert stored_paths(out) == sorted(web.hits().elements()) == sorted(f"/p/{n}" for n in range(60))
    assert web.shortest_pause() >= 0.05


def test_a_crawl_with_no_page_says_why_and_a_rerun_tries_again(serve, out):
    port = free_port()
    command = ("crawl", f"http://127.0.0.1:{port}/", "--out", out, "--delay", 0)
    assert_refused(run(*command), "connect", "server is up")
    assert_every_tool_opens(out)
    serve({"/": html(0)}, port=port)
    assert run(*command).returncode == 0
    assert stored_paths(out) == ["/"]


def test_a_crawl_that_robots_forbids_says_so(serve, out):
    web = serve({"/robots.txt": Reply("User-agent: *\nDisallow: /")})
    assert_refused(run("crawl", web.url(), "--out", out), "robots.txt forbids")


def test_only_typed_seeds_may_be_private(serve, out, tmp_path):
    web = serve({"/": html(0)})
    (tmp_path / "seeds.txt").write_text(web.url())
    command = ("crawl", "--seeds", tmp_path / "seeds.txt", "--out", out, "--delay", 0)
    assert_refused(run(*command), "--allow-network")
    assert web.connections == 0
    assert run(*command, "--allow-network", "127.0.0.0/8").returncode == 0


def test_bad_input_gets_one_message(tmp_path):
    url, out = "http://127.0.0.1:1/", tmp_path / "out"
    (tmp_path / "file").write_text("dealy = 2")
    assert_refused(run("crawl", "htp:/user:hunter2@x", "--out", out), "not a web address")
    assert_refused(run("crawl", url), "--out")
    assert_refused(run("crawl", "--out", out), "No URL")
    assert_refused(run("crawl", url, "--out", out, "--config", tmp_path / "file"), "'dealy'", "'delay'")
    assert_refused(run("crawl", url, "--out", out, "--scope", "site"), "prefix, host, domain, any")
    assert_refused(run("crawl", url, "--out", tmp_path / "file" / "below"), "file/below")
    assert_refused(run("status", tmp_path), "holds no crawl")
    assert not out.exists()
    assert_refused(run("crawl", url, "--out", out, "--model", tmp_path / "file"), "not a fastText model")
    assert_refused(run("crawl", url, "--out", out, "--duplicates", "simhash"), "minhash")


def test_a_full_disk_gets_one_message_and_loses_nothing(serve, out):
    web = serve(respond=lambda r: html(0, range(200)) if r.path == "/" else html(0, text=prose(r.path, 1500)))
    command = ("crawl", web.url(), "--out", out, "--delay", 0)
    cramped = run(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000)))
    assert_refused(cramped, "disk is full")
    assert run(*command).returncode == 0
    assert stored_paths(out) == sorted(["/", *(f"/{n}" for n in range(200))])


def test_a_step_may_use_pandas(serve, out, tmp_path):
    step = "import pandas\ndef step(page):\n    page.title = pandas.Series(['a', 'b']).str.cat()"
    (tmp_path / "steps.py").write_text(step)
    result = run("crawl", serve({"/": html(0)}).url(), "--out", out, "--step", f"{tmp_path}/steps.py:step")
    assert [row["title"] for row in rows(out)] == ["ab"], result.stderr


def test_a_terminal_gets_a_live_display_in_which_crawled_text_is_only_text(serve, out, tmp_path):
    web = serve({"/": html(0, ["/1"]), "/1": Reply(html(1, text="\x1b]0;owned\x07 [red]"), after=2)})
    step = "import crawlstream\ndef step(page):\n    if 'red' in page.text: raise crawlstream.Drop('\\x1b]0;x[/red]')"
    (tmp_path / "steps.py").write_text(step)
    ours, theirs = pty.openpty()
    command = [*COMMAND, "crawl", web.url(), "--out", out, "--delay", "0", "--step", f"{tmp_path}/steps.py:step"]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
    assert process.returncode == 0
    assert b"\x1b[2K" in shown
    assert b"\\x1b]0;x[/red] 1" in shown
    assert b"\x1b]" not in shown


def test_output_goes_to_s3(serve, s3_out):
    web = serve(respond=tree(10))
    result = run("crawl", web.url("/p/0"), "--out", s3_out, "--delay", 0)
    assert result.returncode == 0, result.stderr
    assert len(rows(s3_out)) == json.loads(run("status", s3_out, "--json").stdout)["pages"] == 10
    assert_refused(run("crawl", web.url(), "--out", s3_out, env={"AWS_SECRET_ACCESS_KEY": "wrong"}), "AWS_")


def test_a_narrower_scope_holds_for_the_urls_that_are_already_queued(serve, out):
    web = serve({path: html(path) for path in ("/docs/a", "/blog", "/far")}, addresses=["127.0.0.1", "127.0.0.2"])
    web.pages["/docs/"] = html(0, ["/docs/a", "/blog", web.url("/far", "127.0.0.2")])
    crawl = ("crawl", web.url("/docs/"), "--out", out, "--delay", 0, "--allow-network", "127.0.0.2/32")
    run(*crawl, "--scope", "any", "--max-pages", 1)
    assert_refused(run("crawl", "--out", out, "--scope", "prefix"), "come from the seeds")
    assert "scope 2" in run(*crawl, "--scope", "prefix").stdout
    assert sorted(web.hits()) == ["/docs/", "/docs/a"]
    assert "scope 1" in run(*crawl).stdout
    assert stored_paths(out) == sorted(web.hits().elements()) == ["/blog", "/docs/", "/docs/a"]
