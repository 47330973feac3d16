import fasttext
import numpy as np
import pytest

from crawlstream import CrawlstreamError, corpus
from tests.crawlstream.corpus.texts import kind_of, skip_without_gensim, words_of

skip_without_gensim()

from gensim.models import KeyedVectors  # noqa: E402


def train(news, method):
    return corpus.train_vectors(news, method=method, dimensions=16, epochs=60)


@pytest.mark.parametrize("method", ["cbow", "skipgram"])
def test_nearest_words_share_the_subject_after_loading(news, method):
    train(news, method)
    vectors = corpus.load_vectors(news)
    assert vectors.method == method
    assert {near.word for near in vectors.nearest("Bread", limit=3)} <= words_of("en", "food")
    assert {near.word for near in vectors.nearest("股票", limit=3)} <= words_of("zh", "money")


def test_fasttext_guesses_unseen_words_and_saves_its_own_format(news, tmp_path):
    train(news, "fasttext")
    vectors = corpus.load_vectors(news)
    assert vectors.nearest("dividends")[0].word in words_of("en", "money")
    (path,) = vectors.save(tmp_path / "words.bin")
    theirs = fasttext.load_model(str(path))["breads"]
    np.testing.assert_allclose(theirs / np.linalg.norm(theirs), vectors.words.get_vector("breads", True), atol=1e-5)


def test_doc2vec_gives_nearest_pages_and_saves_them(news, tmp_path):
    train(news, "doc2vec")
    vectors = corpus.load_vectors(news)
    assert kind_of(vectors.nearest("https://food.example/zh/food/0")[0].word) == ("zh", "food")
    words, pages = map(KeyedVectors.load_word2vec_format, vectors.save(tmp_path / "own.vec"))
    assert (len(pages), words.vector_size) == (90, 16)


def test_analogy_moves_from_c_as_from_a_to_b(news):
    words = KeyedVectors(3)
    places = {"man": [1, 0, 0], "woman": [0, 1, 0], "king": [1, 0, 1], "queen": [0, 1, 1], "prince": [2, 0, 1]}
    words.add_vectors(list(places), list(places.values()))
    assert corpus.Vectors(news, "cbow", words).analogy("man", "woman", "king")[0].word == "queen"


def test_mistakes_get_advice(news, tmp_path):
    vectors = corpus.load_vectors(news)
    with pytest.raises(CrawlstreamError, match="Try penalty"):
        vectors.nearest("penalti")
    with pytest.raises(CrawlstreamError, match="If the corpus has grown, train again"):
        vectors.nearest("zebrafish")
    with pytest.raises(CrawlstreamError, match="Add --method doc2vec"):
        vectors.nearest("https://example.com/page")
    with pytest.raises(CrawlstreamError, match=r"End it in \.vec"):
        vectors.save(tmp_path / "words.npy")
    (news / "_corpus/vectors-cbow.bin").write_bytes(b"5 100\nab")
    with pytest.raises(CrawlstreamError, match="Train again"):
        corpus.load_vectors(news)


def test_page_vectors_are_saved_without_a_warning(news, tmp_path, caplog):
    vectors = corpus.train_vectors(news, method="doc2vec", epochs=1)
    _, pages = vectors.save(tmp_path / "words.vec")
    assert [line.split()[0] for line in pages.read_text().splitlines()[1:]] == vectors.pages.index_to_key
    assert "count not present" not in caplog.text
