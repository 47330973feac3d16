"""No input makes our own parsers raise."""

import gzip

from hypothesis import given, settings
from hypothesis import strategies as st

from crawler import codings, heads, links, wishes
from crawler.content import examine
from crawler.cookies import Cookies
from crawler.http import retry_after
from crawler.kinds import Wanted
from crawler.response import Response
from crawler.robots import Robots
from crawler.settings import FetchSettings
from crawlstream import seeds
from frontier.urls import resolve

seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)
URL = "http://a.test/b"


def soup(pieces):
    piece = st.sampled_from(pieces.split("|"))
    return st.lists(st.one_of(piece, piece, piece, st.text(max_size=3)), max_size=20).map("".join)


MARKUP = soup(
    "<urlset>|<url>|</url>|<loc>|</loc>|<lastmod>|<priority>|<item>|<link>|<pubDate>|<entry>|<link href='|<![CDATA[|]]>"
    "|<!--|&#99999999;|&amp;|0001-01-01T00:00+09:00|1 Jan 99999999999 0:0|nan|http://|[|/?中|<a href=|<base href=|>"
    "|<meta| charset=iso-2022-kr| charset=gbk| http-equiv=refresh content=|0;url=|'| name=robots content="
    "|<frameset>|<title>"
)
HEADER = soup("text/html|text/plain|;charset=|utf-16|hex|\n|0;url=|noindex|:|,|a=b|; Max-Age=|; Domain=|9999999999|-")


@seeded
@given(
    st.sampled_from(["", "<html>", "<urlset>", "<rss><item>", "<feed><entry>"]),
    MARKUP.map(str.encode) | st.binary(max_size=40),
    st.dictionaries(st.sampled_from(["content-type", "refresh", "x-robots-tag", "content-signal"]), HEADER),
    st.sampled_from([200, 200, 200, 403]),
    st.booleans(),
)
def test_any_response_has_an_outcome(root, body, headers, status, zipped):
    body = gzip.compress(root.encode() + body) if zipped else root.encode() + body
    content = examine(Response(URL, status, headers, body), Wanted(listing=True), FetchSettings())
    assert content.outcome
    assert all(resolve(url) == url for url in content.links + content.listings)


@seeded
@given(soup("/|/|?|\\|.|..|a|:|http:|http://|https:| |\t|\0|%2e"), st.sampled_from([URL, "https://a.test:1/b/c?d/e"]))
def test_cached_links_are_those_of_the_whole_base(reference, base):
    expected = resolve(reference.partition("#")[0], base)
    assert links._resolved([reference], base, "utf-8") == ([expected] if expected else [])


@seeded
@given(soup("User-agent: *\n|Disallow: |Crawl-delay: |Content-Signal: |Sitemap: |Request-rate: |\n|/|*|$|%|nan|-1|[|1"))
def test_any_robots_txt_gives_rules(text):
    rules = Robots(text)
    assert rules.allows(URL) in (True, False)
    assert rules.crawl_delay >= 0
    assert isinstance(rules.signals(URL), tuple)


@seeded
@given(soup('[|]|{|}|"location":|"tdm-reservation":|"/*$"|1|null|,|[{"location":"/","tdm-reservation":'))
def test_any_tdm_file_gives_signals(text):
    assert wishes.signals_at(wishes.tdm_rules(text.encode()), URL) in ((), ("tdm-reservation",))


@seeded
@given(st.sampled_from([b"", codings.GZIP_MAGIC]), st.binary(), soup("gzip|br|zstd|deflate|,"))
def test_any_coded_body_stays_under_the_limit(magic, body, coding):
    assert len(codings.content_of(magic + body, coding, 50, ended=True)[0]) <= 50
    assert len(codings.start_of(magic + body, coding, 50)) <= 50


@seeded
@given(soup('Content-Length:|Transfer-Encoding: chunked|\r\n|\n|\r| |12|,|"|:|\0'))
def test_any_head_is_mended(fields):
    head = f"HTTP/1.1 200 OK\r\n{fields}\r\n\r\n".encode()
    head = head[: heads._END.search(head).end()]
    mended, _ = heads._mended(head, heads._STATUS.match(head))
    assert heads._SOUND.fullmatch(mended.replace(b"\t", b" "))


@seeded
@given(HEADER)
async def test_any_header_value_is_survived(value):
    value = value.encode().decode("latin-1")
    assert retry_after({"retry-after": value, "date": value}) >= 0
    (cookies := Cookies()).take(URL, value)
    assert "\n" not in cookies.header(URL)


@seeded
@given(text=soup('url|,|;|\t|"|\n|\n|#|a.test|http://|@|:|[| '))
def test_any_seed_file_gives_urls(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text.replace("\0", ""), "utf-8-sig")
    assert all(resolve(url) == url for url in seeds.from_file(str(path)))
