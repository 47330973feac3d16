"""Scores learned wrappers on real templates, beside autoscraper, and times applying them.

    python benchmarks/wrappers.py DATA_FOLDER [--sets development held-out]

DATA_FOLDER holds pages/*.jsonl.xz. The manuals come from Debian's packages. wrappers_templates.py and
wrappers_held_out.py say what the right answers are; they are read with Beautiful Soup, which shares no code with the
wrappers. autoscraper needs beautifulsoup4 below 4.13: with later versions it finds nothing.

A single-record template is learned from three pages, drawn by a fixed seed, and scored on up to 60 others. A listing
is learned from one page and scored on that page, unless the site has more. Each method is told which of the two it is.
"""

import argparse
import json
import lzma
import random
import re
import statistics
import sys
import time
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from autoscraper import AutoScraper
from bs4 import BeautifulSoup, XMLParsedAsHTMLWarning
from selectolax.lexbor import LexborHTMLParser

from stream.decode import decode
from stream.errors import StreamError
from stream.wrappers import amounts, dates
from stream.wrappers.learn.learner import learn
from stream.wrappers.learn.tree import Sample
from stream.wrappers.rules import Rules
from stream.wrappers.spec import to_toml

sys.path.insert(0, str(Path(__file__).parent))
from wrappers_held_out import HELD_OUT
from wrappers_templates import DEVELOP

SETS = {"development": DEVELOP, "held-out": HELD_OUT}
METHODS = ("alone", "examples", "autoscraper")
TRAINING_PAGES, TEST_PAGES = 3, 60


def load(data, wanted):
    pages = {}
    for file in sorted((data / "pages").glob("*.jsonl.xz")):
        if any(file.name.startswith(name.partition("/")[0]) for name in wanted):
            with lzma.open(file, "rt", encoding="utf-8") as lines:
                pages |= {page["id"]: page["html"] for page in map(json.loads, lines) if page["id"] in wanted}
    return pages


def texts_of(template, pages, manuals, seed):
    if isinstance(template.pages, str):
        files = sorted(path for path in manuals.glob(template.pages) if not re.search(template.skip, path.name))
        random.Random(seed).shuffle(files)
        return [decode(path.read_bytes(), None, "")[1] for path in files[: TRAINING_PAGES + TEST_PAGES]]
    texts = [pages[name] for name in template.pages]
    random.Random(seed).shuffle(texts)
    return texts


def truth(template, text):
    soup = BeautifulSoup(text, "lxml")
    for unseen in soup.select("script, style, noscript, svg, template, select, textarea, iframe"):
        unseen.decompose()
    records = []
    for scope in soup.select(template.each) if template.each else [soup]:
        found = {name: scope.select_one(own) for name, own in template.fields.items()}
        records.append(
            {name: " ".join(node.get_text().split()) or None if node else None for name, node in found.items()}
        )
    return [record for record in records if any(record.values()) or not template.each]


def squeezed(text):
    """autoscraper gives its results in this normal form."""
    return "".join(normalize("NFKD", text).split())


def same(value, expected):
    """Spaces do not count, and a typed value is right if the expected text reads as it, or as its day."""
    if value is None or expected is None:
        return value is expected
    if isinstance(value, int | float):
        is_amount = len(expected) < 30 and len(re.findall(r"[^\W\d]{3,}", expected)) < 2
        return is_amount and value in (amounts.number(expected), amounts.price(expected))
    text = "".join(value) if isinstance(value, list) and isinstance(value[0], str) else str(value)
    if squeezed(text) == squeezed(expected):
        return True
    # 12/09/2025 alone does not say which day it is.
    return len(expected) < 50 and any(dates.date(expected, own) in (value, text[:10]) for own in ("dmy", "mdy"))


def examples_of(template, truths):
    """At most two values of each field: from two pages, or from a listing's first records."""
    records = [record for page in truths for record in page]
    found = {name: list(dict.fromkeys(r[name] for r in records if r[name]))[:2] for name in template.fields}
    return {name: own for name, own in found.items() if own}


def ours(samples, examples, many):
    try:
        # Through the file, as a user's rules would go.
        rules = Rules.parse(to_toml({"rule": learn(samples, examples, many=many)}), "learned")
    except StreamError as error:
        print(str(error)[:150], file=sys.stderr)
        return None, lambda text: []
    return rules, lambda text: [record.fields for record in rules.records(LexborHTMLParser(text), text, "")]


def theirs(template, texts, truths, examples):
    scraper = AutoScraper()
    for text, page in zip(texts, truths, strict=True):
        wanted = {
            name: own for name in examples if (own := [v for v in examples[name] if any(r[name] == v for r in page)])
        }
        if wanted:
            # It compares a text as the page spaces it, so it is given patterns that take any spacing.
            loose = {
                name: [re.compile(r"\s+".join(map(re.escape, normalize("NFKD", v).split()))) for v in own]
                for name, own in wanted.items()
            }
            # It unescapes a page before parsing it, which can break the markup.
            with suppress(ValueError):
                scraper.build(html=text, wanted_dict=loose, update=True)

    def extract(text):
        """One column for each of its rules. The best is chosen on the training pages, as its users do by eye."""
        get = scraper.get_result_similar if template.each else scraper.get_result_exact
        try:
            columns = get(html=text, grouped=True, keep_blank=True)
        except ValueError:
            return []
        size = max(map(len, columns.values()), default=0) if template.each else 1
        return [{rule: own[i] or None if i < len(own) else None for rule, own in columns.items()} for i in range(size)]

    return extract


