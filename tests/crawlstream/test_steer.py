"""`pause`, `resume`, `set`, `block`, `retry` and `reset`, on local crawls."""

import json
import shutil
import time

import pytest
from typer.testing import CliRunner

from crawlstream import CrawlstreamError, read_status
from crawlstream.cli import app
from crawlstream.local import Local
from frontier.policy import HostPolicy
from tests.product import outcomes, rows, run, wait_until
from tests.web import Reply, Web, html, tree

ONE, TWO = "127.0.0.1", "127.0.0.2"


def command(*arguments, typed=None):
    """In this process, which spares each call a start of Python."""
    return CliRunner().invoke(app, list(map(str, arguments)), input=typed, catch_exceptions=False).output


def crawl(*arguments):
    result = run("crawl", *arguments, "--processes", 1)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def site():
    web = Web({"/": html(0, ["/a", "/flaky", "/missing"]), "/a": html(1, ["/deep"]), "/deep": html(2)})
    yield web
    web.close()


@pytest.fixture(scope="module")
def original(site, tmp_path_factory):
    out = tmp_path_factory.mktemp("steer") / "corpus"
    site.pages["/flaky"] = Reply(status=500)
    crawl(site.url(), "--out", out, "--delay", 0, "--max-depth", 1)
    site.pages |= {"/flaky": html(3), "/missing": html(4)}
    return out


@pytest.fixture
def finished(original, out):
    return shutil.copytree(original, out)


def test_steers_a_running_crawl(serve, start, out):
    web = serve(respond=tree(10**6), addresses=(ONE, TWO))
    running = start("crawl", web.url("/p/0"), web.url("/p/0", TWO), "--out", out, "--delay", 0.05, "--processes", 1)

    def requests(host):
        return sum(request.host == host for request in web.log)

    def goes_on(host, by=5):
        before = requests(host)
        wait_until(lambda: requests(host) >= before + by)

    def stands_still(host, meanwhile):
        before = requests(host)
        meanwhile()
        return requests(host) == before

    goes_on(ONE)
    with pytest.raises(CrawlstreamError, match="Stop it first"):
        command("reset", out, "--yes")

    assert "Paused the crawl" in command("pause", out)
    wait_until(lambda: not read_status(out).active_hosts)
    assert stands_still(ONE, lambda: time.sleep(0.5))
    now = json.loads(command("status", out, "--json"))
    assert (now["state"], now["paused"], now["done"]) == ("paused", True, False)
    assert command("status", out).count("The crawl is paused") == 1

    command("pause", out, "--host", TWO)
    assert f"Still paused: {TWO}" in command("resume", out)
    assert stands_still(TWO, lambda: goes_on(ONE))
    command("resume", out, "--host", TWO)
    goes_on(TWO)
    wait_until(lambda: "Politeness is the limit: 2 hosts" in command("status", out))

    assert command("set", out, "--host", ONE, "delay=0.4") == f"{ONE} delay = 0.4\n"
    wait_until(lambda: min(web.pauses(ONE)[-2:]) >= 0.4)

    command("block", out, "--host", TWO)
    wait_until(lambda: next(row for row in Local(str(out)).store().hosts() if row.name == TWO).queued == 0)
    assert read_status(out).left_out["host-blocked"]
    assert stands_still(TWO, lambda: goes_on(ONE, by=1))
    assert " 0 URL(s)" not in command("unblock", out, "--host", TWO)
    goes_on(TWO)

    command("set", out, "--max-pages", 1)
    status, output = running.finish()
    assert status == 0, output


def test_set_checks_a_focus_against_the_model_that_the_crawl_uses(site, finished, tmp_path):
    with pytest.raises(CrawlstreamError, match=r"no topic 'sport'.*sports, technology"):
        command("set", finished, "focus=sport")
    assert command("set", finished, "focus=sports") == 'focus = "sports"\n'

    examples = "".join(f"Goal {n} of the match,games\nBake the bread {n} times,baking\n" for n in range(4))
    (tmp_path / "rows.csv").write_text(f"text,label\n{examples}")
    command("train", tmp_path / "rows.csv", "--out", tmp_path / "mine.bin")
    crawl(site.url("/deep"), "--out", own := tmp_path / "own", "--delay", 0, "--model", tmp_path / "mine.bin")
    (tmp_path / "mine.bin").unlink()
    assert command("set", own, "focus=baking") == 'focus = "baking"\n'
    with pytest.raises(CrawlstreamError, match="one of: baking, games"):
        command("set", own, "focus=sports")
    assert command("set", own, "focus=default") == "focus = default\n"


