"""Scores URL parsing, robots.txt, sitemaps, WARC and page decoding on public conformance data.

python -m benchmarks.conformance DATA/conformance
"""

import argparse
import gzip
import json
import re
from base64 import b64decode
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from warcio.archiveiterator import ArchiveIterator

from crawler import robots, warc
from crawler.content import examine
from crawler.kinds import Wanted
from crawler.response import Response
from crawler.settings import PRODUCT_TOKEN, FetchSettings
from frontier.urls import canonical, resolve
from stream.decode import decode
from stream.errors import Drop

URL = "http://example.test/"
Case = dict[str, Any]


def cases(path: Path) -> list[Case]:
    with path.open() as file:
        return [json.loads(line) for line in file]


def report(name: str, results: Iterable[tuple[bool, str]], *, name_misses: bool = True) -> None:
    judged = list(results)
    print(f"{name}: {sum(passed for passed, _ in judged)} of {len(judged)}")
    for passed, detail in judged:
        if name_misses and not passed:
            print(f"  miss: {detail}")


def url_case(case: Case) -> tuple[bool, str]:
    """We send a URL without its credentials and fragment, and reject all but web URLs."""
    href = case["href"] or ""
    is_web = href.startswith(("http://", "https://"))
    expected = re.sub(r"^(\w+://)[^/]*@", r"\1", href).partition("#")[0] if is_web else None
    return resolve(case["input"], case["base"]) == expected, ascii(case)


def normalise_case(case: Case) -> tuple[bool, str]:
    one, other = (resolve(case[name] or "") for name in ("input", "normalised"))
    return (one and canonical(one)) == (other and canonical(other)), ascii(case)


def rules_of(case: Case, agent: str) -> robots.Robots:
    file = robots.interpret(Response(URL, 200, {}, b64decode(case["robots_b64"])[: robots.MAX_BYTES]))
    return robots.Robots(file.text, agent)


def robots_case(case: Case) -> tuple[bool, str]:
    allowed = rules_of(case, case["agent"]).allows(case["url"])
    return allowed == case["allowed"], f"{case['group']} {case['agent']!a} {case['url']!a}"


def real_robots_case(case: Case) -> tuple[bool, str]:
    try:
        rules = rules_of(case, PRODUCT_TOKEN)
        rules.allows(f"{URL}a?b=c")
        rules.signals(URL)
    except Exception as error:
        return False, f"{case['host']}: {error!r}"
    return True, ""


def sitemap_case(folder: Path, case: Case) -> tuple[bool, str]:
    response = Response(URL, 200, {}, (folder / case["file"]).read_bytes())
    content = examine(response, Wanted(listing=True), FetchSettings())
    found = len(content.listings if case["kind"] == "index" else content.links)
    return found == case["urls"], f"{case}: found {found}"


def warc_case(folder: Path, case: Case) -> tuple[bool, str]:
    """Import must take each response and resource among the records."""
    path = folder / case["file"]
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        kinds = [record.rec_type for record in ArchiveIterator(file)]
    imported = sum(not response.refused for response, *_ in warc.read(path, 2**24))
    found = (len(kinds), imported - kinds.count("resource"))
    return found == (case["records"], case["responses"]), f"{case}: found {found}"


def encoding_case(number: int, case: Case) -> tuple[bool, str]:
    body = b64decode(case["html_b64"])
    expected = decode(b"", f"text/html; charset={case['encoding']}", URL)[0]
    try:
        found = decode(body, None, URL)[0]
    except Drop as drop:
        found = drop.reason
    harm = "same text" if body.isascii() and found != "undecodable" else "other text"
    return found == expected, f"case {number}: {found} for {expected} ({harm}), ends {body.rstrip()[-60:]!a}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    report("WHATWG URLs", map(url_case, cases(data / "urls.jsonl")))
    report("crawler-commons' normalisations", map(normalise_case, cases(data / "normalise.jsonl")), name_misses=False)
    google = cases(data / "robots.jsonl")
    report("robots.txt, RFC 9309", (robots_case(case) for case in google if case["standard"]))
    report("robots.txt, beyond it", (robots_case(case) for case in google if not case["standard"]), name_misses=False)
    report("real robots.txt without an error", map(real_robots_case, cases(data / "robots_real.jsonl")))
    for name, judge in (("sitemaps", sitemap_case), ("warc", warc_case)):
        report(name, (judge(data / name, case) for case in cases(data / name / "expected.jsonl")))
    report("encodings", (encoding_case(*numbered) for numbered in enumerate(cases(data / "encodings.jsonl"), 1)))


if __name__ == "__main__":
    main()
