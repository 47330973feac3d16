import pytest

from stream.decode import decode, parse
from stream.errors import Drop

CHINESE = "这是一篇关于网络爬虫的文章，它讲述了如何礼貌地抓取网页，并且保存其中的正文内容。"


@pytest.mark.parametrize(
    ("head", "content_type", "text", "encoding"),
    [
        ("<meta charset=gb2312>", None, "繁體字與𠀀", "gb18030"),
        ('<meta http-equiv="Content-Type" content="text/html; charest=gbk">', None, CHINESE, "gbk"),
        ("", "text/html", CHINESE, "gbk"),
        ("<meta charset=utf-8>", "text/html; charset=big5", "繁體中文", "big5"),
        ("<meta charset=shift_jis>", None, "日本語①", "cp932"),
        ("<meta charset=euc-kr>", None, "한국어 똠", "cp949"),
        ("", "text/html; charset=gbk", CHINESE, "utf-8-sig"),
    ],
)
def test_legacy_encodings(head, content_type, text, encoding):
    assert text in decode(f"{head}<p>{text}</p>".encode(encoding), content_type, "http://a.test/")[1]


def test_plain_text_is_not_read_as_markup():
    assert [node.text().strip() for node in parse("a <b> c\r\n\r\nd", "text/plain").css("p")] == ["a <b> c", "d"]


@pytest.mark.parametrize(
    "text",
    [
        "<div>" * 20_000,
        "".join(f"<x{n % 99}>" for n in range(20_000)),
        "<p " + " ".join(f"a{n}" for n in range(50_000)),
    ],
    ids=["one tag", "many tags", "attributes"],
)
def test_markup_that_would_stall_the_parser_is_refused(text):
    with pytest.raises(Drop, match="too-deep"):
        parse(text)


def test_a_long_flat_page_is_not_too_deep():
    assert len(parse("<div><p>a<br></div><a name=x><svg><circle/></svg>" * 10_000).css("div")) == 10_000
    assert parse(f"<script>if (a<b {'&& c ' * 50_000}) {{}}</script><p>Text").css("p")
    assert parse(f"<img src='{'a ' * 100_000}'>").css("img")


def test_a_menu_of_any_length_is_parsed():
    assert len(parse("<select>" + "<option>a" * 100_000).tags("option")) == 100_000
