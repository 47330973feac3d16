"""Gives a page's tokens a topic."""

from pathlib import Path

import fasttext
import xxhash

from stream.errors import StreamError
from stream.segment import simplified

SHIPPED = Path(__file__).with_name("topics.ftz")


class TopicModel:
    """A fastText classifier: the shipped one, or the file at `path`."""

    def __init__(self, path: Path | None = None) -> None:
        self._languages = None if path else ("en", "zh")
        path = path or SHIPPED
        try:
            self._model = fasttext.load_model(str(path))
        except ValueError as error:
            raise StreamError(f"{path} is not a fastText model. Make one with `crawlstream train`.") from error
        self.version: str = f"{path.stem}-{xxhash.xxh3_64_hexdigest(path.read_bytes())[:8]}"
        self.topics: list[str] = sorted(label.removeprefix("__label__") for label in self._model.labels)

    def classify(self, tokens: list[str], language: str | None) -> tuple[str, float] | None:
        """The likeliest topic and the chance that it is right."""
        if not tokens or (self._languages and language not in self._languages):
            return None
        labels, scores = self._model.predict(simplified(" ".join(dict.fromkeys(tokens))))
        return labels[0].removeprefix("__label__"), min(float(scores[0]), 1.0)
