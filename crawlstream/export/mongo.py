"""MongoDB. The dataset's key is each document's `_id`, so no row is added twice."""

from datetime import date, datetime
from typing import Any

from crawlstream.errors import CrawlstreamError
from crawlstream.export.drivers import CHECK_ADDRESS, CHECK_TABLE, Address, driver
from crawlstream.export.rows import Rows

SCHEMES = ("mongodb", "mongodb+srv")


def write_mongo(rows: Rows, address: Address, name: str) -> tuple[int, int]:
    """The rows written, and how many of them are new."""
    pymongo = driver("pymongo", "MongoDB")
    for column in rows.schema.names:
        if column == "_id" or "." in column or column.startswith("$"):
            raise CrawlstreamError(f"MongoDB gives {column!r} a meaning of its own. Leave it out with --columns.")
    errors = (pymongo.errors.PyMongoError, pymongo.errors.InvalidDocument, ValueError)
    patience = {} if "serverselectiontimeoutms" in address.query.lower() else {"serverSelectionTimeoutMS": 5000}
    with (
        address.explaining(errors, CHECK_ADDRESS),
        pymongo.MongoClient(address.url(address.scheme), **patience) as client,
    ):
        client.admin.command("ping")
        count = added = 0
        with address.explaining(errors, CHECK_TABLE):
            collection = client[address.database][name]
            for batch in rows.batches():
                updates = [
                    pymongo.UpdateOne(
                        {"_id": "/".join(str(row[part]) for part in rows.key)},
                        {"$set": {column: _value(value) for column, value in row.items()}},
                        upsert=True,
                    )
                    for row in batch.to_pylist()
                ]
                added += collection.bulk_write(updates, ordered=False).upserted_count
                count += len(batch)
        return count, added


def _value(value: Any) -> Any:
    """BSON has moments, but no days."""
    if isinstance(value, list):
        return [_value(item) for item in value] if value and isinstance(value[0], date) else value
    return datetime(value.year, value.month, value.day) if type(value) is date else value