def test_set_and_retry_bring_urls_back(site, finished):
    assert outcomes(finished) == {"/": "ok", "/a": "ok", "/flaky": "http-500", "/missing": "http-404"}
    assert "max_depth = 1" in command("set", finished)
    assert "1 URL(s) were queued. The crawl is not running" in command("set", finished, "max_depth=default")
    assert command("retry", finished).startswith("1 URL(s)")
    assert command("retry", finished).startswith("0 URL(s)")
    with pytest.raises(CrawlstreamError, match=r"'404'.*one of: .*http-404"):
        command("retry", finished, "--also", "404")
    assert command("retry", finished, "--also", "http-404").startswith("1 URL(s)")
    crawl(site.url(), "--out", finished, "--delay", 0, "--max-depth", 1)
    assert sorted(row["url"] for row in rows(finished)) == sorted(map(site.url, site.pages))
    assert command("retry", finished, "--also", "http-404").startswith("0 URL(s)")


def test_a_blocked_host_gets_no_url_back_until_it_is_unblocked(finished):
    command("block", finished, "--host", ONE)
    assert "1 URL(s)" not in command("set", finished, "max_depth=default")
    assert "1 URL(s)" in command("unblock", finished, "--host", ONE)


def test_a_rerun_changes_only_the_rules_that_its_command_changes(site, finished):
    def after(*arguments):
        crawl(*arguments, "--out", finished)
        return Local(str(finished)).join().policy

    same = (site.url(), "--max-depth", 1)
    command("set", finished, "--host", ONE, "--host", TWO, "delay=7")
    slow = HostPolicy(delay=7)
    changed = after(*same, "--delay", 0, "--allow-traps", ONE)
    assert changed.hosts == {ONE: HostPolicy(delay=7, allow_traps=True), TWO: slow}
    assert after("--host-concurrency", f"{TWO}=2").for_host(TWO) == HostPolicy(delay=7, concurrency=2)
    assert after(*same, "--host-concurrency", f"{TWO}=1").hosts == {ONE: slow, TWO: slow}
    command("set", finished, "delay=0")
    assert after(*same, "--delay", 1).delay == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["dely=2"], "not a rule of a running crawl. Those are: scope, delay"),
        (["delay=soon"], "Bad setting 'delay'"),
        (["delay"], "has no value"),
        (["exclude=("], "not a regular expression"),
        (["scope=prefix"], "come from the seeds"),
        (["--host", ONE, "scope=any"], "not a rule of one host"),
        (["--host", ONE, "concurrency=0"], "Bad setting"),
        (["--host", "a b", "delay=1"], "not a host"),
    ],
)
def test_set_refuses_and_changes_nothing(finished, words, message):
    before = command("set", finished)
    with pytest.raises(CrawlstreamError, match=message):
        command("set", finished, "max_pages=7", *words)
    assert command("set", finished) == before


def test_reset_asks_and_spares_other_files(finished):
    stored = next(path for path in (finished / "pages").iterdir() if path.name != "0-schema.parquet")
    names = ("notes.txt", "pages/mine.parquet", f"pages/{stored.name}.bak", "_state/mine.sqlite", "_staging/draft")
    for name in names:
        shutil.copy(stored, finished / name)
    for answer in ("n\n", ""):
        assert "2 page(s)" in command("reset", finished, typed=answer)
        assert read_status(finished).pages == 2
    assert "Erased" in command("reset", finished, typed="y\n")
    left = {str(path.relative_to(finished)) for path in finished.rglob("*")}
    assert left == {*names, "pages", "_state", "_staging"}
    with pytest.raises(CrawlstreamError, match="holds no crawl"):
        command("reset", finished, "--yes")
