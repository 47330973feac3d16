"""Writes a corpus in the formats that other tools read. docs/export.md describes them."""

from crawlstream.export.compact import compact_corpus
from crawlstream.export.targets import Exported, export_corpus

__all__ = ["Exported", "compact_corpus", "export_corpus"]
