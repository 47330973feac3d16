"""The steps that make a classified page of a fetched one. Duplicates are judged afterwards, in `stream.processor`.

They come last because only pages that are sure to be kept may enter the duplicate index.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path
from time import thread_time

from selectolax.lexbor import LexborHTMLParser
from xxhash import xxh3_128_hexdigest

from stream.analysers import Analysis, Recipe
from stream.decode import decode, media_type, parse
from stream.duplicates.fingerprint import Fingerprinter
from stream.errors import Drop
from stream.extract import extract
from stream.language import detect_language
from stream.records import Fetched, Handler, Page, Step, decompress
from stream.segment import Segmenter
from stream.topics import TopicModel

_SURE_ENOUGH = 0.3
"""Anchors such as "more" get some topic too, with a score below this."""


class Steps:
    def __init__(self, recipe: Recipe, handlers: Mapping[str, Handler]) -> None:
        settings = recipe.settings
        self._focus = recipe.focus
        self._handlers = handlers
        self._rules = recipe.rules()
        self._segmenter = Segmenter(_path(settings.dictionary), _path(settings.stop_words))
        self._model = TopicModel(_path(settings.model))
        self.topics = self._model.topics
        self._fingerprinter = Fingerprinter(recipe.duplicates)

    def run(self, fetched: Fetched, own: Sequence[Step], text: str | None = None) -> Analysis:
        """Raises Drop to leave the page out. `text` stands in for the body."""
        return next(filter(None, self.one_by_one(fetched, own, text)))

    def one_by_one(self, fetched: Fetched, own: Sequence[Step], text: str | None = None) -> Iterator[Analysis | None]:
        """Yields None after each step, so that a batch can take a step together while its tables are in the cache."""
        timed = _Stopwatch()
        source, tree = timed("decode", self._decode, fetched, text)
        records = timed("records", self._rules.records, tree, source, fetched.url) if self._rules else []
        page = timed("extract", _extract, fetched, tree)
        del source, tree
        has_text = bool(page.text.strip())
        if not has_text and not records:
            raise Drop("no-text")
        yield None
        page.language = timed("language", detect_language, page.text)
        yield None
        page.tokens = timed("segment", self._segmenter.tokens, page.text, page.language)
        yield None
        topic = timed("classify", self._model.classify, page.tokens, page.language)
        (page.topic, page.topic_score), page.model_version = topic or (None, None), self._model.version
        yield None
        version = page.version
        for step in own:
            page = result if isinstance(result := timed("own steps", step, page), Page) else page
        page.id, page.version = fetched.id, version
        page.content_hash = xxh3_128_hexdigest(page.text.encode(errors="replace"))
        fingerprint = timed("fingerprint", self._fingerprinter.fingerprint, page.title, page.text, page.tokens)
        on_topic = [timed("focus", self._is_on_topic, anchor, page.language) for _, anchor in fetched.links]
        # Pages that are kept for their records alone would all be copies of the first.
        yield Analysis(
            page, fingerprint if has_text else None, records=records, on_topic=on_topic, seconds=timed.seconds
        )

    def _decode(self, fetched: Fetched, text: str | None) -> tuple[str, LexborHTMLParser]:
        content_type = fetched.content_type
        if handler := self._handlers.get(media_type(content_type)):
            text, content_type = handler(decompress(fetched.body)), "text/plain"
        elif text is None:
            text = decode(decompress(fetched.body), content_type, fetched.url)[1]
        return text, parse(text, content_type)

    def _is_on_topic(self, anchor: str, language: str | None) -> bool | None:
        verdict = self._model.classify(self._segmenter.tokens(anchor, language), language)
        return verdict[0] == self._focus if verdict and verdict[1] >= _SURE_ENOUGH else None


class _Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def __call__[T](self, name: str, step: Callable[..., T], *arguments: object) -> T:
        started = thread_time()
        result = step(*arguments)
        self.seconds[name] = self.seconds.get(name, 0.0) + thread_time() - started
        return result


def _extract(fetched: Fetched, tree: LexborHTMLParser) -> Page:
    found = extract(tree, fetched.url)
    return Page(
        id=fetched.id,
        url=fetched.url,
        host=fetched.host,
        version=fetched.memory.version + 1 if fetched.memory else 1,
        fetched_at=fetched.fetched_at,
        signals=list(fetched.signals),
        title=found.title,
        author=found.author,
        published=date.fromisoformat(found.published) if found.published else None,
        description=found.description,
        canonical=found.canonical,
        json_ld=found.json_ld,
        images=found.images,
        text=found.text,
        markdown=found.markdown,
    )


def _path(name: str | None) -> Path | None:
    return Path(name) if name else None
