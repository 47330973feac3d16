"""The corpus tools and `latest_pages` agree on which pages there are."""

import json
import os

import pytest

import crawlstream
from crawlstream import corpus
from tests.crawlstream.corpus.texts import page, row, write
from tests.product import path_of
from tests.web import Reply, html, prose, redirect


def found(out, word):
    return sorted(path_of(hit.url) for hit in corpus.search(out, word))


def test_pages_that_go_or_move_in_a_refresh_leave_every_tool(serve, out, tmp_path):
    names = ["/stays", "/goes", "/moves"]
    web = serve({"/": html(0, names), **{name: html(0, text=f"Quince. {prose(name)}") for name in names}})
    (tmp_path / "rules.toml").write_text("[page.fields]\ntitle = 'title'")
    options = {"delay": 0, "processes": 1, "wrapper": tmp_path / "rules.toml"}
    crawlstream.crawl(web.url(), out, **options)
    assert found(out, "quince") == sorted(names)
    files = sorted((out / "pages").iterdir())

    web.pages |= {"/goes": Reply(status=410), "/moves": redirect(web.url("/logo"), 301)}
    crawlstream.crawl(web.url(), out, refresh=True, **options)
    assert sorted((out / "pages").iterdir()) == files
    assert found(out, "quince") == ["/stays"]
    with pytest.raises(crawlstream.CrawlstreamError, match="has gone or moved"):
        corpus.similar(out, web.url("/goes"))
    for urls in (
        crawlstream.latest_pages(out, "url")["url"].to_pylist(),
        corpus.features(out).rows["url"],
        corpus.record_features(out, {"title": "onehot"}).rows["url"],
    ):
        assert sorted(map(path_of, urls)) == ["/", "/stays"]


def test_of_imported_captures_of_one_page_the_newest_counts(out, tmp_path):
    file = tmp_path / "page.html"
    for word, saved_at in (("Quince", 2e8), ("Medlar", 3e8), ("Damson", 1e8)):
        file.write_text(html(0, text=f"{word}. {prose(word)}"))
        os.utime(file, (saved_at, saved_at))
        crawlstream.import_files(file, out, processes=1)
    assert [text[:6] for text in crawlstream.latest_pages(out, "text")["text"].to_pylist()] == ["Medlar"]
    assert [hit.snippet[:6] for hit in corpus.search(out, "quince medlar damson")] == ["Medlar"]


@pytest.mark.parametrize("earlier", [1, 2])
def test_the_newest_capture_counts_however_its_url_is_spelt(out, earlier):
    captures = [page("a", f"Capture {number}.", version=number + 1) for number in range(earlier)]
    captures.append(page("a?utm_source=feed", "The newest.", version=9))
    write(out, [own | {"version": 1} for own in captures])
    assert crawlstream.latest_pages(out, "text")["text"].to_pylist() == ["The newest."]


def test_a_page_that_lives_on_as_a_duplicate_is_found_and_its_records_count_once(out):
    old, new = page("old", "The quince is ripe."), row("new")
    write(out, [old])
    write(out, [own | {"rule": "item", "index": 0, "fields": json.dumps({"n": 1})} for own in (old, new)], "records")
    write(out, [row("old", 2, visit=1, outcome="gone")], "fetches")
    with pytest.raises(crawlstream.CrawlstreamError, match="has gone or moved"):
        corpus.search(out, "quince")
    write(out, [new | {"duplicate_of": old["id"]}], "duplicates")
    assert found(out, "quince") == ["/new"]
    assert corpus.record_features(out, {"n": "onehot"}).rows["url"] == [new["url"]]
