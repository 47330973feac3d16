from crawlstream import read_status, summary
from tests.product import run
from tests.web import html


def test_progress_says_when_the_crawl_is_paused(serve, out):
    assert run("crawl", serve({"/": html(0)}).url(), "--out", out, "--delay", 0).returncode == 0
    assert summary.progress(read_status(out), 0).endswith("0.0 URLs/s")
    assert run("pause", out).returncode == 0
    assert "paused" in summary.progress(read_status(out), 0)
