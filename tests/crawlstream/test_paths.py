"""A path that cannot be looked at is reported, and not taken for a missing one."""

import errno
import os
from pathlib import Path

import pytest

import crawlstream
from crawler.importer import find_files
from crawlstream.local import Local
from stream.folder import LocalFolder


@pytest.fixture
def denied(tmp_path, monkeypatch):
    """A folder whose contents may not be looked at. Mocked, because permissions do not bind root."""
    folder = tmp_path / "denied"
    (folder / "inner").mkdir(parents=True)
    (folder / "page.html").write_text("<p>Text</p>")

    def guarded(call):
        def look(path, **options):
            if not isinstance(path, int) and folder in Path(os.fsdecode(path)).parents:
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
            return call(path, **options)

        return look

    for name in ("stat", "scandir"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name)))
    return folder


def test_a_crawl_that_may_not_be_read_is_not_called_missing(denied):
    with pytest.raises(crawlstream.CrawlstreamError, match="Permission denied"):
        crawlstream.read_status(denied)


@pytest.mark.parametrize("name", ["page.html", "."])
def test_a_page_that_may_not_be_read_is_not_passed_over(denied, out, name):
    with pytest.raises(crawlstream.CrawlstreamError, match=r"page\.html: Permission denied"):
        crawlstream.import_files(denied / name, out)


def test_output_that_may_not_be_read_is_not_taken_for_empty(denied):
    with pytest.raises(PermissionError):
        LocalFolder(denied).names("inner")


def test_what_is_not_there_is_missing(tmp_path):
    (page := tmp_path / "page.html").touch()
    (tmp_path / "dangling.html").symlink_to("gone")
    (tmp_path / "loop.html").symlink_to("loop.html")
    assert find_files([tmp_path], ()) == [page]
    for name in ("gone", "page.html"):
        assert LocalFolder(tmp_path).names(name) == []
        assert not Local(str(tmp_path / name)).exists()
    assert not Local("x" * 300).exists()


def test_a_files_name_is_not_read_as_a_url(tmp_path):
    (file := tmp_path / "notes:part#2.pdf").touch()
    assert find_files([tmp_path], ["application/pdf"]) == [file]
