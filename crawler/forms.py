"""Reads login forms as a browser would submit them."""

import re
from urllib.parse import urlencode

import msgspec
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.response import Response
from crawler.tags import scan, visible_text
from frontier.urls import resolve
from stream.decode import Drop, decode

_PASSWORD = r"""type\s*+=\s*+["']?password"""
_RAW_PASSWORD = re.compile(_PASSWORD.encode(), re.IGNORECASE)
_PASSWORD_FIELD = re.compile(rf"<input\s[^<>]{{0,1000}}?{_PASSWORD}", re.IGNORECASE)
_INERT = re.compile(r"<!--(?:[^-]++|-(?!->))*+|<(script|style|template)[\s>](?:[^<]++|<(?!/\1))*+", re.IGNORECASE)
_FURNITURE = re.compile(r"<(nav|header|footer|a|select)[\s>](?:[^<]++|<(?!/\1[\s>]))*+", re.IGNORECASE)
_FORM = re.compile(r"<form[\s>](?:[^<]++|<(?!/?form[\s>]))*+", re.IGNORECASE)
_MAX_FORMS = 5
_MAX_FORM_TAGS = 1000
_MAX_FORM_LENGTH = 2**18
"""Only forms are parsed, and only small ones, because a crafted page makes the parser's work quadratic."""
_LITTLE_TEXT = 600
_DENSE = re.compile(r"[\u3040-\u9fff\uac00-\ud7a3]")
"""Chinese, Japanese and Korean characters count twice, since 600 of them make a whole article."""


class Form(msgspec.Struct, frozen=True):
    action: str
    values: list[tuple[str, str]]
    """What is sent if nothing is filled in."""
    typed: frozenset[str]
    """The names of the fields that a person fills in."""
    encoding: str

    def filled(self, fields: dict[str, str]) -> bytes:
        pairs = [pair for pair in self.values if pair[0] not in fields] + list(fields.items())
        return urlencode(pairs, encoding=self.encoding, errors="xmlcharrefreplace").encode()


def login_forms(response: Response) -> list[Form]:
    """Forms with one password field. Those that register or change a password have more."""
    if (page := _page_with_password(response)) is None:
        return []
    encoding, text = page
    base = next((attributes.get("href") for name, attributes in scan(text)[1] if name == "base"), None)
    base_url = (base and resolve(base, response.url)) or response.url
    forms = []
    for markup in [own[0] for own in _FORM.finditer(text) if _asks_for_one_password(own[0])][:_MAX_FORMS]:
        is_small = len(markup) <= _MAX_FORM_LENGTH and markup.count("<") <= _MAX_FORM_TAGS
        if is_small and (node := LexborHTMLParser(markup).css_first("form")):
            reference = node.attributes.get("action")
            if action := resolve(reference, base_url) if reference else response.url:
                forms.append(_read(node, action, encoding))
    return forms


def is_login_page(response: Response) -> bool:
    """Whether it asks for a password and has little else to say."""
    if (page := _page_with_password(response)) is None or not _asks_for_one_password(page[1]):
        return False
    letters = "".join(visible_text(_FURNITURE.sub("", page[1])).split())[:_LITTLE_TEXT]
    return len(letters) + len(_DENSE.findall(letters)) < _LITTLE_TEXT


def text_of(response: Response) -> str:
    try:
        return decode(response.body, response.content_type, response.url)[1]
    except Drop:
        return ""


def _page_with_password(response: Response) -> tuple[str, str] | None:
    # A password such as "password" masks the form itself.
    response = response.unmasked or response
    if not _RAW_PASSWORD.search(response.body):
        return None
    try:
        encoding, text = decode(response.body, response.content_type, response.url)
        return encoding, _INERT.sub("", text)
    except Drop:
        return None


def _asks_for_one_password(markup: str) -> bool:
    return len(_PASSWORD_FIELD.findall(markup)) == 1


def _read(form: LexborNode, action: str, encoding: str) -> Form:
    values, typed, has_button = [], set(), False
    for node in form.css("input[name],button[name],select[name],textarea[name]"):
        attributes = node.attributes
        name, value = attributes["name"] or "", attributes.get("value") or ""
        kind = (attributes.get("type") or ("submit" if node.tag == "button" else "text")).lower()
        if "disabled" in attributes or kind in ("button", "reset", "file", "image"):
            continue
        if kind not in ("hidden", "submit"):
            typed.add(name)
        if node.tag == "select":
            option = node.css_first("option[selected]") or node.css_first("option")
            value = (option.attributes.get("value", option.text()) or "") if option else ""
        elif kind in ("checkbox", "radio"):
            if "checked" not in attributes:
                continue
            value = value or "on"
        elif kind == "submit":
            if has_button:
                continue
            has_button = True
        values.append((name, value))
    return Form(action, values, frozenset(typed), encoding)
