"""Measures the traces of a wrong decoding. A language model cannot: it learns them when a whole site has them."""

import re
from functools import cache
from itertools import islice

from ftfy.badness import badness

from crawlstream.corpus.index import HAN

# Runs of other than ASCII, with the neighbours that ftfy's patterns look at.
_RUN = re.compile(r"[^\x00-\x7f]{1,40}")
_NEIGHBOURS = 2
_RUNS = 50
_NEVER_MEANT = re.compile("[\x00-\x08\x0e-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
# One odd character in an otherwise plain text proves little.
_BENEFIT_OF_DOUBT = 10
# The common half of each national character set: simplified, traditional and Japanese.
_COMMON_HAN = {"gb2312": (0xB0A1, 0xD7FA), "big5": (0xA440, 0xC67F), "euc_jp": (0xB0A1, 0xCFD4)}
# Names and old texts have rare characters too, and a wrong decoding has them by the half.
_RARE_HAN_ALLOWED = 0.05


def garbled_share(text: str) -> float:
    """About what share of the characters beyond ASCII is mojibake, from 0 to 1."""
    if text.isascii():
        return 0.0
    runs = list(islice(_RUN.finditer(text), _RUNS))
    characters = "".join(run[0] for run in runs)
    han = HAN.findall(characters)
    rare = max(0.0, len(han) - sum(map(_common_han().__contains__, han)) - _RARE_HAN_ALLOWED * len(han))
    passages = (
        text[max(0, run.start() - _NEIGHBOURS) : run.end() + _NEIGHBOURS] for run in runs if not HAN.search(run[0])
    )
    # Each of ftfy's finds stands for two characters or more.
    odd = max(2 * badness("\n".join(passages)), len(_NEVER_MEANT.findall(characters)))
    return min(1.0, (rare + odd) / (len(characters) + _BENEFIT_OF_DOUBT))


@cache
def _common_han() -> frozenset[str]:
    return frozenset(
        code.to_bytes(2).decode(encoding, "ignore") for encoding, span in _COMMON_HAN.items() for code in range(*span)
    )
