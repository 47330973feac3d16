"""The steps that make a classified page of a fetched one. Duplicates are judged afterwards, in `stream.processor`.

They come last because only pages that are sure to be kept may enter the duplicate index.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from stream.decode import decode, media_type, parse
from stream.errors import Drop
from stream.extract import extract
from stream.language import detect_language
from stream.records import Fetched, Handler, Page, Step, decompress
from stream.segment import Segmenter
from stream.settings import StreamSettings
from stream.topics import TopicModel


class Steps:
    def __init__(self, settings: StreamSettings) -> None:
        self._segmenter = Segmenter(_path(settings.dictionary), _path(settings.stop_words))
        self._model = TopicModel(_path(settings.model))

    def run(self, fetched: Fetched, own: Sequence[Step], handlers: Mapping[str, Handler]) -> Page:
        """Raises Drop to leave the page out."""
        body, content_type = decompress(fetched.body), fetched.content_type
        if handler := handlers.get(media_type(content_type)):
            return self.run_on_text(fetched, handler(body), "text/plain", own)
        return self.run_on_text(fetched, decode(body, content_type, fetched.url)[1], content_type, own)

    def run_on_text(self, fetched: Fetched, text: str, content_type: str | None, own: Sequence[Step]) -> Page:
        page = _extract(fetched, text, content_type)
        steps: list[Step] = [_identify_language, self._segment, self._classify, *own]
        for step in steps:
            page = result if isinstance(result := step(page), Page) else page
        page.id, page.content_hash = fetched.id, xxh3_128_hexdigest(page.text.encode(errors="replace"))
        return page

    def _segment(self, page: Page) -> None:
        page.tokens = self._segmenter.tokens(page.text, page.language)

    def _classify(self, page: Page) -> None:
        page.topic, page.topic_score = self._model.classify(page.tokens, page.language) or (None, None)
        page.model_version = self._model.version


def _extract(fetched: Fetched, text: str, content_type: str | None) -> Page:
    found = extract(parse(text, content_type), fetched.url)
    if not found.text.strip():
        raise Drop("no-text")
    return Page(
        id=fetched.id,
        url=fetched.url,
        host=fetched.host,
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


def _identify_language(page: Page) -> None:
    page.language = detect_language(page.text)


def _path(name: str | None) -> Path | None:
    return Path(name) if name else None
