import random

import numpy as np
import pytest

from crawlstream import corpus
from crawlstream.corpus.bigrams import Bigrams
from crawlstream.corpus.garbling import garbled_share
from crawlstream.corpus.scoring import CUT
from crawlstream.export import export_corpus
from tests.crawlstream.corpus.texts import article, page, write
from tests.product import rows


def spoilt(language):
    text = article(language, "food", "spoilt")
    words = page("", text)["tokens"]
    random.Random(0).shuffle(words)
    return [
        page(f"bad/{language}/shuffled", (" " if language == "en" else "").join(words)),
        page(f"bad/{language}/repeated", text[:80] * 8),
        page(f"bad/{language}/misread", text.replace(".", "…").encode().decode("cp1252", "replace")),
    ]


def test_the_cut_divides_articles_from_spoilt_ones(news):
    bad = [*spoilt("en"), *spoilt("zh"), page("bad/wordless", "?!")]
    scores = corpus.quality(write(news, bad))
    assert {row.url for row in scores if row.quality < CUT} == {row["url"] for row in bad}
    by_path = {row.url.partition("/bad/")[2]: row for row in scores}
    assert by_path["en/shuffled"].perplexity > 2 * by_path[""].perplexity
    assert by_path["zh/repeated"].repetition > 0.8


def test_scores_replace_the_dataset_and_cover_every_version_for_export(news, tmp_path):
    corpus.quality(news)
    write(news, [page("a", "spam and eggs " * 50), page("a", article("en", "food", "a"), version=2)])
    assert len(corpus.quality(news)) == 91
    assert [row["id"] for row in rows(news, "quality")] == [row["id"] for row in rows(news)]
    assert export_corpus(news, tmp_path / "good.jsonl", min_quality=CUT).rows == 91


def test_a_lone_page_in_its_language_is_not_punished(news, caplog):
    write(news, [page("de", "Die Größe der Stadt überrascht viele Gäste, die zum ersten Mal über die Brücke kommen.")])
    (lone,) = [row for row in corpus.quality(news) if row.url.endswith("/de")]
    assert (lone.fluency, lone.quality) == (None, 1)
    assert "not judged in 1 page" in caplog.text


def test_a_page_gains_nothing_from_having_been_learnt():
    random = np.random.default_rng(0)
    hashes = random.integers(0, 2**64, 50, np.uint64)
    model, own = Bigrams(), random.choice(hashes, 300)
    model.learn(random.choice(hashes, 300))
    before = model.surprise(own, learnt=False)
    model.learn(own)
    assert model.surprise(own, learnt=True) == pytest.approx(before)


@pytest.mark.parametrize(
    ("written", "read_as"),
    [("utf-8", "gbk"), ("utf-8", "latin-1"), ("gbk", "utf-8"), ("gbk", "big5"), ("gbk", "cp1252")],
)
def test_wrong_decodings_of_chinese_are_garbled(written, read_as):
    assert garbled_share(article("zh", "money", 0).encode(written).decode(read_as, "replace")) > 0.25


@pytest.mark.parametrize(
    "text",
    [
        "颱風今天登陸，學校宣布停課，請民眾留在家中。",
        "東京の駅で働く彼は、毎朝図書館に寄ります。",
        "L’été à Besançon : « déjà vu », naïveté et cœur.",
        "Съешь ещё этих мягких французских булок.",
    ],
)
def test_sound_text_is_not_garbled(text):
    assert garbled_share(text * 5) < 0.05
