"""How kept blocks are written. A CommonMark parser judges the Markdown."""

import random
import re
from html import escape

import pytest
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from stream.extract.blocks import flatten
from stream.extract.writer import render

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def written(html: str) -> tuple[str, str, list[str]]:
    layout = flatten(LexborHTMLParser(html).css("body")[0])
    return render(layout, [True] * len(layout.blocks), "https://example.com/a/")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>One</h2><p>two\n  three</p>", "## One\n\ntwo three"),
        ("<p>a<p>\u200d<p>b", "a\n\nb"),
        ("<p>a<br>b<br><br>c</p>", "a  \nb\n\nc"),
        ("<ul><li>a<ol start=1><li>b<li>c</ol><li>d</ul>", "- a\n  1. b\n  2. c\n- d"),
        ("<ol><li>a</li><ul><li>b<li>c</ul><li>d</ol>", "1. a\n   - b\n   - c\n\n2. d"),
        ("<ol start=9><li><p>a<p>b<li>c</ol>", "9. a\n\n   b\n10. c"),
        ("<ol><li>a<li value=7>b<li value=x>c</ol>", "1. a\n7. b\n8. c"),
        ("<ol reversed><li>a<li>b<ol><li>c</ol><li>d</ol>", "3. a\n2. b\n   1. c\n1. d"),
        ("<ol reversed start=10><li>a<li value=5>b<li>c</ol>", "10. a\n5. b\n4. c"),
        ("<ol reversed start=0><li>a<li>b</ol>", "0. a\n- b"),
        ("<ul><li value=3>a</ul>", "- a"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ('<pre><code class="language-py">if a:\n  b = "```"</code></pre>', '````py\nif a:\n  b = "```"\n````'),
        ("<pre>a<br><div>b</div><div>c</div><button>Copy</button></pre>", "```\na\nb\nc\n```"),
        ("<p><b>bold</b> <i>lean</i> <code>a*b</code> snake_case", "**bold** *lean* `a*b` snake_case"),
        ("<p>2<sup>31</sup> on the 1<sup>st</sup>", "2^31 on the 1st"),
        ('<p>See<a href="b (1).html"> this </a>page', "See [this](https://example.com/a/b%20%281%29.html) page"),
        ('<a href="/x"><h3>Card</h3></a>', "### [Card](https://example.com/x)"),
        ('<h1>Top<a href="#top">¶</a></h1>', "# Top"),
        ('<a href="javascript:go()">a</a> <a href="data:text/html,x">b</a>', "a b"),
        ('<a href="ftp://u:p@h/">a</a> <a href="//u:p@h.org/">b</a>', "a [b](https://h.org/)"),
        (
            "<dl><dt><a href=/1>One</a><dd><dl><dt><a href=/2>Two</a></dl></dl>",
            "- [One](https://example.com/1)\n  - [Two](https://example.com/2)",
        ),
        ("<table><tr><th>a<th>b<tr><td><td>c|d</table>", "| a | b |\n| --- | --- |\n|  | c\\|d |"),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<tr><td>c<td>d</table>",
            "| a | b |  |\n| --- | --- | --- |\n|  | c | d |",
        ),
        ("<table><tr><td><h1>Layout</h1><td>side<tr><td>foot</table>", "# Layout\n\nside\n\nfoot"),
    ],
)
def test_markdown(html: str, markdown: str) -> None:
    assert written(html)[1] == markdown


def test_text_has_breaks_but_no_markup_or_control_characters() -> None:
    html = "<h1>A *star*</h1><ul><li><a href=/>one</a><li>t\x1bw\xado</ul><pre>  x\x07\n  y</pre>"
    assert written(html)[0] == "A *star*\n\none\ntwo\n\n  x\n  y"


def test_images_are_those_of_the_kept_blocks() -> None:
    html = """<div><img src="banner.png">menu</div>
        <div><p>one</p><p><img src="data:," data-src="//u:p@cdn.org/lazy.jpg" alt="A [b]"></p>
        <img src="dot.gif" width="1"><p>two</p></div><div>foot<img src="ad.png"></div>"""
    layout = flatten(LexborHTMLParser(html).css("body")[0])
    _, markdown, images = render(layout, [False, True, True, False], "https://example.com/")
    assert images == ["https://cdn.org/lazy.jpg"]
    assert markdown == "one\n\n![A \\[b\\]](https://cdn.org/lazy.jpg)\n\ntwo"


