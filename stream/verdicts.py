"""What becomes of one finished URL: its outcome, its rows, and what its next visit should know."""

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_128_hexdigest

from stream import archive
from stream.analysers import Analysis
from stream.datasets import Row, row_of
from stream.duplicates.records import Claim, Verdict
from stream.log import Message
from stream.records import DUPLICATE, GONE, PAGE, UNCHANGED, WITHDRAWN, Fetched, Memory, Page


class Result(msgspec.Struct, frozen=True):
    fetched: Fetched
    analysis: Analysis
    verdict: Verdict
    outcome: str
    memory: Memory

    @property
    def kept(self) -> Page | None:
        return self.analysis.page if self.outcome == PAGE else None


def claim_of(message: Message, fetched: Fetched, analysis: Analysis) -> Claim:
    before = fetched.memory or Memory()
    fingerprint = None if _content_hash(analysis) == before.content_hash else analysis.fingerprint
    # A new version is bound to resemble the last one, and is no duplicate of it.
    return Claim(fetched.id, message.partition, message.offset, fingerprint, keep=before.version > 0)


def result_of(fetched: Fetched, analysis: Analysis, verdict: Verdict) -> Result:
    outcome, memory = analysis.reason or fetched.outcome, fetched.memory or Memory()
    if content_hash := _content_hash(analysis):
        outcome = UNCHANGED if content_hash == memory.content_hash else DUPLICATE if verdict.duplicate_of else PAGE
        memory = replace(memory, version=memory.version + (outcome == PAGE), content_hash=content_hash)
    elif fetched.digest:
        memory = replace(memory, content_hash=fetched.digest)
    elif memory.version and fetched.status in (404, 410):
        outcome = GONE
    if outcome in WITHDRAWN:
        # If the page comes back, even as it was, that is a new version.
        memory = replace(memory, content_hash=None, etag=None, last_modified=None)
    elif fetched.status == 200 and not analysis.detail:
        memory = replace(memory, etag=fetched.etag, last_modified=fetched.last_modified)
    return Result(fetched, analysis, verdict, outcome, memory)


def rows_of(result: Result) -> list[tuple[str, Row]]:
    """Each with the name of its dataset."""
    fetched, page, verdict = result.fetched, result.analysis.page, result.verdict
    rows = [("fetches", row_of(fetched, outcome=result.outcome, bytes=fetched.size, **row_of(result.memory)))]
    if fetched.head:
        earlier = max(0, result.memory.version - (page is not None))
        content_hash = _content_hash(result.analysis)
        rows.append((archive.FOLDER, row_of(fetched, earlier_versions=earlier, content_hash=content_hash)))
    if page is None or result.outcome == UNCHANGED:
        return rows
    if result.outcome == DUPLICATE:
        text = None if verdict.exact else page.text
        rows.append(("duplicates", row_of(page, text=text, **row_of(verdict))))
    else:
        rows.append(("pages", row_of(page, extra=msgspec.json.encode(page.extra))))
    return rows + [
        ("records", row_of(page, rule=record.rule, index=record.index, fields=msgspec.json.encode(record.fields)))
        for record in result.analysis.records
    ]


def _content_hash(analysis: Analysis) -> str | None:
    """Records count as content, since a price can change outside the main text."""
    if analysis.page is None:
        return None
    own = analysis.page.content_hash
    return xxh3_128_hexdigest(msgspec.json.encode([own, analysis.records])) if analysis.records else own
