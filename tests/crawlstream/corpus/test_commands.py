"""The command line, the report, and bad input that all commands share."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser

from crawlstream import CrawlstreamError, corpus
from crawlstream.corpus import progress
from tests.crawlstream.corpus.texts import page, row, skip_without_gensim, write
from tests.product import run

COMMANDS = {
    "search corpus goal": "snippet",
    "similar corpus https://food.example/en/food/0": "snippet",
    "keywords corpus": "words",
    "topics corpus": "typical",
    "vectors corpus --out words.vec": "dimensions",
    "vectors corpus --analogy chef bread banker": "similarity",
    "quality corpus": "perplexity",
    "features corpus": "columns",
    "report corpus": "duplicates",
}
HOSTILE = "\x1b[2J\x9b2J\u202e[bold]<script>alert(1)</script>"


@pytest.mark.parametrize(("command", "key"), COMMANDS.items())
def test_prints_a_table_or_json_lines(news, cli, command, key):
    lines = cli(f"corpus {command} --json").stdout.splitlines()
    assert {key in json.loads(line) for line in lines} == {True}
    assert len(cli(f"corpus {command}").stdout.splitlines()) > min(20, len(lines))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_missing_or_empty_corpus_gets_advice(out, cli, command):
    with pytest.raises(CrawlstreamError, match="Give the folder that a crawl wrote"):
        cli(f"corpus {command}")
    assert not out.exists()
    write(out, [])
    with pytest.raises(CrawlstreamError, match="no pages yet"):
        cli(f"corpus {command}")


def test_one_page_is_enough_or_gets_advice(out):
    write(out, [page("a", "A ripe quince.")])
    assert corpus.search(out, "quince")[0].snippet == "A ripe quince."
    assert corpus.similar(out, "https://news.example/a") == []
    assert corpus.keywords(out)[0].words == ["quince", "ripe"]
    assert corpus.report(out, out / "report.html")["words"] == 3
    with pytest.raises(CrawlstreamError, match="Crawl more"):
        corpus.topics(out)
    skip_without_gensim()
    with pytest.raises(CrawlstreamError, match="Crawl more"):
        corpus.train_vectors(out)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("topics corpus --name sports", "--name 2,5=sports"),
        ("topics corpus --name 1=a --name 1=b", "named twice"),
        ("topics corpus --name 1=a --count 5", "last run"),
        ("keywords corpus --language fr", "en, zh"),
        ("features corpus --column price=scale", "no records"),
        ("features corpus --out corpus/pages", "inside the corpus"),
        ("report corpus --out corpus", "is a folder"),
    ],
)
def test_wrong_options_get_advice(news, cli, command, message):
    with pytest.raises(CrawlstreamError, match=message):
        cli(f"corpus {command}")


def test_a_missing_extra_is_named(news):
    code = "import sys; sys.modules['sklearn'] = None; from crawlstream.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", code, "corpus", "topics", news], capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert f'{shlex.quote(sys.executable)} -m pip install ".[corpus]"' in result.stderr


def test_vectors_say_how_to_get_gensim(monkeypatch):
    monkeypatch.delitem(sys.modules, "crawlstream.corpus.embeddings", raising=False)
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(CrawlstreamError, match=r"python[\d.]*'? scripts/install_gensim\.py$"):
        corpus.train_vectors("corpus")


def test_progress_goes_to_standard_error_only_when_asked_for(news, cli, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_PLAIN_LINE_EVERY", -1)
    corpus.keywords(news)
    assert capsys.readouterr().err == ""
    assert "Training, pass 1 of 1: 90 of 90" in cli("corpus vectors corpus --epochs 1").stderr


def test_crawled_text_cannot_command_the_terminal(news, cli):
    write(news, [page("a", f"quince {HOSTILE}", title=HOSTILE)])
    table, line = cli("corpus search corpus quince").stdout, cli("corpus search corpus quince --json").stdout
    assert not set("\x1b\x9b\u202e") & set(table + line)
    assert "[bold]" in table
    assert json.loads(line)["title"] == HOSTILE


def test_report_counts_what_is_there_and_keeps_crawled_text_as_text(news, cli):
    write(news, [page(HOSTILE, "spam and eggs " * 50, topic='"><img src=x>')])
    write(news, [row("copy"), row("copy2"), row("near", text="nearly")], "duplicates")
    totals = json.loads(cli("corpus report corpus --json").stdout)
    assert totals | {"words": 0} == {"pages": 91, "words": 0, "hosts": 4, "duplicates": 3, "low_quality": 1}
    tree = LexborHTMLParser(Path("report.html").read_text())
    assert not tree.css("script, img, link, [src], [href]")
    assert {"Sizes", "Languages", "Topics", "Hosts", "Duplicates", "Quality"} <= {h.text() for h in tree.css("h2")}
    bars = {line.css_first("th").text(): line.css("td")[1].text() for line in tree.css(".bars tr")}
    assert bars.items() >= {"zh": "45", "food": "30", '"><img src=x>': "1", "exact copies": "2"}.items()
    assert "<script>alert(1)</script>" in tree.css_first(".list").text()
    unscored = Path("report.html").read_text()
    cli("corpus quality corpus")
    cli("corpus report corpus")
    assert Path("report.html").read_text() == unscored


def test_chinese_survives_an_ascii_terminal(news):
    table, lines = (
        run("corpus", "search", news, "饺子", *more, env={"PYTHONIOENCODING": "ascii"}) for more in ([], ["--json"])
    )
    assert r"\u997a\u5b50" in table.stdout
    assert "饺子" in json.loads(lines.stdout.splitlines()[0])["snippet"]
