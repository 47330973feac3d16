import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from stream.extract import Extraction, extract
from stream.extract.blocks import flatten_page
from stream.extract.dates import find_date
from stream.extract.declared import read_declared
from stream.extract.titles import title as title_of

BODY = "<p>The harbour reopened on Monday, three weeks after a storm tore away the pier and sank eleven boats.</p>" * 2


def read(html: str, url: str = "https://gazette.test/story") -> Extraction:
    return extract(LexborHTMLParser(html + BODY), url)


def linked(value: object) -> str:
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


@pytest.mark.parametrize(
    ("html", "title"),
    [
        ("<title>Pier reopens | The Daily</title>", "Pier reopens"),
        ("<title>Gazette - Pier reopens at last</title>", "Pier reopens at last"),
        ("<title>Pier reopens - Gazette</title><h1>Gazette</h1><h1>Pier reopens</h1>", "Pier reopens"),
        ("<title>北码头重新开放_新闻中心_某某网</title>", "北码头重新开放"),
        ('<meta property="og:title" content="Fish &amp;amp; chips">', "Fish & chips"),
        ("<title>Why does my boiler lose pressure?</title><h1>Forums</h1>", "Why does my boiler lose pressure?"),
        ("<h1>Only a heading</h1>", "Only a heading"),
        ("<svg><title>Icon</title></svg>", None),
    ],
)
def test_title(html: str, title: str | None) -> None:
    assert read(html).title == title


def test_a_kept_heading_that_opens_the_declared_title_is_the_title() -> None:
    html = f"<title>Bike Helmets for Men and for Women</title>{'<p>Size</p>' * 6}<h1>Bike Helmets</h1>"
    tree = LexborHTMLParser(html)
    assert title_of(flatten_page(tree), [True] * 7, None, read_declared(tree, "")) == "Bike Helmets"


@pytest.mark.parametrize(
    ("html", "author"),
    [
        (linked({"@type": "NewsArticle", "author": [{"name": "Ann Lee"}, "Bo Ek"]}), "Ann Lee; Bo Ek"),
        (linked({"@graph": [{"@type": "Article", "author": {"@id": "#a"}}, {"@id": "#a", "name": "Ann"}]}), "Ann"),
        ('<meta name="author" content="Gazette"><p class="byline">By <a href=/a>Ann Lee</a> Reporter', "Ann Lee"),
        ('<meta name="author" content="https://social.test/ann">', None),
        ("<h1>Pier</h1><p>Posted by Ann Lee on 2 January 2026</p>", "Ann Lee"),
        ("<h1>码头</h1><p>来源：海港日报 作者：王小明 李华 编辑：张三</p>", "王小明; 李华"),
        ("<h1>码头</h1><p>本报讯（记者 王小明）码头昨天重新开放。</p>", "王小明"),
        ("<h1>码头</h1><p>作者：佚名 来源：海港日报</p>", "海港日报"),
        ("<h1>码头</h1><p>作者：见习编辑 王小明</p>", "王小明"),
        ("<h1>码头</h1><p>海港网消息(海港网记者王明 通讯员李华)码头昨天重新开放。</p>", "王明"),
        ("<h1>码头</h1><ul><li>来源：海港日报<li>作者：<li>2026-01-02 14:43</ul>", "海港日报"),
        ('<h1>Mug</h1><a class="authorized-dealer">Authorized Dealer</a><b class="review__author">Bo</b>', None),
        ('<h1>Mug</h1><b class="author">Anonymous</b>', None),
        ("<h1>码头</h1><p>记者昨天从港务局获悉，码头已经开放。</p>", None),
    ],
)
def test_author(html: str, author: str | None) -> None:
    assert read(html).author == author


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-02T23:30:00-08:00", "2026年1月2日 08:15", "2026/01/02", "January 2nd, 2026", "Jan. 2, 2026",
        "Fri, 02 Jan 2026", "2. Januar 2026", "2 de enero de 2026", "02.01.2026", "1/2/2026", "20260102",
    ],
)  # fmt: skip
def test_date_forms(text: str) -> None:
    assert find_date(text) == "2026-01-02"


def test_with_hyphens_the_day_comes_first_if_it_can() -> None:
    assert find_date("02-01-2026") == "2026-01-02"
    assert find_date("11-29-2024, 09:03 AM") == "2024-11-29"


@pytest.mark.parametrize("value", ["2026-02-30", "Copyright 2026", "room 2, 2026", "0001-01-01", 20260102, None])
def test_what_is_no_date(value: object) -> None:
    assert find_date(value) is None


def test_the_date_comes_from_the_best_source() -> None:
    changed = '<meta property="article:modified_time" content="2026-04-04">'
    visible = "<h1>Pier</h1><p>Updated 5 May 2026</p><p>2 February 2026</p>"
    declared = linked({"@type": "Article", "datePublished": "2026-01-01"})
    url = "https://gazette.test/2026/03/03/pier"
    assert read(changed + declared + visible, url).published == "2026-01-01"
    assert read(changed + visible, url).published == "2026-02-02"
    assert read(changed, url).published == "2026-03-03"
    assert read(changed).published == "2026-04-04"
    assert read("").published is None


def test_a_date_far_from_the_headline_is_found_by_its_class() -> None:
    assert read(f'<h1>Pier</h1>{BODY * 8}<p class="postDate">2 January 2026</p>{BODY * 8}').published == "2026-01-02"


def test_a_date_in_code_is_not_the_pages() -> None:
    assert read("<h1>Rows</h1><pre>INSERT INTO weather VALUES ('1994-11-27');</pre>").published is None


def test_the_day_is_the_publishers_own() -> None:
    stamp = '<meta property="article:published_time" content="2026-03-01T02:00:00Z"><h1>Story</h1>'
    assert read(stamp, "https://gazette.test/2026/02/28/story").published == "2026-02-28"
    assert read(f"{stamp}<p>28 February 2026</p>").published == "2026-02-28"
    assert read(f"{stamp}<p>27 February 2026</p>").published == "2026-03-01"
    for other in (
        "Updated 2 March 2026",
        "今天是2026年3月2日",
        "The council voted on 28 February 2026 to close the pier.",
    ):
        assert read(f"{stamp}<p>{other}</p>").published == "2026-03-01"


def test_the_base_counts_after_a_tracking_image_has_ended_the_head() -> None:
    page = read('<head><noscript><img src="p.gif"></noscript><base href="/docs/"><link rel=canonical href=pier>')
    assert page.canonical == "https://gazette.test/docs/pier"


def test_declared_values_and_no_credentials() -> None:
    page = read(
        '<base href="/docs/"><link rel="Canonical" href="pier"><meta name="Description" content=" A  pier. ">'
        + linked([{"@type": "Thing", "url": "https://ann:secret@gazette.test/x"}])
        + '<script type="application/ld+json">{broken</script>',
        "https://ann:secret@gazette.test/story",
    )
    assert page.canonical == "https://gazette.test/docs/pier"
    assert page.description == "A pier."
    assert json.loads(page.json_ld or "") == [{"@type": "Thing", "url": "https://gazette.test/x"}]
