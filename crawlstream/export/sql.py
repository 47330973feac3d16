"""SQLite, MySQL and PostgreSQL. The dataset's key is the table's primary key, so no row is added twice."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import msgspec
import pyarrow as pa

from crawlstream.errors import CrawlstreamError
from crawlstream.export.drivers import CHECK_ADDRESS, CHECK_TABLE, Address, driver
from crawlstream.export.rows import Rows, tuples

log = logging.getLogger(__name__)

_LONGEST_NAME = 63
_WIDENINGS = {("int", "float"), ("day", "moment")}


class _Dialect(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    module: str
    connect: Callable[[Any, Address], Any]
    types: dict[str, str]
    """By kind, spelled as `columns` reports them."""
    columns: str
    """Asks for the names and types of a table's columns."""
    quote: str = '"'
    mark: str = "%s"
    key_type: str = "text"
    table_options: str = ""
    on_conflict: str = "ON CONFLICT ({key}) DO UPDATE SET"
    update: str = "{0} = excluded.{0}"
    widen: str | None = None


def _sqlite(_: Any, address: Address) -> sqlite3.Connection:
    if address.server or not address.database:
        raise CrawlstreamError("Write sqlite:///file.db with three slashes, or just file.db.")
    Path(address.database).parent.mkdir(parents=True, exist_ok=True)
    return sqlite3.connect(address.database)


def _mysql(pymysql: Any, address: Address) -> Any:
    server = urlsplit(f"//{address.server}")
    options = dict(parse_qsl(address.query)) | {"charset": "utf8mb4"}
    if "ssl_ca" in options:
        options |= {"ssl_verify_cert": "true", "ssl_verify_identity": "true"}
    login = {"user": address.user or None, "password": address.password.encode(), "database": address.database}
    # Outside strict mode, the server cuts a value that does not fit.
    return pymysql.connect(host=server.hostname, port=server.port or 3306, sql_mode="TRADITIONAL", **login | options)


_SQLITE = _Dialect(
    name="SQLite",
    module="sqlite3",
    connect=_sqlite,
    types={"text": "text", "int": "integer", "float": "real", "day": "date", "moment": "datetime", "utc": "timestamp"},
    columns="SELECT name, type FROM pragma_table_info(?)",
    mark="?",
)
_MYSQL = _Dialect(
    name="MySQL",
    module="pymysql",
    connect=_mysql,
    types={"text": "longtext", "int": "bigint", "float": "double", "day": "date"}
    | dict.fromkeys(("moment", "utc"), "datetime(6)"),
    columns="SELECT column_name, IF(data_type = 'datetime', 'datetime(6)', data_type) FROM information_schema.columns"
    " WHERE table_schema = DATABASE() AND table_name = %s",
    quote="`",
    key_type="varchar(255) COLLATE utf8mb4_bin",
    table_options=" CHARACTER SET utf8mb4",
    on_conflict="ON DUPLICATE KEY UPDATE",
    update="{0} = VALUES({0})",
    widen="ALTER TABLE {} MODIFY {} {}",
)
_POSTGRESQL = _Dialect(
    name="PostgreSQL",
    module="psycopg",
    connect=lambda psycopg, address: psycopg.connect(
        address.url("postgresql"), connect_timeout=10, client_encoding="utf8"
    ),
    types={"text": "text", "int": "bigint", "float": "double precision", "day": "date"}
    | {"moment": "timestamp without time zone", "utc": "timestamp with time zone"},
    columns="SELECT column_name, data_type FROM information_schema.columns"
    " WHERE table_schema = current_schema() AND table_name = %s",
    widen="ALTER TABLE {} ALTER COLUMN {} TYPE {}",
)
DIALECTS = {"sqlite": _SQLITE, "mysql": _MYSQL, "mariadb": _MYSQL, "postgresql": _POSTGRESQL, "postgres": _POSTGRESQL}


def write_sql(rows: Rows, address: Address, name: str) -> tuple[int, int]:
    """The rows written, and how many of them are new."""
    dialect = DIALECTS[address.scheme.partition("+")[0]]
    module = driver(dialect.module, dialect.name)
    for own in (name, *rows.schema.names):
        if len(own.encode()) > _LONGEST_NAME and dialect is not _SQLITE:
            raise CrawlstreamError(f"The name {own!r} is too long for {dialect.name}. Keep to {_LONGEST_NAME} bytes.")
    with address.explaining((module.Error, ValueError, TypeError, OSError), CHECK_ADDRESS):
        connection = dialect.connect(module, address)
    with address.explaining((module.Error,), CHECK_TABLE), closing(connection):
        table = _Table(dialect, connection.cursor(), name)
        table.prepare(rows)
        connection.commit()
        before, count = table.count(), 0
        for batch in rows.batches():
            table.upsert(batch, rows.key)
            connection.commit()
            count += len(batch)
        if table.replaced:
            log.warning("PostgreSQL cannot hold the character NUL, so %d were written as U+FFFD.", table.replaced)
        return count, table.count() - before