WORDS = [
    *"a 字 1. 2) - + # > = --- === | : * ** _ __ ` ``` ~~ ~~~ \\ ! [ ] ( ) & amp; &lt; &#35; < \u200b".split(),  # noqa: SIM905
    *(" ", " ", "\n", "<script>", "[x](javascript:y)", "<http://evil.test>", "![x](y)", "[x]: y"),
]
TAGS = "p div b i code a li ul ol dl dt dd blockquote h2 pre br span table tr td th".split()  # noqa: SIM905


def soup(generator: random.Random) -> str:
    pieces = []
    for _ in range(generator.randrange(1, 40)):
        tag = generator.choice(TAGS)
        markup = generator.choice([f'<{tag} href="/ok">', f"<{tag}>", f"</{tag}>"])
        pieces.append(markup if generator.random() < 0.45 else escape(generator.choice(WORDS)))
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(4))
def test_rendered_markdown_shows_the_text_and_nothing_else(seed: int) -> None:
    generator = random.Random(seed)
    for _ in range(500):
        html = soup(generator)
        text, markdown, _ = written(html)
        page = LexborHTMLParser(PARSER.render(markdown))
        assert re.sub(r"\s", "", page.css("body")[0].text()) == re.sub(r"\s", "", text), html
        assert {link.attrs["href"] for link in page.css("a")} <= {"https://example.com/ok"}, html
        assert not page.css("script,img"), html


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<span>Publication Year</span><span>2013</span>", "Publication Year 2013"),
        ("<span>ISBN-13</span><!-- --><span><b>9780544</b></span>", "ISBN-13 9780544"),
        ("<span>Sofa</span><i class=icon></i><span>$45</span><span>In stock</span>", "Sofa $45 In stock"),
        ("<span>BOTE</span><span>Lowrider</span>", "BOTE Lowrider"),
        ("<span>Easy to use.</span><a href=/buy>Shop now</a>", "Easy to use. Shop now"),
        ("<b>Weight:</b>49 lbs", "Weight: 49 lbs"),
        ("<a href=/1>code quality</a><a href=/2>python</a><a href=/3>#ai</a>", "code quality python #ai"),
        ("标签：<a href=/1>经济</a><a href=/2>科技</a>", "标签：经济 科技"),
        ("<span>07:00</span><span>来源：央广网</span>", "07:00 来源：央广网"),
    ],
)
def test_fields_that_touch_are_set_apart(html: str, text: str) -> None:
    assert written(html)[0] == text


@pytest.mark.parametrize(
    "html",
    [
        "<span>T</span><span>here</span> <span>Securi</span><span>ng</span> <span>ACT</span><span>UARY</span>",
        "<a href=/1>Arte</a><a href=/1>mis</a> <a href=/2>MacBook</a>s",
        "<b>Java</b><i>Script</i> <span>Better</span>Help <span style=color:red>You</span><span>Tube</span>",
        "<span>json.</span><span>JSONDecoder</span> <span>$</span><span>19</span><span>.99</span>",
        "<code><span>xs:</span><span>Name</span></code> <span>std::</span><a href=/v>Vec</a>",
        "<span>CO</span><sub>2</sub> <span>5</span><span>th</span> <span>12:</span><span>30</span>",
        "据<a href=/1>国家</a><a href=/2>外汇</a>局<span>统计</span><span>4</span><span>小时</span><b>内</b>",
    ],
)
def test_styled_text_is_not_split(html: str) -> None:
    assert written(html)[0] == LexborHTMLParser(html).css("body")[0].text()


def test_the_space_between_links_is_outside_them() -> None:
    assert written("<a href=/1>a</a><a href=/2>b</a>")[1] == "[a](https://example.com/1) [b](https://example.com/2)"
