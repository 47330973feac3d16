"""Gives a page's tokens a topic."""

import math
from collections import Counter
from pathlib import Path

import fasttext

from stream.segment import simplified
from stream.topics.modelfile import LABEL_PREFIX, damaged, inspect_model

SHIPPED = Path(__file__).with_name("topics.ftz")

# The topic is plain long before this, and the cost of a page stays bounded.
MAX_TOKENS = 800
# fastText averages its words, so one word alone would be as convincing as a page. Blanks of no weight dilute it.
BLANK = "<blank>"
BLANKS = 30
# The tenth mention of a word says less than the first: a count of n weighs about 1 + ln n.
_REPEATS = [0, *(round(1 + math.log(count)) for count in range(1, MAX_TOKENS + 1))]


class TopicModel:
    """A fastText classifier: the shipped one, or the file at `path`."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or SHIPPED
        checksum, self._card = inspect_model(path)
        try:
            self._model = fasttext.load_model(str(path))
            self.topics: list[str] = sorted(label.removeprefix(LABEL_PREFIX) for label in self._model.labels)
            self._no_evidence = self._predict(f"{BLANK} " * BLANKS)
        except (ValueError, RuntimeError, MemoryError) as error:
            raise damaged(path) from error
        self.version: str = f"{path.stem}-{checksum >> 32:08x}"

    def classify(self, tokens: list[str], language: str | None) -> tuple[str, float] | None:
        """The likeliest topic and the chance that it is right. None if the model knows neither language nor words."""
        if not tokens:
            return None
        if self._card is None:
            return self._predict(" ".join(tokens[:MAX_TOKENS]))
        if language not in self._card.languages:
            return None
        answer = self._predict(f"{BLANK} " * BLANKS + features(tokens))
        if answer is None or answer == self._no_evidence:
            return None
        return answer[0], 1 / (1 + math.exp(-self._card.slope * log_odds(answer[1]) - self._card.offset))

    def _predict(self, line: str) -> tuple[str, float] | None:
        labels, probabilities = self._model.predict(line.replace("\n", " "))
        return (labels[0].removeprefix(LABEL_PREFIX), min(float(probabilities[0]), 1.0)) if labels else None


def features(tokens: list[str]) -> str:
    """The line that models trained here see for these tokens, in training and in use."""
    counts = Counter(tokens[:MAX_TOKENS])
    return simplified(" ".join([*counts, *[f"{word} " * (_REPEATS[n] - 1) for word, n in counts.items() if n > 1]]))


def log_odds(probability: float) -> float:
    """Clipped, since fastText's probabilities are only good to five places."""
    probability = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(probability / (1 - probability))
