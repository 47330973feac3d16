import gzip

import pytest
from msgspec.structs import asdict
from warcio.archiveiterator import ArchiveIterator

from crawler import importer
from crawler.settings import FetchSettings
from stream.archive import ArchiveFile
from tests.crawler.harness import crawl
from tests.web import Reply, html, redirect


def test_an_archive_is_valid_and_reads_back_to_the_same_records(serve, tmp_path):
    pages = {
        "/zipped": Reply(gzip.compress(html(1).encode()), headers={"Content-Encoding": "gzip", "Set-Cookie": "s=hush"}),
        "/中文": None,
        "/gbk": Reply("<p>中文网页".encode("gbk"), headers={"Content-Type": "text/html; charset=gbk"}),
        "/news": html(2),
        "/moved": redirect("/"),
        "/refresh": html(3, head="<meta http-equiv=refresh content=0;/>"),
        "/hidden": html(4, head="<meta name=robots content=noindex>"),
        "/image": Reply(b"GIF89a", headers={"Content-Type": "image/gif"}),
        "/map": "<urlset></urlset>",
    }
    robots = "User-agent: *\nContent-Signal: /news ai-train=no"
    records = crawl(serve(pages | {"/": html(0, pages), "/robots.txt": robots}).url(), warc=True).records
    archive = ArchiveFile(tmp_path / "a.warc.gz")
    archive.add([asdict(record) for record in records])
    archive.close()

    with archive.path.open("rb") as file:
        checked = []
        for record in ArchiveIterator(file, check_digests="raise"):
            record.content_stream().read()
            checked.append((record.rec_headers.protocol, record.digest_checker.passed))
    assert checked == [("WARC/1.1", True)] * (len(pages) + 2)
    assert b"hush" not in gzip.decompress(archive.path.read_bytes())

    def row(record):
        return asdict(record) | {"id": None, "head": None}

    assert list(map(row, importer.read(archive.path, "default", FetchSettings()))) == list(map(row, records))


def capture(number):
    block = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{html(number)}".encode()
    head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://a.test/{number}\r\nContent-Length: {len(block)}"
    return b"%b\r\n\r\n%b\r\n\r\n" % (head.encode(), block)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_an_archive_that_is_cut_anywhere_gives_its_whole_records_and_says_so(tmp_path, caplog, pack):
    whole, last, file = pack(capture(0)) + pack(capture(1)), pack(capture(2)), tmp_path / "cut.warc"
    for cut in range(2, min(200, len(last) - 30)):
        file.write_bytes(whole + last[:cut])
        caplog.clear()
        found = [record.outcome for record in importer.read(file, "default", FetchSettings())]
        assert found[:2] == ["ok", "ok"], cut
        assert "ok" not in found[2:], cut
        assert found[2:] or "cut short" in caplog.text, cut


def test_a_record_without_an_address_costs_only_itself(tmp_path):
    (file := tmp_path / "odd.warc").write_bytes(capture(0).replace(b"WARC-Target-URI", b"Other") + capture(1))
    assert [record.url for record in importer.read(file, "default", FetchSettings())] == ["http://a.test/1"]


@pytest.mark.parametrize(
    ("kind", "path", "head", "outcome"),
    [
        ("conversion", "text", "", "ok"),
        ("revisit", "again", "HTTP/1.1 200 OK", "warc-revisit"),
        ("response", "robots.txt", "HTTP/1.1 200 OK", "robots-file"),
        ("response", "docs/robots.txt", "HTTP/1.1 200 OK", "ok"),
        ("response", "part", "HTTP/1.1 206 Partial\r\nContent-Range: bytes 0-9/500", "truncated"),
        ("response", "all", "HTTP/1.1 206 Partial\r\nContent-Range: bytes 0-9/10", "ok"),
        ("response", "cut", "HTTP/1.1 200 OK\r\nContent-Length: 500", "truncated"),
        ("response", "decoded", "HTTP/1.1 200 OK\r\nContent-Length: 7\r\nContent-Encoding: gzip", "ok"),
    ],
)
def test_each_capture_of_another_tool_is_a_page_or_has_a_reason(tmp_path, kind, path, head, outcome):
    block = (head and f"{head}\r\nContent-Type: text/plain\r\n\r\n") + ("" if kind == "revisit" else "Some words")
    fields = f"WARC-Type: {kind}\r\nWARC-Target-URI: http://a.test/{path}\r\nContent-Type: text/plain"
    (file := tmp_path / "other.warc").write_bytes(
        f"WARC/1.0\r\n{fields}\r\nContent-Length: {len(block)}\r\n\r\n{block}\r\n\r\n".encode()
    )
    assert [record.outcome for record in importer.read(file, "default", FetchSettings())] == [outcome]


def test_a_saved_page_has_one_address_however_its_path_is_typed(tmp_path):
    (tmp_path / "other").mkdir()
    (file := tmp_path / "a.html").write_text(html(0))
    (record,) = importer.read(tmp_path / "other/../a.html", "default", FetchSettings())
    assert record.url == file.as_uri()