class _Table:
    def __init__(self, dialect: _Dialect, cursor: Any, name: str) -> None:
        self._dialect, self._cursor, self._name = dialect, cursor, name
        self._table = self._quoted(name)
        self._as_text: set[str] = set()
        self.replaced = 0

    def prepare(self, rows: Rows) -> None:
        """Creates the table, or gives it the columns that it lacks."""
        dialect = self._dialect
        self._cursor.execute(dialect.columns, (self._name,))
        fold = str if dialect is _POSTGRESQL else str.lower
        existing = {fold(name): kind.lower() for name, kind in self._cursor.fetchall()}
        # A column made before its type is known would turn the numbers of later exports into text.
        if waiting := [name for name in rows.schema.names if name in rows.untyped and fold(name) not in existing]:
            log.warning("These fields get a column once a record has a value for them: %s.", ", ".join(waiting))
            rows.choose([name for name in rows.schema.names if name not in waiting])
        kinds = {field.name: _kind(field.type) for field in rows.schema}
        if not existing:
            keys = {name: dialect.key_type for name in rows.key if kinds[name] == "text"}
            columns = [f"{self._quoted(name)} {keys.get(name, dialect.types[kind])}" for name, kind in kinds.items()]
            columns.append(f"PRIMARY KEY ({', '.join(map(self._quoted, rows.key))})")
            self._run(f"CREATE TABLE {self._table} ({', '.join(columns)}){dialect.table_options}")
            return
        if not self._has_key(rows.key):
            raise CrawlstreamError(
                f"The table {self._name!r} exists, but not with the key ({', '.join(rows.key)}) that an export gives "
                "it. Name a new one with --table."
            )
        for name, kind in kinds.items():
            if name not in rows.key and name not in rows.untyped:
                self._fit(name, kind, existing.get(fold(name)))

    def _has_key(self, key: list[str]) -> bool:
        if self._dialect is _SQLITE:
            self._cursor.execute("SELECT name FROM pragma_table_info(?) WHERE pk", (self._name,))
        else:
            schema = "DATABASE()" if self._dialect is _MYSQL else "current_schema()"
            self._cursor.execute(
                "SELECT column_name FROM information_schema.key_column_usage JOIN information_schema.table_constraints"
                " USING (table_schema, table_name, constraint_name) WHERE constraint_type = 'PRIMARY KEY' AND"
                f" table_name = %s AND table_schema = {schema}",
                (self._name,),
            )
        return {name for (name,) in self._cursor.fetchall()} == set(key)

    def _fit(self, name: str, kind: str, present: str | None) -> None:
        """Widens a column that would round its new values. The server refuses those that cannot fit."""
        types = self._dialect.types
        had = next((own for own, spelled in types.items() if spelled == present), present)
        if present is None:
            self._run(f"ALTER TABLE {self._table} ADD COLUMN {self._quoted(name)} {types[kind]}")
        elif present == types[kind] or (kind, had) in _WIDENINGS:
            return
        elif had == "text":
            self._as_text.add(name)
        elif kind == "text" and had in types:
            # The database would read what it could as a number or a date, and turn 007 into 7.
            raise CrawlstreamError(
                f"The field {name!r} now holds text, but its column in {self._name!r} is of type {present}. "
                "Name a new table with --table."
            )
        elif (had, kind) in _WIDENINGS and self._dialect.widen:
            self._run(self._dialect.widen.format(self._table, self._quoted(name), types[kind]))

    def upsert(self, batch: pa.RecordBatch, key: list[str]) -> None:
        dialect, names = self._dialect, batch.schema.names
        updates = [dialect.update.format(self._quoted(name)) for name in [n for n in names if n not in key] or key]
        self._cursor.executemany(
            f"INSERT INTO {self._table} ({', '.join(map(self._quoted, names))})"
            f" VALUES ({', '.join([dialect.mark] * len(names))})"
            f" {dialect.on_conflict.format(key=', '.join(map(self._quoted, key)))} {', '.join(updates)}",
            [tuple(map(self._value, names, row, strict=True)) for row in tuples(batch, flat=True)],
        )

    def count(self) -> int:
        self._run(f"SELECT count(*) FROM {self._table}")
        return int(self._cursor.fetchone()[0])

    def _value(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            if self._dialect is _POSTGRESQL and "\0" in value:
                self.replaced += value.count("\0")
                return value.replace("\0", "\ufffd")
            return value
        if isinstance(value, date) and (self._dialect is _SQLITE or name in self._as_text):
            return value.isoformat()
        if isinstance(value, datetime) and value.tzinfo and self._dialect is _MYSQL:
            return value.astimezone(UTC).replace(tzinfo=None)
        return str(value) if name in self._as_text and value is not None else value

    def _run(self, statement: str) -> None:
        # With parameters, even none, the driver undoes the doubling of percent signs.
        self._cursor.execute(statement, ())

    def _quoted(self, name: str) -> str:
        quote = self._dialect.quote
        quoted = quote + name.replace(quote, 2 * quote) + quote
        return quoted.replace("%", "%%") if self._dialect.mark == "%s" else quoted


def _kind(kind: pa.DataType) -> str:
    if pa.types.is_timestamp(kind):
        return "utc" if kind.tz else "moment"
    tests = {"int": pa.types.is_integer, "float": pa.types.is_floating, "day": pa.types.is_date}
    return next((name for name, test in tests.items() if test(kind)), "text")
