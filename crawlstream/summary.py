"""A crawl's status in words."""

import re
from collections.abc import Mapping

from crawlstream.status import Status
from frontier.lease import UNREACHABLE
from frontier.retries import BLOCKED, LOGIN_FAILED, SHELL, Failure, blames_origin
from stream.records import DUPLICATE, PAGE, UNCHANGED

_UNREMARKABLE = (PAGE, DUPLICATE, UNCHANGED, "redirect", "listing")
_SHOWN = 8
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_ADVICE = {
    "robots": "robots.txt forbids these URLs. Ask the site's owner, or start from a part that is allowed.",
    "robots-unavailable": "robots.txt kept failing, and without it nothing may be fetched. Run this again later.",
    "crawl-delay-too-long": "robots.txt asks for more than an hour between requests. Ask the site's owner.",
    "dns": "the host name was not found in DNS. Check its spelling and your network.",
    "connect": "the connection was refused or not answered. Check the address and port, and that the server is up.",
    "tls": "the TLS handshake or certificate failed. Try http://, or trust a private CA with SSL_CERT_FILE.",
    "timeout": "the server did not answer in time. Run this again, or raise --timeout.",
    "private-address": "the host has a private address. Type its URL on the command line, or give --allow-network.",
    "blocked": "the site answered with a CAPTCHA or a block page. Ask its owner for access.",
    "scope": "the links lead out of scope. Widen it with --scope.",
    "no-text": "the pages have no text.",
    "opted-out": "the site reserves its pages from AI use or text mining, and skip_opted_out is set.",
    "noindex": "the pages ask not to be indexed. For a site that you log in to, see ignore_noindex.",
    "unsupported-type": "the content is neither HTML nor text. Register a handler for its type.",
    "too-large": "the content is larger than max_bytes. Raise that setting.",
    "step-error": "a step raised an error, as the warnings show. Mend it.",
    SHELL: "the pages are empty until their scripts run. Install the browser extra, and add --render auto.",
    LOGIN_FAILED: "the site did not let us in, as the warning says. Mend the login, and run this again.",
    "login-page": "the site shows its login form in place of the pages. Check that the account may see them.",
    "proxy": "no proxy would connect, as the warnings say. Mend them, and run this again.",
    "render-failed": "the browser crashed, hung or did not start. See any warning above, or raise --timeout.",
    "http-401": "the site wants a login. Put credentials in the URL, or under its host in the config file.",
    "http-403": "the site refuses us (HTTP 403). Ask its owner for access.",
    "http-404": "the server has no such page (HTTP 404). Check the URL.",
}


def printable(text: str) -> str:
    """Crawled text must not be able to command the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def progress(now: Status, rate: float) -> str:
    failed = sum(_failures(now).values())
    pace = "paused until `crawlstream resume`" if now.paused else f"{rate:,.1f} URLs/s"
    return (
        f"{now.pages:,} pages, {now.duplicates:,} duplicates, {failed:,} skipped or failed, "
        f"{now.queued + now.retrying:,} queued, {pace}"
    )


def table(now: Status) -> list[tuple[str, str]]:
    left_out = {reason: count for reason, count in now.left_out.items() if reason not in (UNREACHABLE, SHELL)}
    waiting = {"queued": now.queued, "for later": now.retrying, "in the log": now.uncommitted}
    rows = [
        ("Pages", f"{now.pages:,}"),
        ("Duplicates", f"{now.duplicates:,}"),
        ("Records", _number(now.records)),
        ("Unchanged", _number(now.outcomes.get(UNCHANGED, 0))),
        ("Redirects", _number(now.outcomes.get("redirect", 0))),
        ("Not stored", _listed(_failures(now), limit=None)),
        ("Not fetched", _listed(left_out, limit=20)),
        ("Topics", _listed(now.topics)),
        ("Languages", _listed(now.languages)),
        ("Waiting", _listed({name: count for name, count in waiting.items() if count})),
    ]
    return [(label, printable(value)) for label, value in rows if value]


def hints(now: Status) -> list[str]:
    found = [printable(warning) for warning in now.warnings]
    if now.paused:
        found.append("The crawl is paused. `crawlstream resume` lets it go on.")
    if now.done and now.max_pages and (now.queued + now.retrying or "max-pages" in now.left_out):
        found.append(f"The limit of {now.max_pages:,} pages was reached. Raise --max-pages to go on.")
    if now.done and (unreachable := now.left_out.get(UNREACHABLE)):
        found.append(f"{unreachable:,} URL(s) could not be reached. The same command tries them again.")
    if shells := now.left_out.get(SHELL):
        found.append(
            f"{shells:,} page(s) looked like empty JavaScript shells. To get them, install Chromium and the browser "
            "extra, and run the same crawl or fetch with --render auto."
        )
    if now.outcomes.get(LOGIN_FAILED) and now.left_out.get(UNREACHABLE):
        found.append("A login failed, which stopped its host. The fetcher's warning says why.")
    if any(reason.startswith("trap ") for reason in now.left_out):
        found.append("Some URLs looked endless and were cut. --allow-traps HOST lets a host's through.")
    if any(reason.startswith("blocked ") for reason in now.left_out):
        found.append("Some hosts answered with a CAPTCHA or a block page. Ask their owners for access.")
    return found


def why_empty(now: Status) -> str:
    failures = _failures(now)
    # Outcomes count over all runs, so some are of a cause that has been mended since.
    reasons = [reason for reason in failures if not _is_mended(reason, now)] or now.left_out or failures
    if not reasons:
        return "No page was stored, because the input held none. Check the URLs or files."
    reason = next(iter(reasons))
    advice = _ADVICE.get(reason, "fetches/ has a row for each URL.")
    is_crawl = now.seen > 0
    if is_crawl and reason in failures and reason != SHELL and not blames_origin(Failure(reason)):
        advice += " These URLs count as finished: add --refresh to fetch them again."
    return printable(f"No page was stored ({reason}): {advice}")


def _is_mended(outcome: str, now: Status) -> bool:
    """Some outcomes leave their URL among those left out, until a later run takes it up."""
    if outcome == SHELL:
        return SHELL not in now.left_out
    waits = any(reason.partition(" ")[0] in (UNREACHABLE, BLOCKED) for reason in now.left_out)
    return blames_origin(Failure(outcome)) and not waits


def _failures(now: Status) -> dict[str, int]:
    return {outcome: count for outcome, count in now.outcomes.items() if outcome not in _UNREMARKABLE}


def _number(count: int) -> str:
    return f"{count:,}" if count else ""


def _listed(counts: Mapping[str, int], limit: int | None = _SHOWN) -> str:
    items = list(counts.items())
    shown, rest = items[:limit], items[limit:] if limit else []
    others = [(f"{len(rest)} others", sum(count for _, count in rest))] if rest else []
    return ", ".join(f"{name} {count:,}" for name, count in shown + others)