def name_columns(template, extract, texts, truths):
    """For each true field, the output column that matches it best on the training pages."""
    votes = {name: Counter() for name in template.fields}
    for text, page in zip(texts, truths, strict=True):
        found = extract(text)
        for name in template.fields:
            for column in found[0] if found else ():
                own = [record[column] for record in found if record[column] is not None]
                hits = sum(any(same(value, record[name]) for value in own) for record in page[:40] if record[name])
                # Two columns can hold the same names, as a post's author and the member that it answers do.
                in_place = sum(same(a[column], b[name]) for a, b in zip(found, page[:40], strict=False) if b[name])
                votes[name][column] += hits + in_place / 100
    return {name: own.most_common(1)[0][0] for name, own in votes.items() if own and own.most_common(1)[0][1]}


def score(template, extract, columns, texts, truths):
    """Right, given and expected: values for single records, and whole records for listings."""
    counts, wrong = Counter(), Counter()
    for text, page in zip(texts, truths, strict=True):
        found = [{name: record.get(columns.get(name)) for name in template.fields} for record in extract(text)]
        if template.each:
            counts.update(given=len(found), expected=len(page))
            for record in page:
                if match := next((own for own in found if all(same(own[n], record[n]) for n in record)), None):
                    found.remove(match)
                    counts["right"] += 1
            continue
        for name, expected in page[0].items():
            value = found[0][name] if found else None
            right = expected is not None and same(value, expected)
            counts.update(right=right, given=value is not None, expected=expected is not None)
            wrong[name] += not same(value, expected)
    return counts["right"] / (counts["given"] or 1), counts["right"] / (counts["expected"] or 1), +wrong


def milliseconds(rules, texts):
    times = []
    for text in texts:
        tree, started = LexborHTMLParser(text), time.process_time()
        for _ in range(5):
            rules.records(tree, text, "https://example.com/")
        times.append((time.process_time() - started) * 200)
    return statistics.median(times)


def measure(template, texts, methods):
    truths = [truth(template, text) for text in texts]
    count = 1 if template.each else min(TRAINING_PAGES, len(texts) - 1)
    training, testing = (texts[:count], truths[:count]), (texts[count:] or texts, truths[count:] or truths)
    samples = [Sample(f"page {n}", "", text, LexborHTMLParser(text)) for n, text in enumerate(training[0])]
    examples, results = examples_of(template, training[1]), {}
    for method in methods:
        if method == "autoscraper":
            rules, extract = None, theirs(template, *training, examples)
        else:
            rules, extract = ours(samples, examples if method == "examples" else None, bool(template.each))
        columns = (
            {name: name for name in examples} if method == "examples" else name_columns(template, extract, *training)
        )
        results[method] = *score(template, extract, columns, *testing), rules and milliseconds(rules, testing[0])
    return results, len(testing[0])


def report(title, templates, options):
    pages = load(options.data, {name for t in templates if not isinstance(t.pages, str) for name in t.pages})
    for kind, own in (
        ("single records", [t for t in templates if not t.each]),
        ("listings", [t for t in templates if t.each]),
    ):
        print(
            f"\n{f'{title}: {kind}':<30}pages", *(f"{method + ' P/R':>17}" for method in options.methods), "  ms a page"
        )
        rows = []
        for template in own:
            results, tested = measure(
                template, texts_of(template, pages, options.manuals, options.seed), options.methods
            )
            rows.append(results)
            cells = (f"{p:10.1%} {r:6.1%}" for p, r, _, _ in results.values())
            times = (f"{ms:5.2f}" for *_, ms in results.values() if ms)
            wrong = [
                f"{method}: {dict(own[2])}" for method, own in results.items() if own[2] and method != "autoscraper"
            ]
            print(f"{template.name:<30}{tested:5}", *cells, " ", *times, *wrong, flush=True)
        if rows:
            means = [[statistics.mean(row[m][i] for row in rows) for i in (0, 1)] for m in options.methods]
            times = [[row[m][3] for row in rows if row[m][3]] for m in options.methods]
            medians = (f"{statistics.median(own):5.2f}" for own in times if own)
            print(f"{'mean (median time)':<35}", *(f"{p:10.1%} {r:6.1%}" for p, r in means), " ", *medians)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--manuals", type=Path, default=Path("/usr/share/doc"))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", XMLParsedAsHTMLWarning)
    for title in options.sets:
        report(title, SETS[title], options)


if __name__ == "__main__":
    main()
