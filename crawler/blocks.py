"""Recognises CAPTCHAs and block pages, so that they are not stored and the host is left in peace."""

import re
from html import unescape

from crawler.response import Response
from crawler.tags import visible_text
from stream.decode import Drop, decode

STATUSES = frozenset({401, 403, 405, 429, 503})
"""The errors whose body is worth reading."""
MAX_BYTES = 64 * 1024

_MAX_TEXT = 1000
"""An article about CAPTCHAs, or a contact form with one, has more to say than a block page."""
_OPENING = 5000
"""Most pages have said that much within so many characters, which spares reading the rest."""
_FEW_LINKS = 8
_TITLE_TAG = re.compile(r"<title[^<>]*+>([^<]{0,200})", re.IGNORECASE)
_OTHER_FIELD = re.compile(r"""<textarea|\stype=["']?(?:password|email)""", re.IGNORECASE)
_TITLE = re.compile(
    r"(?:just a moment|attention required|one more step|checking your browser|pardon our interruption|robot check"
    r"|(?:are you|verify(?:ing)? (?:that )?you are) (?:a )?(?:human|robot)|access to this page has been denied"
    r"|(?:human|bot) verification|security check(?:point)?|captcha(?: challenge| required| verification)?"
    r"|you have been blocked|ddos-guard|making sure you.re not a bot"
    r"|请稍候|(?:百度)?安全验证|人机验证|访问验证|滑动验证(?:页面)?|验证码拦截)\W*(?:(?:\||(?<=\s)-).*)?",
    re.IGNORECASE,
)
_SENTENCE = re.compile(
    r"(?:verify|confirm|prove) (?:that )?you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)|you have been blocked"
    r"|unusual traffic from your|(?:complete|solve) the (?:captcha|security check)|checking your browser before"
    r"|incapsula incident id|enable javascript and cookies to continue|请完成(?:安全|人机)验证|访问过于频繁",
    re.IGNORECASE,
)
# Only what the challenge itself loads. These vendors' other scripts are on ordinary pages too.
_CHALLENGE = re.compile(r"_cf_chl_opt|captcha-delivery\.com|px-captcha|errors\.edgesuite\.net|anubis_challenge")
_WIDGET = re.compile(r"g-recaptcha|h-captcha|cf-turnstile|geetest")


def is_block(response: Response, text: str, links: int) -> bool:
    """For a response that claims success. Nearly all pages are cleared by their links or size alone."""
    return _announced(response) or (links <= _FEW_LINKS and len(text) <= MAX_BYTES and _reads_as_block(text))


def is_blocking_error(response: Response) -> bool:
    if _announced(response):
        return True
    if response.status not in STATUSES or not response.body:
        return False
    try:
        text = decode(response.body, response.content_type, response.url)[1]
        return bool(_CHALLENGE.search(text)) or _reads_as_block(text, is_refusal=True)
    except Drop:
        return False


def _announced(response: Response) -> bool:
    headers = response.headers
    return headers.get("cf-mitigated") == "challenge" or headers.get("x-amzn-waf-action") in ("challenge", "captcha")


def _reads_as_block(text: str, *, is_refusal: bool = False) -> bool:
    for part in (text[:_OPENING], text):
        if len(visible := " ".join(visible_text(part).split())) > _MAX_TEXT:
            return False
    title = _TITLE_TAG.search(text)
    if title and _TITLE.fullmatch(unescape(title[1]).strip()):
        return True
    # A short form may ask for proof too, but it has other things to fill in.
    wants_proof = _SENTENCE.search(unescape(visible)) or (is_refusal and _WIDGET.search(text))
    asks = wants_proof and not _OTHER_FIELD.search(text)
    return bool(asks or _CHALLENGE.search(text))
