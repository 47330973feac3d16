import csv
import gzip
import json
import random
import re
import subprocess
import sys
from datetime import date, datetime
from xml.etree import ElementTree

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from crawlstream.errors import CrawlstreamError
from crawlstream.export import compact_corpus, export_corpus
from crawlstream.export.excel import MAX_CELL, write_xlsx
from crawlstream.export.rows import Filters, Rows
from tests.product import rows, run

PIECES = ["中文", "😀", '"', "'", ",", ";", "\n", "\t", " ", "<r>", "</r>", "&amp;", "]]>", "=1+1", "\\", "a", "é", "-"]


def exported(corpus, tmp_path, **options):
    export_corpus(corpus, tmp_path / "out.jsonl", **options)
    return [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def sheets(path):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(path)}


@pytest.mark.parametrize("seed", range(3))
def test_any_text_survives_every_format(corpus, tmp_path, seed):
    chance = random.Random(seed)
    texts = ["<r>a & <b></r>", *("".join(chance.choices(PIECES, k=chance.randint(1, 6))) for _ in range(200))]
    corpus.add("pages", [{"text": text} for text in texts])
    for suffix in ("csv", "xml", "xlsx", "parquet", "jsonl.gz"):
        assert export_corpus(corpus, tmp_path / f"out.{suffix}", columns="id,text").rows == len(texts)

    assert [
        json.loads(line)["text"] for line in gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines()
    ] == texts
    assert [row.findtext("text") for row in ElementTree.parse(tmp_path / "out.xml").getroot()] == texts
    assert [text for _, text in sheets(tmp_path / "out.xlsx")["pages"][1:]] == texts
    assert pq.read_table(tmp_path / "out.parquet")["text"].to_pylist() == texts
    for row, text in zip(read_csv(tmp_path / "out.csv"), texts, strict=True):
        assert row["text"] in (text, f"'{text}")
        assert not re.match(r"\s*[=+@-]", row["text"])


def test_formulas_stay_text_and_numbers_stay_numbers(corpus, tmp_path):
    corpus.add_records({"=name": "=SUM(A1:A9)", "change": -5, "code": 12345678901234567, "old": "1850-01-02"})
    for name in ("out.csv", "out.xlsx"):
        export_corpus(corpus, tmp_path / name, dataset="records", columns=["=name", "change", "code", "old"])
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf'=name,")
    assert list(read_csv(tmp_path / "out.csv")[0].values())[:2] == ["'=SUM(A1:A9)", "-5"]
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        ("=SUM(A1:A9)", "s"),
        (-5, "n"),
        ("12345678901234567", "s"),
        ("1850-01-02", "s"),
    ]


def test_long_text_goes_on_in_further_columns(corpus, tmp_path, caplog):
    long = "字" * (MAX_CELL - 1) + "😀" * 20_000
    corpus.add("pages", [{"text": "short", "title": "一"}, {"text": long, "title": "二"}])
    export_corpus(corpus, tmp_path / "out.xlsx", columns="text,title")
    header, short, (*parts, title) = sheets(tmp_path / "out.xlsx")["pages"]
    assert header == ("text", "text (2)", "text (3)", "title")
    assert short == ("short", None, None, "一")
    assert ("".join(parts), title) == (long, "二")
    assert max(len(part.encode("utf-16-le")) for part in parts) <= 2 * MAX_CELL
    assert "too long for a cell" in caplog.text
    export_corpus(corpus, tmp_path / "out.csv")
    assert "1 cells are too long for Excel" in caplog.text


def test_rows_go_on_in_further_sheets(corpus, tmp_path, caplog):
    ids = corpus.add("pages", [{}] * 5)
    with (tmp_path / "out.xlsx").open("wb") as file:
        write_xlsx(Rows(str(corpus.path), "pages", Filters()), file, rows_per_sheet=2)
    found = sheets(tmp_path / "out.xlsx")
    assert list(found) == ["pages", "pages 2", "pages 3"]
    assert [row[0] for sheet in found.values() for row in sheet[1:]] == ids
    assert "fill 3" in caplog.text


def test_xml_survives_control_characters_and_odd_names(corpus, tmp_path, caplog):
    corpus.add_records({"unit price": "a\0b\rc", "标签": ["x", "y"]})
    export_corpus(corpus, tmp_path / "out.xml", dataset="records")
    (row,) = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert row.findtext("field[@name='unit price']") == "a\ufffdb\rc"
    assert [item.text for item in row.find("标签")] == ["x", "y"]
    assert "U+FFFD" in caplog.text


