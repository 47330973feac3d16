"""Search, keywords, themes, word vectors, quality, features and a report. docs/corpus.md describes them."""

import shlex
import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crawlstream.corpus.embeddings import Neighbour, Vectors, load_vectors, train_vectors
    from crawlstream.corpus.matrices import Features, features, record_features
    from crawlstream.corpus.overview import report
    from crawlstream.corpus.progress import show_progress
    from crawlstream.corpus.scoring import Quality, quality
    from crawlstream.corpus.searching import Hit, search, similar
    from crawlstream.corpus.terms import Keywords, keywords
    from crawlstream.corpus.themes import Theme, topics, write_labels

__all__ = [
    "Features",
    "Hit",
    "Keywords",
    "Neighbour",
    "Quality",
    "Theme",
    "Vectors",
    "features",
    "keywords",
    "load_vectors",
    "quality",
    "record_features",
    "report",
    "search",
    "show_progress",
    "similar",
    "topics",
    "train_vectors",
    "write_labels",
]

_MODULES = {
    "embeddings": ("Neighbour", "Vectors", "load_vectors", "train_vectors"),
    "matrices": ("Features", "features", "record_features"),
    "overview": ("report",),
    "progress": ("show_progress",),
    "scoring": ("Quality", "quality"),
    "searching": ("Hit", "search", "similar"),
    "terms": ("Keywords", "keywords"),
    "themes": ("Theme", "topics", "write_labels"),
}
_EXTRA = ("sklearn", "gensim", "ftfy")

if not TYPE_CHECKING:

    def __getattr__(name):
        """Imports on first use, because a search has less time than scikit-learn takes to load."""
        module = next((module for module, names in _MODULES.items() if name in names), None)
        if module is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            return getattr(import_module(f"{__name__}.{module}"), name)
        except ModuleNotFoundError as error:
            if (missing := (error.name or "").partition(".")[0]) not in _EXTRA:
                raise
            from crawlstream.errors import CrawlstreamError, install_advice

            if missing == "gensim":
                command = shlex.join([sys.executable, "scripts/install_gensim.py"])
                raise CrawlstreamError(f"Vectors need gensim. In the checkout, run: {command}") from None
            raise CrawlstreamError(f"This needs the extra corpus. {install_advice('corpus')}") from None
