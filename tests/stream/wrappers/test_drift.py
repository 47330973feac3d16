import random

import msgspec
import pytest

from stream.wrappers.drift import Fill, warnings
from stream.wrappers.record import Record
from stream.wrappers.rules import Rules

RULES = Rules.parse("[item]\nurl = '/p/'\n[item.fields]\ntitle = 'h1'\nprice = '.price'", "rules.toml")


def watch(phases, partitions=1, seed=0):
    """Each phase is a number of pages, and the chance that one has a price. With None they have no record."""
    chance, fills, merged = random.Random(seed), [Fill() for _ in range(partitions)], Fill()
    for pages, rate in phases:
        for _ in range(pages):
            fields = {"title": "x", "price": 1 if chance.random() < (rate or 0) else None}
            records = [] if rate is None else [Record("item", 0, fields)]
            chance.choice(fills).observe(RULES, "http://a.test/p/1", "a.test", records)
    for fill in fills:
        merged.absorb(msgspec.json.decode(msgspec.json.encode(fill), type=Fill))
    return warnings(merged)


@pytest.mark.parametrize("partitions", [1, 12])
@pytest.mark.parametrize("after", [40, 3000])
def test_a_fall_is_reported_soon_and_for_as_long_as_it_lasts(partitions, after):
    (said,) = watch([(200, 0.95), (after, 0)], partitions)
    assert "'price' fell from" in said
    assert "a.test" in said
    assert "title" not in said


@pytest.mark.parametrize("partitions", [1, 12])
def test_a_steady_optional_field_raises_no_alarm(partitions):
    assert not any(watch([(300, rate)], partitions, seed) for rate in (0.2, 0.5, 0.9) for seed in range(15))


def test_pages_with_no_record_are_one_warning():
    (said,) = watch([(30, 1), (10, None)])
    assert "pages with a record fell from 100% to 0%" in said
    assert "price" not in said


def test_a_field_that_never_worked_is_reported():
    assert "'price' was found in none of 25 pages" in watch([(25, 0)])[0]


def test_the_warning_ends_after_a_repair():
    assert watch([(100, 1), (100, 0), (10, 1)]) == []


def test_other_urls_do_not_count_and_hosts_are_bounded():
    fill = Fill()
    fill.observe(RULES, "http://a.test/about", "a.test", [])
    assert fill == Fill()
    for number in range(500):
        fill.observe(RULES, "/p/", f"{number}.test", [])
    assert len(fill.rules["item"]) == 51