def test_fields_become_the_narrowest_columns_that_hold_them(corpus, tmp_path):
    corpus.add_records({"n": 1, "p": 2, "d": "2024-01-02", "t": "2024-01-02", "m": 5, "l": "a", "x": "2024-13-45"})
    corpus.add_records({"n": 2, "p": 2.5, "d": None, "t": "2024-01-02T03:04:05", "m": "five", "l": ["b", "c"]})
    export_corpus(corpus, tmp_path / "out.parquet", dataset="records", columns="n,p,d,t,m,l,x")
    table = pq.read_table(tmp_path / "out.parquet")
    assert table.schema.field("n").type == pa.int64()
    assert table.to_pydict() == {
        "n": [1, 2],
        "p": [2.0, 2.5],
        "d": [date(2024, 1, 2), None],
        "t": [datetime(2024, 1, 2), datetime(2024, 1, 2, 3, 4, 5)],
        "m": ["5", "five"],
        "l": [["a"], ["b", "c"]],
        "x": ["2024-13-45", None],
    }


@pytest.mark.parametrize("seed", range(3))
def test_filters_agree_with_a_plain_loop(corpus, tmp_path, seed):
    chance = random.Random(seed)
    choices = {"topic": ["food", "games", None], "language": ["zh", "en", None], "host": ["a.test", "b.test"]}
    pages = [{name: chance.choice(values) for name, values in choices.items()} for _ in range(90)]
    ids = corpus.add("pages", pages[:40]) + corpus.add("pages", pages[40:])
    scores = [chance.random() for _ in ids]
    corpus.add("quality", [{"id": id_, "quality": score} for id_, score in zip(ids, scores, strict=True)])
    for _ in range(8):
        wanted = {name: [chance.choice(values[:2])] for name, values in choices.items() if chance.random() < 0.5}
        least = chance.choice([None, 0.5])
        expected = [
            id_
            for id_, page, score in zip(ids, pages, scores, strict=True)
            if all(page[name] in values for name, values in wanted.items()) and score >= (least or 0)
        ]
        assert [row["id"] for row in exported(corpus, tmp_path, min_quality=least, **wanted)] == expected


def test_a_host_or_language_may_be_written_as_elsewhere(corpus, tmp_path):
    ids = corpus.add("pages", [{"host": "xn--fiq228c.test", "language": "zh"}, {"language": "zh"}, {"language": "en"}])
    for host in ("中文.test:8080", "https://中文.test/a"):
        assert [row["id"] for row in exported(corpus, tmp_path, host=host)] == ids[:1]
    assert [row["id"] for row in exported(corpus, tmp_path, language="zh-CN")] == ids[:2]


def test_a_filter_keeps_its_place_across_row_groups_and_batches(corpus, tmp_path):
    chosen = [0, 2047, 2048, 2499, 5000, 7100]
    ids = corpus.add("pages", [{"topic": "food" if number in chosen else None} for number in range(7400)])
    file = max((corpus.path / "pages").iterdir(), key=lambda path: path.stat().st_size)
    pq.write_table(pq.read_table(file), file, row_group_size=2500)
    assert [row["id"] for row in exported(corpus, tmp_path, topic=["food"])] == [ids[number] for number in chosen]


def test_unscored_pages_are_counted_whatever_else_has_a_score(corpus, tmp_path, caplog):
    scored, _, _ = corpus.add("pages", [{}, {}, {}])
    corpus.add("quality", [{"id": id_, "quality": 0.9} for id_ in (scored, "of a deleted file", "of another")])
    assert [row["id"] for row in exported(corpus, tmp_path, min_quality=0.5)] == [scored]
    assert "2 page(s) have no quality yet" in caplog.text


def test_records_take_the_topic_of_their_page_or_of_the_page_it_repeats(corpus, tmp_path):
    food, games = corpus.add("pages", [{"topic": "food"}, {"topic": "games"}])
    (copy,) = corpus.add("duplicates", [{"duplicate_of": food}])
    for id_, name in ((food, "rice"), (games, "go"), (copy, "noodles")):
        corpus.add_records({"name": name}, id=id_)
    corpus.add_records({"other": 1}, id=food, rule="second")
    found = exported(corpus, tmp_path, dataset="records", topic="Food", rule="item")
    assert [row["name"] for row in found] == ["rice", "noodles"]
    assert "other" not in found[0]


