import json
import re
from pathlib import Path

import pytest

from crawlstream import CrawlstreamError, analyse, corpus
from tests.crawlstream.corpus.texts import WORDS, article, kind_of, page, words_of, write

TUTORIAL = Path(__file__).parents[3] / "docs/own-classifier.md"


def test_plsa_finds_each_subject_in_each_language(news):
    themes = corpus.topics(news, count=6)
    assert {kind_of(theme.typical[0].url) for theme in themes} == set(WORDS)
    for theme in themes:
        assert theme.pages == 15
        assert len(set(theme.words) & words_of(*kind_of(theme.typical[0].url))) >= 8


def test_lda_keeps_a_subject_together(news):
    themes = corpus.topics(news, count=6, method="lda", language="en-GB")
    assert sum(theme.pages for theme in themes) == 45
    assert len({kind_of(typical.url) for typical in themes[0].typical}) == 1


def test_labels_go_to_the_named_themes_even_after_the_crawl_has_grown(news, tmp_path):
    kinds = {theme.number: kind_of(theme.typical[0].url)[1] for theme in corpus.topics(news, count=6)}
    write(news, [page("later", article("en", "food", "later"))])
    names = {number: subject for number, subject in kinds.items() if subject != "money"}
    assert corpus.write_labels(news, names, tmp_path / "labels.jsonl") == {"food": 30, "sports": 30}
    rows = [json.loads(line) for line in (tmp_path / "labels.jsonl").read_text().splitlines()]
    assert all(kind_of(row["url"])[1] == row["label"] for row in rows)


def test_naming_mistakes_get_advice(news, tmp_path):
    with pytest.raises(CrawlstreamError, match="First run"):
        corpus.write_labels(news, {1: "a", 2: "b"}, tmp_path / "labels.jsonl")
    corpus.topics(news, count=3)
    for names, message in [({1: "a", 4: "b"}, "from 1 to 3"), ({1: "a", 2: "a"}, "two labels")]:
        with pytest.raises(CrawlstreamError, match=message):
            corpus.write_labels(news, names, tmp_path / "labels.jsonl")
    with pytest.raises(CrawlstreamError, match="Give --count 45 or less"):
        corpus.topics(news, count=50)


def test_the_tutorial_leads_from_no_labels_to_a_classifier(news, cli):
    """Runs its commands as written, and plays the reader only in choosing the themes' numbers."""
    blocks = re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(), re.DOTALL)
    commands = [line.removeprefix("crawlstream ") for block in blocks for line in block.splitlines()]
    Path("saved").mkdir()
    for language, subject in WORDS:
        Path(f"saved/{language}-{subject}.html").write_text(f"<p>{article(language, subject, 'unseen')}</p>")
    numbers = {}
    for command in commands:
        printed = cli(re.sub(r"[\d,]+=(\w+)", lambda m: f"{','.join(numbers[m[1]])}={m[1]}", command)).stdout
        for number, words in re.findall(r"^(\d+) +\d+ +(.+)", printed, re.MULTILINE):
            _, subject = max(WORDS, key=lambda kind: len(words_of(*kind) & set(words.split())))
            numbers.setdefault(subject, []).append(number)
    for file in Path("saved").iterdir():
        assert analyse(file.read_text(), model="model.bin").topic == file.stem.partition("-")[2]
