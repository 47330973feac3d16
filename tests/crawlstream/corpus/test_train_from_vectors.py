import gzip
from pathlib import Path

import pytest

from stream.errors import StreamError
from stream.topics import TopicModel
from stream.topics.vectors import read_vectors

GLOVE = "goal 1.0 0.1\nstriker 0.9 0.0\nbread 0.1 1.0\nonion 0.0 0.9\n. . . 0.5 0.5\n"
LABELS = "text,label\n" + "".join(
    f"{frame} {word},{label}\n"
    for frame in ("This is what they said about the", "We were all waiting there for the", "There was nothing but the")
    for word, label in (("goal", "sports"), ("bread", "food"))
)


@pytest.mark.parametrize("source", ["glove", "corpus"])
def test_vectors_teach_words_that_no_labelled_text_has(news, cli, source):
    Path("labels.csv").write_text(LABELS)
    Path("words.vec").write_text(GLOVE)
    if source == "corpus":
        cli("corpus vectors corpus --method skipgram --dimensions 16 --epochs 60 --out words.vec")
    cli("train labels.csv --out plain.bin")
    cli("train labels.csv --vectors words.vec")
    assert TopicModel(Path("plain.bin")).classify(["striker"], "en") is None
    model = TopicModel(Path("model.bin"))
    assert [model.classify([word], "en")[0] for word in ("striker", "onion")] == ["sports", "food"]


def test_headers_line_ends_and_compression_make_no_difference(tmp_path):
    (tmp_path / "a.txt").write_text(GLOVE)
    (tmp_path / "b.vec.gz").write_bytes(gzip.compress(f"\ufeff5 2\n{GLOVE}\n".replace("\n", " \r\n").encode()))
    plain, other = ({w: v.tolist() for w, v in read_vectors(tmp_path / name).items()} for name in ("a.txt", "b.vec.gz"))
    assert list(plain) == ["goal", "striker", "bread", "onion"]
    assert other == plain


@pytest.mark.parametrize("line", ["cake 0.5", "cake 0.5 0.5 0.5", "cake 0,5 0,5", "cake nan 1"])
def test_a_broken_line_is_named(tmp_path, line):
    (tmp_path / "a.txt").write_text(GLOVE + line)
    with pytest.raises(StreamError, match="line 6"):
        read_vectors(tmp_path / "a.txt")
