"""The fetcher's scan must find the links that a full parse finds."""

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from crawler import tags
from crawler.links import anchor_texts

PIECES = [
    '<a href="/plain#part">x</a>',
    '<a class="h" href="/second" title="a > b">',
    "<A HREF='/single'>",
    "<a\nhref = /bare?x=1&copy=2&amp;y=3 >",
    '<a href="/first" href="/ignored">',
    '<a href="/once" rel="next" href="/twice" title=" href=" />',
    '<a rel="x" href="/entity?a&amp;b">',
    '<a data-href="/no" href="/yes"/>',
    "<a title=it's href=/apostrophe>",
    "<a href='/less?a<b&<'>",
    '<!-- <a href="/comment"> -->',
    "<!-->",
    "<script>if (a<b) write('<a href=\"/script\">')</SCRIPT >",
    "<style>a::after { content: '<a href=/style>' }</style>",
    '<textarea><a href="/typed"></textarea>',
    '<article href="/article">',
    "<p>1 < 2 > 0 ",
    "<div>",
    "</div>",
]


@seed(1)
@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_the_scan_agrees_with_the_parser(text):
    plain, others = tags.scan(text)
    found = {*plain, *(attributes["href"].partition("#")[0] for name, attributes in others if name == "a")}
    assert found == {node.attributes["href"].partition("#")[0] for node in LexborHTMLParser(text).css("a[href]")}


@pytest.mark.parametrize(
    "piece", ["<p><b x={}>", "<script ", "<a ", "<a x=", "<a x='' ", "<meta ", "<", "<!", "<div></x>"]
)
def test_markup_that_would_take_hours_if_the_scan_were_quadratic(piece):
    text = "".join(map(piece.format, range(400_000))) + 'x /><a href="/end">End</a>'
    assert tags.scan(text)[0] == ["/end"]
    assert "End" in tags.visible_text(text)
    assert ("/end", "End") in tags.anchors(text, 9)


def test_anchor_text_is_what_a_reader_sees():
    assert list(tags.anchors('<a href=/a><b>Fish</b> &amp;\nchips</a> after <a href="/b"></a>', 9)) == [
        ("/a", "Fish & chips"),
        ("/b", ""),
    ]


def test_a_quote_that_never_closes_gives_no_link_the_text_of_another():
    page = """<a title='oops href=/lost>football</a> <a href="/tax">tax</a>"""
    assert anchor_texts(page, "http://a.test/", "utf-8") == {"http://a.test/tax": "tax"}


@seed(2)
@settings(max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(["=", '"', "'", " ", ">", "<br href=/planted>", "<br ", "x", "<!--", "/"]), max_size=9))
@example(['="><br href=/planted>"'])
@example(["title='open"])
def test_an_odd_tag_changes_no_other_page(pieces):
    tags._known.clear()
    menu = "<a class=menu href=/about>"
    tags.scan(f"<a {''.join(pieces)}>{menu}")
    assert tags.scan(menu)[1] == [("a", {"class": "menu", "href": "/about"})]
