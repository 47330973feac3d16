from html import escape
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.links import read_markup
from frontier import traps
from frontier.task import Task, pack, unpack
from frontier.urls import canonical, host_of, key_of, resolve

PIECES = [
    *"/?&=#%;.:@[]\\ \t\0aF2é中\ud800",
    "%2",
    "%25",
    "%2e",
    "%41",
    "..",
    "//",
    "utm_a=",
    ";jsessionid=1",
    "http://",
]
references = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join)


@settings(derandomize=True, max_examples=1500, deadline=None, database=None)
@given(references)
def test_normalisation_is_idempotent(reference):
    url = resolve(reference, "http://a.test/b/c?d") or "http://a.test/"
    assert resolve(url) == url
    assert canonical(canonical(url)) == canonical(url)
    task = Task(url, 1, "http://a.test/")
    assert unpack(pack(task, host_of(url)), host_of(url)) == task
    assert not traps.is_cut(task, {"*": 1})


@pytest.mark.parametrize("seed", range(4))
def test_the_short_cuts_for_plain_links_agree_with_the_parser(seed):
    chance, base = Random(seed), "http://a.test:81/b/c?d"
    starts = ["", "/", "//", "http://", "https://a.test", "http://a.test/", "http://1.", "http://xn--"]
    pieces = [*"////??..aaZ1-_~!$%&'()*+,:;=@^|`{[ ", "%2e", "%2E", "%41", "0x", ".test", "é"]
    for _ in range(10_000):
        reference = chance.choice(starts) + "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        # A leading space means nothing to the parser, and rules out every short cut.
        parsed = resolve(f" {reference}", base)
        assert resolve(reference, base) == parsed, reference
        assert read_markup(f'<a href="{escape(reference)}">', base, "utf-8").links == [parsed] * bool(parsed), reference


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("HTTP://A.test:80/x/../%7ea#top", "http://a.test/~a", True),
        ("http://a.test/?b=2&utm_source=x&a=1", "http://a.test/?a=1&b=2", True),
        ("http://a.test/p;jsessionid=1F", "http://me:pw@a.test/p", True),
        ("http://a.test/?a=1&a=2", "http://a.test/?a=2&a=1", False),
        ("http://a.test/?a=%26b", "http://a.test/?a=&b", False),
        ("http://a.test/?sid=1", "http://a.test/?sid=2", False),
    ],
)
def test_keys(one, other, same):
    assert (key_of(resolve(one)) == key_of(resolve(other))) == same


@pytest.mark.parametrize("own", [{}, {"nofollow": True}, {"hint": -1}, {"memory": b"\0", "visit": 2}, {"errand": "e"}])
def test_a_stored_task_keeps_its_fields_and_spends_nothing_on_plain_ones(own):
    task = Task("https://a.test/b/c", 2, "https://a.test/b/", **own)
    assert unpack(stored := pack(task, "a.test"), "a.test") == task
    assert own or len(stored) == 11
