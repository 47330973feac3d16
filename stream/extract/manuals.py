"""Documentation generators mark their content exactly, so their pages need no model."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from stream.extract.blocks import Layout, flatten
from stream.extract.declared import Declared, is_content


class _Generator(NamedTuple):
    names: tuple[str, ...]  # how its generator meta tag starts
    content: str
    chrome: str  # what to drop inside the content


_GENERATORS = (
    _Generator(
        ("docbook", "publican", "gtk-doc"),
        "body",
        ".navheader,.navfooter,.docnav,table.navigation,table.nav,body>#banner,body>#title,body>.footer",
    ),
    _Generator(("asciidoc",), "body.article,body.book,body.manpage", "#footer,#toc"),
    _Generator(
        ("docutils", "sphinx"),
        "article[role=main],div[role=main],div.bodywrapper>div.body,article.bd-article",
        ".headerlink,.viewcode-link",
    ),
    _Generator(("mkdocs",), "article.md-content__inner,div[role=main]", ".headerlink,.md-source-file,.md-feedback"),
    _Generator(("docusaurus",), ".theme-doc-markdown", ".hash-link"),
    _Generator(("rustdoc",), "#main-content", ".src,.anchor,.doc-anchor,.hideme,.rustdoc-breadcrumbs"),
    _Generator(("makeinfo", "texi2any"), "body", "div.header,.nav-panel"),
)  # fmt: skip
# Sphinx's themes, the Apache manual and DocBook set into a site's own page name no generator, but have known frames.
_FRAMES = (
    "div.bodywrapper>div.body,div.rst-content>div[role=main],body>#page-header+.up+#path+#page-content,"
    "div.navheader+div+div.navfooter"
)
_FRAME_CHROME = ".navheader,.navfooter,.headerlink,.viewcode-link,.toplang,.bottomlang,#quickview,div.top"
_CONTROLS = "nav,button,form,noscript,.linenos"


def read_manual(tree: LexborHTMLParser, declared: Declared) -> Layout | None:
    """The content of a generated manual's page, without its navigation. None for any other page."""
    name = declared.meta.get("generator", "").lower()
    known = next((generator for generator in _GENERATORS if name.startswith(generator.names)), None)
    if known is None and any(map(is_content, declared.entities[:1])):
        return None  # a declared article, which saves searching it for frames
    content = tree.css_first(known.content if known else _FRAMES)
    if content is not None and "navfooter" in (content.attrs.get("class") or ""):
        content = content.parent
    if content is None:
        return None
    chrome = content.css(f"{known.chrome if known else _FRAME_CHROME},{_CONTROLS}")
    layout = flatten(content, chrome)
    return layout if layout.blocks else None
