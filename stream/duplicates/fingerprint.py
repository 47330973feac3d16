"""Turns a page into what the duplicate index compares. Needs no store, so it runs in any process."""

from xxhash import xxh3_64_digest, xxh3_128_hexdigest, xxh32_intdigest

from stream.duplicates.facts import summarise
from stream.duplicates.hashing import hash_words, utf8
from stream.duplicates.methods import SKETCHERS
from stream.duplicates.records import Fingerprint
from stream.duplicates.settings import DuplicateSettings

# In a shorter page one changed word can change the meaning, so only an identical text repeats it.
MIN_WORDS = 50
# A band shared by chance costs one more comparison and nothing else, so it can be short.
_BAND_BYTES = 6


class Fingerprinter:
    def __init__(self, settings: DuplicateSettings) -> None:
        self._sketcher = SKETCHERS[settings.method]()

    def fingerprint(self, title: str | None, text: str, tokens: list[str]) -> Fingerprint:
        content_hash = xxh3_128_hexdigest(utf8(text))
        if len(tokens) < MIN_WORDS:
            return Fingerprint(content_hash)
        words = hash_words(tokens)
        bands, sketch = self._sketcher.sketch(text, words.hashes)
        keys = tuple(xxh3_64_digest(band, seed=number)[:_BAND_BYTES] for number, band in enumerate(bands))
        title_hash = xxh32_intdigest(utf8(title.lower())) if title else 0
        return Fingerprint(content_hash, keys, sketch, summarise(title, text, words), title_hash)