def test_a_folder_gets_each_page_once_and_keeps_names_inside_it(corpus, tmp_path):
    page = {
        "text": "正文",
        "markdown": "# 正文",
        "title": 'a: "b"\n---',
        "host": "..",
        "url": "http://x/../../%2e%2e/新闻",
    }
    corpus.add("pages", [page, page | {"version": 2}, page | {"url": "http://x/" + "长" * 900}])
    assert export_corpus(corpus, f"{tmp_path}/texts/").added == 3
    corpus.add("pages", [page])
    assert export_corpus(corpus, tmp_path / "texts").added == 1
    assert [path.read_text() for path in (tmp_path / "texts").glob("*/*")] == ["正文\n"] * 4
    export_corpus(corpus, f"{tmp_path}/notes/", markdown=True)
    _, front, body = next((tmp_path / "notes").glob("*/*.md")).read_text().split("---\n")
    assert (yaml.safe_load(front)["title"], body) == (page["title"], "\n# 正文\n")


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("out.pdf", {}, "Cannot tell the format"),
        ("out.csv", {"columns": "titel"}, "Did you mean 'title'"),
        ("out.csv", {"dataset": "page"}, "Did you mean 'pages'"),
        ("out.csv", {"dataset": "records"}, "records/.*--wrapper"),
        ("out.csv", {"rule": "item"}, "--dataset records"),
        ("out.csv", {"min_quality": 0.5}, "corpus quality"),
        ("out.csv", {"min_quality": 50}, "from 0 to 1"),
        ("out.csv", {"markdown": True}, "--markdown has no meaning"),
        ("texts/", {"dataset": "fetches"}, "Only pages"),
        ("corpus/pages/out.csv", {}, "inside the corpus"),
    ],
)
def test_bad_requests_name_their_mend_and_write_nothing(corpus, tmp_path, target, options, message):
    with pytest.raises(CrawlstreamError, match=message):
        export_corpus(corpus, f"{tmp_path}/{target}", **options)
    assert not (tmp_path / target).exists()


def test_another_crawls_dataset_is_no_target(corpus, tmp_path):
    (other := tmp_path / "other" / "pages").mkdir(parents=True)
    (other / "0-schema.parquet").touch()
    for work in (export_corpus, compact_corpus):
        with pytest.raises(CrawlstreamError, match="inside the corpus"):
            work(corpus, other / "out.csv")


def test_a_damaged_file_is_named_and_the_earlier_export_stays(corpus, tmp_path):
    corpus.add("pages", [{}])
    export_corpus(corpus, tmp_path / "out.csv")
    (corpus.path / "pages" / "torn.parquet").write_bytes(b"PAR1 torn")
    for work in (export_corpus, lambda source, _: compact_corpus(source, tmp_path / "new")):
        with pytest.raises(CrawlstreamError, match=r"torn\.parquet"):
            work(corpus, tmp_path / "out.csv")
    assert len(read_csv(tmp_path / "out.csv")) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus", "out.csv"]


def test_compact_keeps_every_row_and_column(corpus, tmp_path):
    pq.write_table(pa.table({"id": ["from an older version"]}), corpus.path / "pages" / "0.parquet")
    for number in range(30):
        corpus.add("pages", [{"text": f"第{number}", "tokens": ["a"]}] * 3)
    corpus.add_records({"a": 1})
    done = compact_corpus(corpus, tmp_path / "new")
    assert (done["pages"].rows, done["pages"].files_before, done["pages"].files_after) == (91, 32, 1)
    assert exported(tmp_path / "new", tmp_path) == exported(corpus, tmp_path)
    assert rows(tmp_path / "new", "records") == rows(corpus.path, "records")
    assert rows(tmp_path / "new", "fetches") == []
    assert b"crawlstream.format" in pq.read_table(tmp_path / "new" / "records").schema.metadata
    with pytest.raises(CrawlstreamError, match="not empty"):
        compact_corpus(corpus, tmp_path / "new")


def test_compact_starts_another_file_at_the_size_limit(corpus, tmp_path):
    ids = [id_ for _ in range(5) for id_ in corpus.add("pages", [{"text": "x" * 9_000_000}])]
    assert compact_corpus(corpus, tmp_path / "new", file_bytes=1)["pages"].files_after == 2
    assert pq.read_table(tmp_path / "new" / "pages", columns=["id"])["id"].to_pylist() == ids


def test_the_commands(corpus, tmp_path):
    corpus.add("pages", [{"title": "米饭", "language": "zh"}, {"title": "Rice", "language": "en"}])
    assert "2 rows, 2 files into 1" in run("compact", corpus.path, tmp_path / "new").stdout
    done = run("export", tmp_path / "new", "-", "--language", "zh", "--columns", "title")
    assert (done.stdout, done.stderr) == ('{"title":"米饭"}\n', "Exported 1 row of pages to -.\n")


@pytest.mark.parametrize("command", ["export corpus out.csv", "compact corpus small"])
def test_a_terminated_command_leaves_no_draft(corpus, tmp_path, command):
    corpus.add("pages", [{"text": "a"}])
    code = (
        "import pathlib, signal; from crawlstream.cli import main;"
        "pathlib.Path.replace = lambda *_: signal.raise_signal(signal.SIGTERM); main()"
    )
    done = subprocess.run([sys.executable, "-c", code, *command.split()], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (143, "")
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]
