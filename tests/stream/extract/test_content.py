"""Which text is kept."""

import numpy as np
import pytest
from selectolax.lexbor import LexborHTMLParser

from stream.extract import extract
from stream.extract.blocks import flatten_page
from stream.extract.declared import read_declared
from stream.extract.features import Features
from stream.extract.selection import choose

PARAGRAPHS = [
    "The harbour reopened on Monday, three weeks after a storm tore away the northern pier and sank eleven boats.",
    "Engineers worked through the nights to drive new piles, and the first ferry left at dawn with forty passengers.",
    "The council has not yet said who will pay for the repairs, which are thought to have cost several million pounds.",
    "Fishermen say that the season is lost all the same, because the herring have already moved north along the coast.",
]
CHINESE = [
    "本报讯 经过三个星期的抢修，被风暴冲毁的北码头昨天重新开放，首班渡轮载着四十名乘客在清晨准时起航。",
    "据港务部门介绍，工程人员连夜打下新桩，并清理了航道，目前各项设施运行正常，客货运输已经恢复。",
    "当地渔民表示，虽然码头已经修好，但是鱼群早已北上，今年的捕捞旺季已经错过，希望能够得到补助。",
]
REPLIES = [
    "I had the same fault last winter. Bleeding the radiators and topping up the pressure cured it for me.",
    "Check the expansion vessel first. If water comes out of its valve, the diaphragm has split and needs replacing.",
    "Thank you both. It was the vessel, and the new one took the plumber less than an hour to fit.",
]
MENU = "".join(f'<li><a href="/{name}">{name} section</a></li>' for name in ("World", "Sport", "Money", "Travel"))


def framed(main: str, head: str = "") -> str:
    return f"""<head>{head}</head><header class="site-header"><nav><ul class="menu">{MENU}</ul></nav></header>
        <main>{main}</main><aside class="sidebar"><h3>Most read</h3><ul>{MENU}</ul></aside>
        <footer class="site-footer"><p>Copyright 2026 The Gazette. All rights reserved.</p></footer>"""


def paragraphs(texts: list[str]) -> str:
    return "".join(f"<p>{text}</p>" for text in texts)


def text_of(html: str, url: str = "https://example.com/news/2026/harbour") -> str:
    return extract(LexborHTMLParser(html), url).text


def chosen(html: str, liked: list[str], url: str = "https://example.com/a", forum: bool = False) -> list[str]:
    """What the rules keep where the model likes only the given blocks."""
    tree = LexborHTMLParser(html)
    features = Features(flatten_page(tree), read_declared(tree, url))
    texts = features.page.texts
    chance = np.array([0.9 if text in liked else 0.01 for text in texts], np.float32)
    return [text for text, kept in zip(texts, choose(features, chance, forum), strict=True) if kept]


def test_a_blog_that_looks_like_a_forum_loses_its_comments() -> None:
    comments = "".join(f'<li class="comment even thread-even depth-1">{reply}</li>' for reply in REPLIES)
    html = framed(f"<h1>Harbour</h1>{paragraphs(PARAGRAPHS)}<ol>{comments}</ol>")
    assert chosen(html, PARAGRAPHS + REPLIES, forum=True) == ["Harbour", *PARAGRAPHS]
    assert chosen(html, PARAGRAPHS + REPLIES, "https://example.com/forum/7", forum=True)[-3:] == REPLIES


def test_a_product_keeps_its_name_its_price_and_one_description() -> None:
    body = f"<h1>Blue mug</h1><p hidden>$9</p><p>$19.95</p><p>Wrapping $2</p>{paragraphs(PARAGRAPHS[:1] * 2)}"
    html = framed(body, '<meta property="og:title" content="Blue mug">')
    assert chosen(html, PARAGRAPHS, "https://example.com/products/mug") == ["Blue mug", "$19.95", PARAGRAPHS[0]]
    assert chosen(html, PARAGRAPHS) == PARAGRAPHS[:1] * 2


def test_a_row_is_kept_whole_but_not_for_its_bullet() -> None:
    rows = "<tr><td>Width<td>2 slots<tr><td>•<td><a href=/x>Another story that everyone is reading</a>"
    html = framed(f"{paragraphs(PARAGRAPHS)}<table>{rows}</table>", '<meta property="og:title" content="Card">')
    assert chosen(html, [*PARAGRAPHS, "Width", "•"]) == [*PARAGRAPHS, "Width", "2 slots"]


def test_an_article_loses_its_frame_and_comments() -> None:
    comments = "".join(f'<li class="comment"><div class="comment-body"><p>{reply}</p></div></li>' for reply in REPLIES)
    html = framed(
        f'<article><h1>Harbour reopens</h1><div class="entry-content">{paragraphs(PARAGRAPHS)}</div></article>'
        f'<div id="comments"><h2>3 comments</h2><ol class="comment-list">{comments}</ol></div>',
        '<title>Harbour reopens</title><meta property="og:type" content="article">',
    )
    assert text_of(html) == "\n\n".join(["Harbour reopens", *PARAGRAPHS])


