"""Keywords and matrices of words."""

import csv

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from crawlstream import corpus
from crawlstream.corpus import terms
from tests.crawlstream.corpus.texts import articles, page, words_of, write


@pytest.mark.parametrize("by", ["topic", "host"])
@pytest.mark.parametrize("language", ["en", "zh"])
def test_keywords_of_a_group_are_its_own(news, by, language):
    rows = corpus.keywords(news, by=by, words=5, language=language)
    assert [row.pages for row in rows] == [15] * 3
    for row in rows:
        assert len(set(row.words) & words_of(language, row.name.removesuffix(".example"))) == 5


def test_keywords_do_not_depend_on_how_batches_are_summed(news, monkeypatch):
    whole = corpus.keywords(news, words=100)
    monkeypatch.setattr(terms, "_PENDING_VALUES", 1)
    for one, other in zip(whole, corpus.keywords(news, words=100), strict=True):
        assert one.scores == pytest.approx(other.scores, abs=2e-4)


def test_keywords_of_a_page_are_of_its_latest_version(news):
    write(news, [page("a", "The quince and the quince, 42 times, in bread.", version=2), page("a", "A medlar.")])
    write(news, [page("empty", "", tokens=None)])
    *_, found, empty = corpus.keywords(news, by="page")
    assert (found.name, found.words) == ("https://news.example/a", ["quince", "times", "bread"])
    assert empty.words == []


@pytest.mark.parametrize(
    ("weight", "options"),
    [
        ("tfidf", {"sublinear_tf": True}),
        ("count", {"use_idf": False, "norm": None}),
        ("onehot", {"use_idf": False, "norm": None, "binary": True}),
    ],
)
def test_matrix_equals_scikit_learns(news, weight, options):
    made, rows = corpus.features(news, weight=weight, max_words=40), articles()
    reference = TfidfVectorizer(analyzer=list, vocabulary=made.vocabulary, **options)
    expected = reference.fit_transform([row["tokens"] for row in rows])
    assert made.matrix.shape == (90, 40)
    np.testing.assert_allclose(made.matrix.toarray(), expected.toarray(), atol=1e-6)
    assert made.rows["id"] == [row["id"] for row in rows]


def test_saved_matrix_lines_up_with_its_vocabulary_and_rows(out, tmp_path):
    write(out, [page("a,b", "fig fig plum"), page("c", "饺子 plum")])
    corpus.features(out, weight="count").save(tmp_path / "made")
    assert (tmp_path / "made/vocabulary.txt").read_text().split() == ["plum", "fig", "饺子"]
    assert sparse.load_npz(tmp_path / "made/matrix.npz").toarray().tolist() == [[1, 2, 0], [1, 0, 1]]
    rows = csv.DictReader((tmp_path / "made/rows.csv").read_text().splitlines())
    assert [row["url"] for row in rows] == ["https://news.example/a,b", "https://news.example/c"]
