import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from crawlstream.cli.models import evaluate, train
from crawlstream.errors import CrawlstreamError
from stream.errors import StreamError
from stream.topics import TopicModel

ROWS = """text,label
The striker scored a goal in the match,ball games
The keeper saved the penalty in that match,ball games
球队在比赛中进球获胜,ball games
这场比赛球队输了,ball games
Bake the bread in a hot oven,烹饪
Leave the bread and the soup in the oven,烹饪
把面包放进烤箱,烹饪
烤箱里的面包熟了,烹饪
"""


@pytest.fixture(autouse=True)
def folder_with_rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text(ROWS)


def run(command):
    app = typer.Typer()
    app.command()(train)
    app.command()(evaluate)
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_a_few_rows_make_a_working_model():
    assert "Languages: en, zh" in run("train rows.csv --out models/mine.bin")
    model = TopicModel(Path("models/mine.bin"))
    assert model.topics == ["ball games", "烹饪"]
    assert model.classify(["烤箱"], "zh")[0] == "烹饪"
    assert model.classify(["goal"], "en")[0] == "ball games"
    assert model.classify(["goal"], "de") is None


def test_training_uses_the_dictionary():
    Path("words").write_text("放进烤箱\n")
    run("train rows.csv --dictionary words")
    assert TopicModel(Path("model.bin")).classify(["放进烤箱"], "zh")[0] == "烹饪"


@pytest.mark.parametrize(("option", "note"), [("", "cross-validated"), ("--train rows.csv", "learnt from")])
def test_evaluate_prints_classes_confusion_and_baselines(option, note):
    pytest.importorskip("sklearn")
    run("train rows.csv")
    Path("check.csv").write_text(ROWS + "Bake the bread in the oven before the soup,ball games\n")
    output = run(f"evaluate check.csv --model model.bin {option}")
    assert re.search(r"ball games +1.000 +0.800 +0.889 +5\n", output)
    assert re.search(r"ball games +4 +1\n烹饪 +0 +4\n", output)
    assert re.search(r"model +0.889.*\nnaive Bayes +0.\d+.*\nk nearest neighbours +0.\d+", output)
    assert note in output


def test_evaluate_without_scikit_learn_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    Path("check.csv").write_text("text,label\nThe striker scored and the team won the league,sports\nno label,\n")
    output = run("evaluate check.csv")
    assert re.search(r"sports +1.000 +1.000", output)
    assert "`corpus` extra" in output
    assert "for want of a text or a label: 1" in output


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train absent.csv", "Cannot read absent.csv"),
        ("train rows.csv --label-column kind", "no column 'kind'"),
        ("train one.csv", "two classes or more"),
        ("train rows.csv --label-column text --text-column label", "8 labels for 8"),
        ("train rows.csv --out rows.csv", "one of the inputs"),
        ("train rows.csv --out one.csv/model.bin", "Cannot write"),
        ("evaluate rows.csv --model one.csv", "not a fastText model"),
        ("evaluate rows.csv", "None of the labels"),
    ],
)
def test_bad_input_names_the_cause(command, message):
    Path("one.csv").write_text(ROWS.replace("烹饪", "ball games"))
    with pytest.raises(StreamError, match=message):
        run(command)


def test_a_crawls_folder_is_neither_labels_nor_a_place_for_the_model():
    Path("corpus/pages").mkdir(parents=True)
    Path("corpus/pages/0-schema.parquet").touch()
    with pytest.raises(StreamError, match="Give corpus/pages"):
        run("train corpus")
    with pytest.raises(CrawlstreamError, match="inside the corpus"):
        run("train rows.csv --out corpus/pages/model.bin")
    assert not Path("corpus/pages/model.bin").exists()


def test_importing_the_commands_loads_no_model_library():
    script = "import sys, crawlstream.cli.models; print({'numpy', 'fasttext', 'pycld2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
