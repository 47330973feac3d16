"""Who wrote a page."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from stream.extract.blocks import squeeze
from stream.extract.dates import find_date
from stream.extract.declared import Declared, is_content, plain

_META = ("author", "article:author", "citation_author", "dc.creator", "dcterms.creator", "parsely-author", "byl")
_MARKED = "[itemprop~=author],[rel~=author],[class*=uthor],[class*=byline],.username"
_NOT_THE_AUTHOR = re.compile(
    r"(?i)comment|avatar|image|img|photo|bio|desc|date|title|label|related|widget|authori[sz]|(?<!p)review|\brev_"
)
_MOST_MARKED = 8

_VERB = "written|posted|published|words|story|text|geschrieben|erstellt"
_LABEL = rf"(?:(?:{_VERB}) )?(?:by|von|par|por|door|author|autor(?:in)?)\b"
_PREFIX = re.compile(rf"(?i)^(?:about the author|{_LABEL}|作者|文 ?[/|]) ?[:：]? ?")
_TAIL = re.compile(r"(?i) ?[|•·(/—–@]| - |,? (?:on|am|in|at|updated|published|posted|last|for)\b|,? \d")
_NAME = r"[A-ZÀ-Þ][\w'’.-]*(?: (?:(?:de|van|von|der|and|und|&) )?[A-ZÀ-Þ][\w'’.-]*)"
_BYLINE = re.compile(rf"(?:^|[|•·,/\d-] ?)(?i:{_LABEL}):? ({_NAME}{{0,5}})")
_NOT_A_NAME = re.compile(
    r"(?i)https?:|www\.|[{}<>=?!：:，。]|"
    r"^(?:authors?|by|unknown|anonymous|offline|online|null|none|posted|written|view .*|.* author)$|^\W*$"
)
_DATE_TAIL = re.compile(r",? (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d.*")

_HAN = "[\u4e00-\u9fff]"
# Chinese has no spaces, so a name ends where the next label starts.
_NEXT_LABEL = (
    "来源|來源|出自|出处|时间|日期|发布|发表|责任|责编|编辑|编译|"
    "报道|報[道導]|摄影?|通讯员|实习|点击|浏览|字号|文$|图|电|讯"
)
_PERSON = rf"(?!{_NEXT_LABEL}){_HAN}{{2,4}}?(?=$|[^\u4e00-\u9fff]|{_NEXT_LABEL})(?![:：])"
_PEOPLE = rf"({_PERSON}(?:[ 、，,](?!{_HAN}{{4}}报道){_PERSON}){{0,5}})"
_ANY_NAME = rf"((?!{_NEXT_LABEL})[^\s:：|/()（）\[\]【】]{{2,20}}?)(?=$|[\s|/()（）\[\]【】]|{_NEXT_LABEL})"
_WRITER = "(?:作 ?者|撰[文稿]人?|执笔人?|(?<![\u4e00-\u9fff])文) ?[:：/／|丨] ?(?:(?:本报|[见实]习)?(?:记者|编辑) ?)?"
_CHINESE_WRITER = [
    re.compile(_WRITER + _PEOPLE),
    re.compile(_WRITER + _ANY_NAME),
    re.compile(rf"[记記]者[ :：] ?{_PEOPLE}"),
    re.compile(rf"[记記]者{_PEOPLE}(?=$|[)）/／】]|报道|報[道導]| 通讯员| 实习生)"),
]
# Chinese news often names no writer. The source, and then the editor, is who answers for the piece.
_CHINESE_CREDIT = [
    re.compile(rf"[来來]源于? ?[:：] ?\[? ?{_ANY_NAME}"),
    re.compile(rf"(?:[编編][辑輯]|[责責][编編]) ?[:：] ?{_PEOPLE}"),
]
_CHINESE_CUE = re.compile("者|[:：/／|丨]")
_NOBODY = frozenset({"佚名", "未知", "不详", "本站", "原创", "网络", "互联网"})


def _name(text: str) -> str | None:
    text = _DATE_TAIL.sub("", _PREFIX.sub("", text[:200]))
    text = _TAIL.split(text, maxsplit=1)[0].strip(" ,;") if not _NOT_A_NAME.match(text) else ""
    if not 1 < len(text) < 80 or text.count(" ") > 7 or text.isdigit() or _NOT_A_NAME.search(text):
        return None
    return text


def _linked_data(declared: Declared, value: object) -> str | None:
    names = []
    for person in value[:10] if isinstance(value, list) else [value]:
        if isinstance(person, dict):
            known = (e for e in declared.entities if "@id" in e and e["@id"] == person.get("@id") and e.get("name"))
            person = person.get("name") or next(known, {}).get("name")
        names.append(_name(plain(person)))
    return "; ".join(dict.fromkeys(filter(None, names))) or None


def _chinese(patterns: list[re.Pattern[str]], lines: list[str]) -> Iterator[str]:
    for pattern in patterns:
        for line in lines:
            if (match := pattern.search(line)) and match[1] not in _NOBODY and not find_date(match[1]):
                yield re.sub("[ 、，,]", "; ", match[1])


def _marked(tree: LexborHTMLParser) -> Iterator[str | None]:
    for node in tree.css(_MARKED)[:_MOST_MARKED]:
        if node.tag in ("body", "html", "article") or _NOT_THE_AUTHOR.search(node.attrs.get("class") or ""):
            continue
        inner = node.css_first("[itemprop=name],[class*=name],[rel~=author],[href*=author]")
        for source in (inner, node):
            if source is not None:
                # A name is seldom split across elements, while the role or date after it has its own.
                pieces = [squeeze(piece) for piece in source.text(separator="\0")[:500].split("\0")]
                yield from map(_name, [piece for piece in pieces if piece][:2])


def _candidates(tree: LexborHTMLParser, declared: Declared, bylines: list[str]) -> Iterator[str | None]:
    # Credits open or close a paragraph, and a label may stand in a cell of its own.
    ends = [line if len(line) < 120 else f"{line[:50]}。{line[-50:]}" for line in bylines]
    chinese = [line for line in ends if not line.isascii() and _CHINESE_CUE.search(line)]
    # The meta tags of Chinese sites mostly name the site, so there the visible credit comes first.
    yield from _chinese(_CHINESE_WRITER, chinese)
    yield from (_linked_data(declared, entity.get("author")) for entity in declared.entities if is_content(entity))
    # A template often puts the site's name where the author's belongs.
    claimed = list(filter(None, map(_name, declared.values(*_META))))
    yield from (name for name in claimed if not declared.names_site(name))
    yield from (_linked_data(declared, value) for value in declared.properties("author"))
    yield from _marked(tree)
    yield from (_name(match[1]) for line in bylines if len(line) < 120 and (match := _BYLINE.search(line)))
    if declared.first("twitter:label1") in ("Written by", "Verfasst von", "Geschrieben von"):
        yield from map(_name, declared.values("twitter:data1"))
    yield from _chinese(_CHINESE_CREDIT, chinese)
    if "article" in declared.types():
        yield from claimed


def author(tree: LexborHTMLParser, declared: Declared, bylines: list[str]) -> str | None:
    """One name, or several joined by semicolons."""
    return next(filter(None, _candidates(tree, declared, bylines)), None)
