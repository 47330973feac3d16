"""Made-up pages for the duplicate tests."""

import random
import re

from stream.duplicates.fingerprint import Fingerprinter
from stream.duplicates.records import Claim
from stream.duplicates.settings import DuplicateSettings

_rng = random.Random(0)
VOCABULARY = ["".join(_rng.choices("abcdefghijklmnopqrstuvwxyz", k=_rng.randint(2, 9))) for _ in range(5000)]
_ZIPF = [1 / rank for rank in range(1, len(VOCABULARY) + 1)]


def prose(seed, words=600):
    rng = random.Random(seed)
    chosen = rng.choices(VOCABULARY, _ZIPF, k=words)
    return " ".join(word + "." * (rng.random() < 0.06) for word in chosen)


def reprint(text):
    return f"reprinted by kind permission.\n{text}\nsubscribe for more stories"


def tokens(text):
    return re.findall(r"\w+", text)


def page_id(number):
    return f"{number:032x}"


def claim(number, text, title=None, method="minhash", position=None):
    fingerprint = Fingerprinter(DuplicateSettings(method)).fingerprint(title, text, tokens(text))
    return Claim(page_id(number), *(position or (0, number)), fingerprint)
