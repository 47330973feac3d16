import shutil
import subprocess
import sys

import pytest

from crawlstream import CrawlstreamError, corpus
from tests.crawlstream.corpus.texts import article, kind_of, page, row, write


def paths(hits):
    return [hit.url.split("/", 3)[3] for hit in hits]


@pytest.mark.parametrize(
    ("query", "kind"),
    [("the Penalties", ("en", "sports")), ("好吃的饺子", ("zh", "food")), ("債券", ("zh", "money"))],
)
def test_finds_pages_of_the_query(news, query, kind):
    hits = corpus.search(news, query, limit=5)
    assert [kind_of(hit.url) for hit in hits] == [kind] * 5
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_more_and_rarer_words_rank_higher_and_titles_count(news):
    filler = article("en", "food", "filler")
    write(news, [page("both", f"{filler} quince medlar"), page("one", f"{filler} quince apple")])
    write(news, [page("titled", filler, title="Quince")])
    assert paths(corpus.search(news, "quince medlar")) == ["both", "titled", "one"]


def test_snippet_is_the_passage_with_the_words(news):
    filler = article("en", "food", "filler")
    write(news, [page("a", f"A quince. {filler} Quinces and Medlars, stewed. {filler}")])
    assert "Quinces and Medlars, stewed." in corpus.search(news, "quince medlar")[0].snippet


def test_part_of_a_chinese_word_and_traditional_text_are_found(news):
    write(news, [page("a", "他毕业于北京大学。"), page("b", "颱風今天登陸，學校停課。")])
    assert paths(corpus.search(news, "北京")) == ["a"]
    assert [hit.snippet for hit in corpus.search(news, "台风")] == ["颱風今天登陸，學校停課。"]


@pytest.mark.parametrize("query", ["LG", "ＬＧ", "2012", "２０１２年"])
def test_full_width_letters_and_digits_match_plain_ones(news, query):
    write(news, [page("wide", "三星和ＬＧ的电视在２０１２年上市。"), page("plain", "海尔和LG的冰箱在2012年降价。")])
    assert sorted(paths(corpus.search(news, query, limit=2))) == ["plain", "wide"]


def test_query_syntax_is_plain_text(news):
    write(news, [page("a", "我们用 C++ 编写程序")])
    assert paths(corpus.search(news, '"medlar* NEAR( -编写 body:')) == ["a"]
    assert corpus.search(news, "medlar") == []
    with pytest.raises(CrawlstreamError, match="has no words"):
        corpus.search(news, "?!")


def test_index_catches_up_with_new_pages_and_versions(news):
    write(news, [page("a", "The quince is ripe.")])
    assert paths(corpus.search(news, "quince")) == ["a"]
    write(news, [page("a", "The medlar is ripe.", version=2), page("b", "A quince tree.")])
    assert paths(corpus.search(news, "quince")) == ["b"]
    assert paths(corpus.search(news, "ripe")) == ["a"]


def test_index_forgets_pages_that_are_gone(news):
    assert corpus.search(news, "penalty")
    shutil.rmtree(news / "pages")
    write(news, [page("a", "The quince is ripe.")])
    assert paths(corpus.search(news, "penalty quince")) == ["a"]


def test_a_built_index_is_searched_without_the_slow_libraries(news):
    corpus.search(news, "goal")
    code = "import sys, crawlstream.corpus as c; assert c.search(sys.argv[1], '足球 goal'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, news], capture_output=True, text=True, check=True).stdout
    assert not {"pyarrow", "sklearn", "numpy"} & set(loaded.split())


def test_a_damaged_index_is_named(news):
    corpus.search(news, "goal")
    next((news / "_corpus").iterdir()).write_bytes(b"rubbish" * 1000)
    with pytest.raises(CrawlstreamError, match="delete the file"):
        corpus.search(news, "goal")


@pytest.mark.parametrize("url", ["https://food.example/zh/food/3", "https://money.example/en/money/0"])
def test_similar_pages_share_the_subject(news, url):
    hits = corpus.similar(news, url)
    assert [kind_of(hit.url) for hit in hits] == [kind_of(url)] * 10
    assert url not in [hit.url for hit in hits]


def test_similar_follows_redirects_and_duplicates(news):
    url = "https://food.example/en/food/1"
    write(news, [row("copy", duplicate_of=row("en/food/1", host="food.example")["id"])], "duplicates")
    write(news, [row("moved", redirect_to=url)], "fetches")
    for other in ("https://news.example/copy", "https://news.example/moved", "HTTPS://Food.example/en/food/1#top"):
        assert corpus.similar(news, other) == corpus.similar(news, url)


def test_an_unknown_url_gets_advice(news):
    with pytest.raises(CrawlstreamError, match=r"Did you mean https://food\.example/en/food/1\?"):
        corpus.similar(news, "food.example/en/food/1")
    with pytest.raises(CrawlstreamError, match="corpus search"):
        corpus.similar(news, "https://elsewhere.example/nothing")
