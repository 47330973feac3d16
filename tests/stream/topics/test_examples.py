import csv
import gzip
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stream.errors import StreamError
from stream.topics.examples import Columns, Example, read_examples

EXPECTED = [Example("煮一锅汤", "food"), Example("A late goal, at last", "sports")]
RECORDS = [{"text": example.text, "label": example.label} for example in EXPECTED]


def read(tmp_path, content, name="data.txt", **columns):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_examples([tmp_path / name], Columns(**columns))


@pytest.mark.parametrize(
    "content",
    [
        'text,label\n煮一锅汤,food\n"A late goal, at last",sports\n',
        "My texts\n\n Label ;id;TEXT\r\nfood ;1;煮一锅汤\r\n;;\r\nsports;2;A late goal, at last",
        "分类\t内容\nfood\t煮一锅汤\n分类\t内容\nsports\tA late goal, at last\n".encode("gbk"),
        "__label__food 煮一锅汤\n\nA late goal, at last __label__sports\n".encode("utf-16"),
        "\n\n".join(map(json.dumps, RECORDS)),
        "// exported\n" + json.dumps(RECORDS, indent=2),
    ],
)
def test_text_formats(tmp_path, content):
    assert read(tmp_path, content) == (EXPECTED, 0)


def test_compressed_file(tmp_path):
    assert read(tmp_path, gzip.compress(json.dumps(RECORDS).encode()), "data.json.gz") == (EXPECTED, 0)


def test_parquet_file_and_folder(tmp_path):
    pq.write_table(pa.Table.from_pylist([*RECORDS, {"text": "no label"}]), tmp_path / "part.parquet")
    assert read_examples([tmp_path / "part.parquet", tmp_path], Columns()) == (EXPECTED * 2, 2)


def test_folder_per_label(tmp_path):
    for example in EXPECTED:
        (tmp_path / example.label).mkdir()
        (tmp_path / example.label / "1.txt").write_text(example.text)
        (tmp_path / example.label / ".DS_Store").write_bytes(b"\0\1")
    assert read_examples([tmp_path], Columns()) == (EXPECTED, 0)


def test_chosen_columns_and_numbers_as_labels(tmp_path):
    content = '{"words": "a", "stars": 1.0, "label": "x"}\n{"words": "b", "stars": 0}\n{"words": "c", "stars": NaN}'
    assert read(tmp_path, content, text="words", label="stars") == ([Example("a", "1"), Example("b", "0")], 1)


def test_labels_typed_another_way_take_the_commonest_spelling(tmp_path):
    examples, _ = read(tmp_path, "text,label\na,Food.\nb,food\nc,ｆｏｏｄ\nd,food\n")
    assert [example.label for example in examples] == ["food"] * 4


def test_tabs_without_quoting(tmp_path):
    assert read(tmp_path, 'label\ttext\na\t"Yes," he said\n')[0] == [Example('"Yes," he said', "a")]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_whatever_the_csv_module_writes_comes_back(tmp_path, delimiter):
    chance = random.Random(1)
    examples = [Example("<" + "".join(chance.choices('ab中 ,;\t"\n', k=12)) + ">", "x") for _ in range(300)]
    with (tmp_path / "data.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("text", "label"), *((e.text, e.label) for e in examples)])
    assert read_examples([tmp_path / "data.csv"], Columns())[0] == examples


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,kind\na,b\n", "no column 'label'.*'text', 'kind'.*--label-column"),
        ('{"label": "a"}', "no column 'text'.*--text-column"),
        ("text,label\na,b\none, two,c\n", "line 3 has more fields"),
        ('text,label\n"open,b\nc,d\n', "line 2 has a stray quote"),
        ('{"text": "a", "label": "b"}\n{"text": \n', "is not valid JSON"),
        ('{"text": "a", "label": "b"}\n7', "line 2 is not an object"),
        ("__label__a __label__b text", "line 1 has several values"),
        ("text,label\n", "no row with both"),
        ("", "no row with both"),
        ("PAR1 and no more", "not readable Parquet"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(StreamError, match=message):
        read(tmp_path, content)
