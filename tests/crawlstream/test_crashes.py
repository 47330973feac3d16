"""Nothing lost, nothing twice, and no pause cut short, whatever is killed."""

import random
import time
from collections import Counter
from contextlib import suppress

import psutil
from warcio.archiveiterator import ArchiveIterator

from frontier.lease import MAX_BATCH
from tests.product import rows, run, wait_until
from tests.web import Reply, tree

HOSTS = [f"127.0.1.{number}" for number in range(1, 5)]
SLOW_HOST = HOSTS[0]
PAGES = 150


def crash_site(serve):
    pages = tree(PAGES)

    def respond(request):
        if request.path == "/robots.txt" and request.host == SLOW_HOST:
            return Reply("User-agent: *\nCrawl-delay: 0.06")
        return pages(request)

    return serve(respond=respond, addresses=HOSTS)


def assert_whole_and_polite(web, out, kills):
    expected = sorted(web.url(f"/p/{number}", host) for host in HOSTS for number in range(PAGES))
    assert sorted(row["url"] for row in rows(out)) == expected
    assert sorted(row["url"] for row in rows(out, "fetches")) == expected
    assert web.shortest_pause() >= 0.03
    assert web.shortest_pause(SLOW_HOST) >= 0.06
    requests = Counter(request.host for request in web.log if request.path.startswith("/p/"))
    assert max(requests.values()) <= PAGES + kills * MAX_BATCH


def command(web, out):
    return ("crawl", *(web.url("/p/0", host) for host in HOSTS), "--out", out, "--delay", 0.03, "--warc")


OFTEN = {"CRAWLSTREAM_COMMIT_SECONDS": "0.1"}


def test_killing_the_whole_group(serve, start, out):
    web, chance, kills = crash_site(serve), random.Random(1), 8
    for _ in range(kills):
        before, crawl = len(web.log), start(*command(web, out), env=OFTEN)
        # Some kills land in start-up, and the rest once work is under way.
        if chance.random() < 0.75:
            wait_until(lambda: len(web.log) > before or not crawl.alive)  # noqa: B023
        time.sleep(chance.uniform(0, 1.2))
        crawl.kill()
        if list(out.glob("fetches/*")):
            ids = [row["id"] for row in rows(out)]
            assert len(ids) == len(set(ids))
    result = run(*command(web, out))
    assert result.returncode == 0, result.stderr
    assert f"Pages       {len(HOSTS) * PAGES}" in result.stdout
    assert_whole_and_polite(web, out, kills)
    archived = []
    for path in (out / "warc").iterdir():
        with path.open("rb") as file:
            archived += [record.rec_type for record in ArchiveIterator(file, check_digests="raise")]
    assert archived.count("response") == len(HOSTS) * PAGES
    assert run("import", out / "warc", "--out", out.with_name("imported")).returncode == 0
    before, after = (
        sorted(repr(row | {"id": None}) for row in rows(folder)) for folder in (out, out.with_name("imported"))
    )
    assert before == after


def test_killing_single_workers(serve, start, out):
    web, chance, kills = crash_site(serve), random.Random(2), 12
    crawl = start(*command(web, out), env=OFTEN)
    for _ in range(kills):
        time.sleep(chance.uniform(0.2, 1.0))
        with suppress(psutil.Error, IndexError):
            chance.choice(crawl.workers()).kill()
    status, output = crawl.finish()
    assert status == 0, output
    assert "was replaced" in output
    assert_whole_and_polite(web, out, kills)


def test_workers_do_not_outlive_their_parent(serve, start, out):
    web = crash_site(serve)
    crawl = start(*command(web, out))
    wait_until(lambda: len(crawl.workers()) >= 3 and web.log)
    workers = crawl.workers()
    crawl.process.kill()

    def is_gone(worker):
        with suppress(psutil.Error):
            return worker.status() == psutil.STATUS_ZOMBIE
        return True

    assert wait_until(lambda: all(map(is_gone, workers)))