def test_a_forum_keeps_its_replies() -> None:
    posts = "".join(
        f'<div class="post"><div class="postprofile"><a href="/u/{n}">user{n}</a></div>'
        f'<div class="postbody"><div class="content">{reply}</div></div></div>'
        for n, reply in enumerate(REPLIES)
    )
    html = framed(f'<div class="forum topic"><h1>Boiler loses pressure</h1>{posts}</div>')
    text = text_of(html, "https://example.com/forum/viewtopic.php?t=7")
    assert all(reply in text for reply in REPLIES)
    assert "Sport section" not in text


def test_a_chinese_article_loses_its_disclaimer() -> None:
    body = paragraphs([*CHINESE, "免责声明：本文仅代表作者个人观点，与本网无关。"])
    text = text_of(framed(f'<h1>北码头重新开放</h1><div class="article-content">{body}</div>'))
    assert text == "\n\n".join(["北码头重新开放", *CHINESE])


def test_headings_tables_and_code_inside_an_article_survive() -> None:
    middle = "<h2>Cost</h2><table><tr><th>Part<th>Days<tr><td>Pier<td>21<tr><td>Ramp<td>4</table><pre>x = 1</pre>"
    text = text_of(framed(f"<article>{paragraphs(PARAGRAPHS[:2])}{middle}{paragraphs(PARAGRAPHS[2:])}</article>"))
    assert "Cost\n\nPart\tDays\nPier\t21\nRamp\t4\n\nx = 1" in text


def test_an_unclosed_menu_does_not_hide_the_article() -> None:
    html = f"<p>Skip</p><nav><ul>{MENU}</ul><article><h1>Harbour reopens</h1>{paragraphs(PARAGRAPHS)}</article>"
    assert PARAGRAPHS[1] in text_of(html)


@pytest.mark.parametrize("head", ["", '<meta property="og:title" content="Requirements">'])
def test_a_very_long_document_is_kept_to_its_end(head: str) -> None:
    rules = [f"Rule {number}: {PARAGRAPHS[number % 4]}" for number in range(3000)]
    items = "".join(
        f"<dt>R-{n * 7919}-{n}</dt><dd><p>{rule} (<a href=s>source</a>)</dd>" for n, rule in enumerate(rules)
    )
    text = text_of(framed(f"<h1>Requirements</h1><dl>{items}</dl>", head), "https://example.com/requirements.html")
    assert [rule for rule in rules if rule not in text] == []
    assert "Copyright" not in text


def test_an_index_keeps_its_list() -> None:
    names = [f"function_{letter}" for letter in "abcdefghijklmnopqrst"]
    items = "".join(f'<li><a href="{name}.html">{name}</a></li>' for name in names)
    assert text_of(f"<title>Index</title><h1>Index</h1><ul>{items}</ul>").split() == ["Index", *names]


@pytest.mark.parametrize(
    ("generator", "body"),
    [
        ("DocBook XSL Stylesheets", '<div class="navheader">Prev</div>{}<div class="navfooter">Next</div>'),
        ("publican v4", '<div id="banner">Get it</div><ul class="docnav top"><li>Prev</ul>{}'),
        ("AsciiDoc 10", '<body class="manpage"><div id="content">{}</div><div id="footer">Last updated</div>'),
        ("Docutils 0.19", '<div class="related">Prev</div><div role="main">{}<a class="headerlink">link</a></div>'),
        ("", '<div class="bodywrapper"><div class="body">{}</div></div><div class="sphinxsidebar">Prev</div>'),
        ("", '<p>Site</p><div><div class="navheader">Prev</div><div>{}</div><div class="navfooter">Next</div></div>'),
        ("mkdocs-1.6", '<nav>Prev</nav><article class="md-content__inner">{}<button>Copy</button></article>'),
    ],
)
def test_a_generated_manual_comes_out_whole(generator: str, body: str) -> None:
    content = '<h1>Contents</h1><div class="sidebar"><a href="a.html">One</a></div><p>Short.</p>'
    assert (
        text_of(f'<meta name="generator" content="{generator}">{body.format(content)}') == "Contents\n\nOne\n\nShort."
    )


@pytest.mark.parametrize(
    "html",
    [
        "word",
        "<nav><a href=/>word</a></nav>",
        "<footer>word</footer>",
        "<svg><text>word</text></svg>",
        "<textarea>word</textarea><script>code</script>",
        '<meta name=generator content=DocBook><div class="navheader">word</div>',
    ],
)
def test_any_visible_text_gives_text(html: str) -> None:
    assert text_of(html) == "word"


@pytest.mark.parametrize("html", ["", "<title>Only</title>", "<script>code</script>", "<frameset><frame src=a>"])
def test_no_visible_text_gives_none(html: str) -> None:
    assert text_of(html) == ""
