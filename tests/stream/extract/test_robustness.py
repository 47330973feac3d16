"""Any HTML gives a result of a size in proportion to it."""

import json
import random
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from stream.extract import extract
from stream.extract.model import Model, shipped

URL = "https://ann:secret@example.com/a"
PIECES = [
    *(f"<{tag}>" for tag in ("p", "h1", "h2", "li", "ol", "dt", "dd", "table", "tr", "td", "th", "pre", "nav", "sup")),
    *(f"</{tag}>" for tag in ("p", "h1", "a", "table", "div", "svg", "title", "body")),
    "<title>", "<svg>", "<math>", "<frameset>", "<template>", "<br>", "<div class id hidden>", "<a href>", "<a href=x>",
    "<a href='http://['>", "<img src=i.png width=²>", "<img srcset>", "<td colspan=² rowspan=0>", "<ol start=-1>",
    "<base href=//u:secret@h>", "<link rel=canonical href=c>", "<meta name content>", "<time datetime>",
    "<meta name=generator content=DocBook>", "<meta name=author content='&amp;#xD800;&amp;#27;'>", "<b class=author>",
    "words, and more words.", "作者：", "王小明", "2026年13月1日", "By ", " | ", "\0", "\x1b[2J", "\u200b", "😀", " ",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(3))
def test_tag_soup(seed: int) -> None:
    generator = random.Random(seed)
    for _ in range(300):
        html = "".join(generator.choices(PIECES, k=generator.randrange(40)))
        page = extract(LexborHTMLParser(html), generator.choice([URL, URL, "", "file:///a"]))
        assert bool(page.text) <= bool(page.markdown), html
        assert "\x1b" not in f"{page.text}{page.markdown}{page.title}{page.author}", html
        assert "secret" not in f"{page.images}{page.canonical}", html
        assert "secret@example" not in page.markdown, html


def random_json(generator: random.Random, depth: int) -> object:
    keys = ["@type", "@graph", "@id", "author", "name", "headline", "datePublished", "description", "mainEntity"]
    if depth == 0 or generator.random() < 0.2:
        return generator.choice([None, 1, 2.5, True, "", "Article", "2026-01-02"])
    if generator.random() < 0.3:
        return [random_json(generator, depth - 1) for _ in range(generator.randrange(3))]
    return {key: random_json(generator, depth - 1) for key in generator.sample(keys, 4)}


def test_json_ld_of_any_shape() -> None:
    generator = random.Random(0)
    for _ in range(300):
        value = {"@type": "Article", "@graph": random_json(generator, 4)}
        page = extract(LexborHTMLParser(f'<script type="application/ld+json">{json.dumps(value)}</script>'), URL)
        assert json.loads(page.json_ld or "") == [value]
        assert page.published in (None, "2026-01-02")


@pytest.mark.parametrize(
    "source", ['{"a":' * 5000 + "1" + "}" * 5000, '{"a":' * 200 + "1" + "}" * 200, '{"a":"\\ud800"}']
)
def test_unreadable_json_ld_is_left_out(source: str) -> None:
    assert extract(LexborHTMLParser(f'<script type="application/ld+json">{source}</script>'), URL).json_ld is None


@pytest.mark.parametrize("generator", ["", "<meta name=generator content=DocBook>"])
@pytest.mark.parametrize(
    ("start", "unit"),
    [
        ("", "<div>word "),
        ("", "<ul><li>word "),
        ("", "<blockquote>word "),
        ("", "<ul>word "),
        ("", "<span><b>word "),
        ("", "<table><tr><td>word "),
        ("<table>", "<tr><td colspan=1000 rowspan=60000>word<td>word"),
        ("<table><tr>" + "<td>word" * 5000, "<tr><td>word"),
    ],
    ids=lambda value: value[:24],
)
def test_deep_and_wide_pages(generator: str, start: str, unit: str) -> None:
    html = generator + start + unit * 5000
    page = extract(LexborHTMLParser(html), URL)
    assert "word" in page.text
    assert len(page.markdown) < 10 * len(html)


def test_a_dump_of_data_is_kept_whole() -> None:
    assert extract(LexborHTMLParser("<p>x" * 40_000), URL).text.count("x") == 40_000


def test_a_saved_model_loads_unchanged(tmp_path: Path) -> None:
    shipped().save(tmp_path / "model.npz")
    for saved, loaded in zip(shipped(), Model.load(tmp_path / "model.npz"), strict=True):
        assert all((before == after).all() for before, after in zip(saved, loaded, strict=True))
