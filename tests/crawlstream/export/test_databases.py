import json
import secrets
import sqlite3
import traceback
from contextlib import closing
from datetime import date
from urllib.parse import quote, urlsplit

import pytest

from crawlstream.errors import CrawlstreamError
from crawlstream.export import export_corpus
from deploy.servers import free_port
from tests.databases import DATABASE, PASSWORD, USER

SERVERS = ["postgresql", "mariadb", "mongodb"]


class Database:
    """One new table, read with the database's own driver."""

    def __init__(self, kind, url):
        self.kind, self.url, self.table = kind, url, f"t_{secrets.token_hex(4)}"

    def export(self, corpus, **options):
        done = export_corpus(corpus, self.url, table=self.table, **options)
        return done.rows, done.added

    def execute(self, statement):
        if self.kind == "sqlite":
            connection = sqlite3.connect(self.url.removeprefix("sqlite:///"))
        elif self.kind == "postgresql":
            connection = pytest.importorskip("psycopg").connect(self.url)
        else:
            login = {"user": USER, "password": PASSWORD.encode(), "database": DATABASE}
            connection = pytest.importorskip("pymysql").connect(host="127.0.0.1", port=urlsplit(self.url).port, **login)
        with closing(connection):
            (cursor := connection.cursor()).execute(statement)
            names = [column[0] for column in cursor.description or ()]
            found = [dict(zip(names, row, strict=True)) for row in (cursor.fetchall() if names else ())]
            connection.commit()
            return found

    def rows(self):
        if self.kind != "mongodb":
            return self.execute(f"SELECT * FROM {self.table} ORDER BY id")
        with pytest.importorskip("pymongo").MongoClient(self.url) as client:
            return list(client[DATABASE][self.table].find().sort("id"))


@pytest.fixture(params=["sqlite", *SERVERS])
def database(request, tmp_path):
    kind = request.param
    return Database(
        kind, f"sqlite:///{tmp_path}/out.db" if kind == "sqlite" else request.getfixturevalue(f"{kind}_url")
    )


def test_pages_arrive_whole_and_only_once(corpus, database):
    text = "中文😀'); DROP TABLE x; -- %s \\ " * 5000
    corpus.add("pages", [{"text": text, "tokens": ["中", "文"], "published": date(2020, 2, 29), "topic_score": 0.1}])
    assert database.export(corpus) == (1, 1)
    corpus.add("pages", [{"text": "a\0b"}])
    assert database.export(corpus) == (2, 1)
    assert database.export(corpus) == (2, 0)
    first, second = database.rows()
    assert (first["text"], first["topic_score"], first["title"]) == (text, 0.1, None)
    assert (first["tokens"] if database.kind == "mongodb" else json.loads(first["tokens"])) == ["中", "文"]
    assert str(first["published"]).startswith("2020-02-29")
    assert "07:08:09.123" in str(first["fetched_at"])
    assert second["text"] == ("a\ufffdb" if database.kind == "postgresql" else "a\0b")


def test_the_table_follows_the_records_as_they_change(corpus, database):
    odd = 'off% "`价'
    (page,) = corpus.add_records({"price": 5, "note": None, odd: "x"})
    assert database.export(corpus, dataset="records") == (1, 1)
    corpus.add("records", [{"id": page, "rule": "item", "index": 1, "fields": '{"price": 5.5, "note": 7, "new": 1}'}])
    assert database.export(corpus, dataset="records") == (2, 1)
    first, second = sorted(database.rows(), key=lambda row: row["index"])
    assert (first["price"], first[odd], first["new"]) == (5, "x", None)
    assert (second["price"], second["note"], second["new"]) == (5.5, 7, 1)


@pytest.mark.parametrize("database", ["sqlite", "postgresql", "mariadb"], indirect=True)
def test_text_is_never_put_into_a_column_of_numbers(corpus, database):
    corpus.add_records({"code": 5})
    database.export(corpus, dataset="records")
    corpus.add_records({"code": "007"})
    with pytest.raises(CrawlstreamError, match=r"'code' now holds text.*--table"):
        database.export(corpus, dataset="records")
    assert [row["code"] for row in database.rows()] == [5]


def test_chosen_columns_bring_the_key_and_later_ones_are_filled_in(corpus, database):
    (id_,) = corpus.add("pages", [{"title": "题", "language": "zh"}])
    database.export(corpus, columns="id")
    database.export(corpus, columns="title")
    assert database.export(corpus, columns="language") == (1, 0)
    assert [{k: v for k, v in row.items() if k != "_id"} for row in database.rows()] == [
        {"id": id_, "title": "题", "language": "zh"}
    ]


@pytest.mark.parametrize("database", ["sqlite", "postgresql", "mariadb"], indirect=True)
def test_a_table_of_someone_elses_is_left_alone(corpus, database):
    corpus.add("pages", [{}])
    database.execute(f"CREATE TABLE {database.table} (id varchar(40))")
    database.execute(f"INSERT INTO {database.table} VALUES ('mine')")
    with pytest.raises(CrawlstreamError, match="--table"):
        database.export(corpus)
    assert database.rows() == [{"id": "mine"}]


@pytest.mark.parametrize("database", SERVERS, indirect=True)
def test_passwords_may_be_pasted_unescaped_and_are_never_shown(corpus, database):
    escaped, wrong = quote(PASSWORD, safe=""), "Wr0ng/pa@ss?w#rd"
    done = export_corpus(corpus, database.url.replace(escaped, PASSWORD), table=database.table)
    assert USER not in done.target
    closed = database.url.replace(f":{urlsplit(database.url).port}/", f":{free_port()}/")
    closed += "&serverSelectionTimeoutMS=50" if database.kind == "mongodb" else ""
    bad_port = database.url.replace("127.0.0.1:", "127.0.0.1:x")
    for url in (database.url.replace(escaped, wrong), closed, bad_port, database.url.replace("://", ":/")):
        with pytest.raises(CrawlstreamError) as caught:
            export_corpus(corpus, url)
        shown = "".join(traceback.format_exception(caught.value))
        assert not any(piece in shown for piece in ("Wr0ng", "w#rd", "s3cr"))
