import tracemalloc

import pytest

from crawlstream import seeds
from crawlstream.errors import CrawlstreamError
from tests.product import run, stored_paths
from tests.web import html

URLS = ["https://a.test/%E4%B8%AD%E6%96%87", "https://b.test/", "http://c.test/1,2;3"]
LIST = "# 新闻网站的列表\n\n  https://a.test/中文 \t\nb.test  # the second\n\u3000http://c.test/1,2;3\n"
TABLE = '网站列表,,\n\n名称,Logo link,URL\n"甲, 乙",,https://a.test/中文\n"two\nlines",i.test/b.png,b.test\n,,\n丙,,"http://c.test/1,2;3"\n'


def read(tmp_path, content, name="seeds.txt"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(seeds.from_file(str(tmp_path / name)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", [LIST, TABLE], ids=["list", "table"])
def test_files_as_people_save_them(tmp_path, caplog, text, newline, encoding):
    assert read(tmp_path, text.replace("\n", newline).encode(encoding)) == URLS
    assert not caplog.messages


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("url\nhttp://a.test/1,2\n", ["1,2"]),
        ("http://a.test/0,1,2.html\nhttp://a.test/3,4,5.html", ["0,1,2.html", "3,4,5.html"]),
        ("url,name\nhttp://a.test/x,First\n", ["x"]),
        ("Adresse;Preis\nhttp://a.test/x;1,5\n", ["x"]),
        ("1.5,http://a.test/x\n2.5,http://a.test/y", ["x", "y"]),
        ("http://a.test/x\tFirst\nhttp://a.test/y\tSecond", ["x", "y"]),
        ("sep=;\nname;url\nA;http://a.test/x", ["x"]),
    ],
)
def test_lists_are_told_from_tables(tmp_path, caplog, text, paths):
    assert read(tmp_path, text) == [f"http://a.test/{path}" for path in paths]
    assert not caplog.messages


@pytest.mark.parametrize("mark", "€₹")
def test_utf8_with_symbols_is_read_as_utf8(tmp_path, mark):
    table = f"name,price,url\nA,{mark}5,https://de.example.org/wiki/Köln\n"
    assert read(tmp_path, table) == ["https://de.example.org/wiki/K%C3%B6ln"]


def test_bad_lines_are_reported_by_number_and_never_quoted(tmp_path, caplog):
    text = "a.test\nhttp://me:secret@[\n\n3.14\nhttp://me:secret@b.test/\nhttp://c.test/ http://d.test/\nftp://e.test/"
    assert read(tmp_path, text) == ["https://a.test/", "http://b.test/"]
    assert [message.split("line ")[1][0] for message in caplog.messages] == list("24567")
    assert "secret" not in caplog.text


def test_a_stray_quote_loses_no_line_silently(tmp_path, caplog):
    assert read(tmp_path, 'name,url\nA,a.test\n"B,b.test\nC,c.test\n') == ["https://a.test/"]
    assert [message.split("line ")[1][0] for message in caplog.messages] == ["3", "4"]


def test_a_mistyped_seed_does_not_show_its_password():
    with pytest.raises(CrawlstreamError, match="not a web address") as error:
        seeds.typed(["http://me:top/secret@a.test/"])
    assert "top" not in str(error.value)


def test_a_file_that_is_no_text_is_refused(tmp_path):
    with pytest.raises(CrawlstreamError, match="Save it as CSV"):
        read(tmp_path, b"PK\x03\x04\0\0" + bytes(range(256)), "seeds.xlsx")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_memory_does_not_grow_with_the_file(tmp_path, encoding):
    path = tmp_path / "seeds"
    path.write_text("".join(f"http://a.test/中/{number:0900}\n" for number in range(10_000)), encoding)
    urls = seeds.from_file(str(path))
    next(urls)
    tracemalloc.start()
    try:
        assert sum(1 for _ in urls) == 9999
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 10
    finally:
        tracemalloc.stop()


def test_standard_input(serve, out):
    web = serve({"/": html(0)})
    listed = f"nonsense\n{web.url('/', 'me:hunter2@127.0.0.1')}\n"
    done = run("crawl", "--seeds", "-", "--out", out, "--delay", 0, "--allow-network", "127.0.0.1/32", input=listed)
    assert (done.returncode, stored_paths(out)) == (0, ["/"])
    assert "line 1" in done.stderr
    written = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"hunter2" not in written + (done.stdout + done.stderr).encode()
