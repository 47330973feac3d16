from crawlstream import read_status, summary
from tests.product import assert_refused, run
from tests.web import Reply, html


def test_progress_says_when_the_crawl_is_paused(serve, out):
    assert run("crawl", serve({"/": html(0)}).url(), "--out", out, "--delay", 0).returncode == 0
    assert summary.progress(read_status(out), 0).endswith("0.0 URLs/s")
    assert run("pause", out).returncode == 0
    assert "paused" in summary.progress(read_status(out), 0)


def test_a_crawl_with_no_page_names_the_present_cause_and_a_mend_that_works(serve, out):
    web = serve({"/robots.txt": Reply(status=503, headers={"Retry-After": 7200})})
    crawl = ("--out", out, "--delay", 0)
    busy = run("crawl", web.url(), *crawl)
    assert_refused(busy, "(robots-unavailable)")
    assert "--refresh" not in busy.stderr
    web.pages = {"/": html(0) + " " * 2**17}
    small = {"CRAWLSTREAM_MAX_BYTES": str(2**16)}
    assert_refused(run("crawl", web.url(), *crawl, env=small), "(too-large)", "--refresh")
    assert run("crawl", web.url(), *crawl, "--refresh").returncode == 0


def test_an_import_with_no_page_is_not_told_to_refresh(tmp_path, out):
    (tmp_path / "blank.html").write_text("<p> </p>")
    result = run("import", tmp_path / "blank.html", "--out", out)
    assert_refused(result, "(no-text)")
    assert "--refresh" not in result.stderr
