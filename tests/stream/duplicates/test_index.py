import random
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from stream.duplicates.index import DuplicateIndex
from stream.duplicates.records import Claim, Verdict
from stream.duplicates.settings import DuplicateSettings
from tests.stream.duplicates.pages import claim, page_id, prose, reprint

KEPT, REPEAT = Verdict(), Verdict(repeat=True)
DEFAULT, FORGETFUL = DuplicateSettings(), DuplicateSettings(forget_after_days=10)
DAY = 86_400


class Watched:
    """A real store, on a clock that the test sets and with something done just before its next write."""

    def __init__(self, store, day=20_000):
        self.read, self.forget, self._store = store.read, store.forget, store
        self.day, self.before_write, self.written = day, [], {}

    def now(self):
        return self.day * DAY

    def write(self, entries, absent=()):
        while self.before_write:
            self.before_write.pop()(entries)
        done = self._store.write(entries, absent)
        self.written |= entries if done else {}
        return done


@pytest.mark.parametrize("method", ["minhash", "simhash", "ksentence"])
def test_copies_point_to_the_kept_page(store, method):
    texts = [prose(1), prose(2), prose(1), reprint(prose(2)), reprint(prose(2))]
    claims = [claim(number, text, method=method) for number, text in enumerate(texts)]
    first, second, exact, near, again = DuplicateIndex(store, DuplicateSettings(method)).judge(claims)
    assert first == second == KEPT
    assert exact == Verdict(duplicate_of=page_id(0), similarity=1, exact=True)
    assert (near.duplicate_of, near.exact) == (page_id(1), False)
    assert 0.8 <= near.similarity <= 1
    assert again == near


def test_the_first_position_to_claim_an_id_holds_it(store):
    index = DuplicateIndex(store, DEFAULT)
    assert index.judge([]) == []
    assert index.judge([Claim(page_id(1), 3, 2**62, None)]) == [KEPT]
    late = [claim(1, prose(1), position=position) for position in [(3, 2**62 + 1), (4, 2**62)]]
    # The repeats' text stayed out of the index.
    assert index.judge([*late, claim(2, prose(1))]) == [REPEAT, REPEAT, KEPT]


def test_a_replay_keeps_its_verdict_even_if_its_text_comes_out_differently(store):
    index = DuplicateIndex(store, DEFAULT)
    verdicts = index.judge([claim(1, prose(1)), claim(2, reprint(prose(1))), claim(3, prose(3))])
    assert index.judge([claim(1, prose(3)), claim(2, prose(4)), claim(3, prose(1))]) == verdicts


def test_texts_that_share_half_a_hash_are_both_kept(store):
    one, other = claim(1, prose(1)), claim(2, prose(2))
    clash = one.fingerprint.content_hash[:16] + other.fingerprint.content_hash[16:]
    other = msgspec.structs.replace(other, fingerprint=msgspec.structs.replace(other.fingerprint, content_hash=clash))
    verdicts = DuplicateIndex(store, DEFAULT).judge([one, other, claim(3, prose(1))])
    assert [verdict.duplicate_of for verdict in verdicts] == [None, None, page_id(1)]


@pytest.mark.parametrize("seed", range(3))
def test_verdicts_match_a_model_however_claims_are_batched_and_replayed(store, seed):
    rng, index = random.Random(seed), DuplicateIndex(store, DEFAULT)
    claims, expected, ids, kept = [], [], set(), {}
    for offset in range(150):
        number, story = rng.randrange(120), rng.randrange(40)
        claims.append(claim(number, rng.choice([str, reprint])(prose(story, 200)), position=(offset % 3, offset)))
        expected.append((number in ids, None if number in ids else kept.get(story)))
        if number not in ids:
            ids.add(number)
            kept.setdefault(story, page_id(number))
    done = 0
    while done < len(claims):
        start, done = max(done - rng.randrange(10), 0), done + rng.randint(1, 30)
        verdicts = index.judge(claims[start:done])
        assert [(verdict.repeat, verdict.duplicate_of) for verdict in verdicts] == expected[start:done]


def test_a_write_whose_reply_was_lost_is_not_taken_for_a_rival(store):
    watched = Watched(store)
    watched.before_write.append(store.write)
    verdicts = DuplicateIndex(watched, DEFAULT).judge([claim(1, prose(1)), claim(2, prose(1))])
    assert verdicts == [KEPT, Verdict(duplicate_of=page_id(1), similarity=1, exact=True)]


@pytest.mark.parametrize(
    ("settings", "day", "rival_day"),
    [(DEFAULT, 1, 1), (FORGETFUL, 20_001, 20_001), (FORGETFUL, 20_009.9, 20_010), (FORGETFUL, 20_010, 20_009.9)],
)
def test_a_rival_that_writes_between_read_and_write_wins(connect, settings, day, rival_day):
    ours, rival = Watched(connect(), day), DuplicateIndex(Watched(connect(), rival_day), settings)
    ours.before_write.append(lambda _: rival.judge([claim(2, prose(1))]))
    verdicts = DuplicateIndex(ours, settings).judge([claim(1, reprint(prose(1))), claim(3, prose(3))])
    assert [verdict.duplicate_of for verdict in verdicts] == [page_id(2), None]


def test_racing_processors_keep_one_page_of_each_story(connect):
    def work(index, claims):
        return [verdict for start in range(0, 60, 3) for verdict in index.judge(claims[start : start + 3])]

    indexes = [DuplicateIndex(connect(), DEFAULT) for _ in range(4)]
    logs = [[claim(100 * n + story, f"{prose(story, 200)} {'abcd'[n]}") for story in range(60)] for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, indexes, logs))
    for story, verdicts in enumerate(zip(*results, strict=True)):
        (winner,) = [n for n, verdict in enumerate(verdicts) if verdict == KEPT]
        assert {verdict.duplicate_of for verdict in verdicts} == {None, page_id(100 * winner + story)}


@pytest.mark.parametrize("start", [20_000, 20_004, 20_009.5])
def test_a_page_is_remembered_for_exactly_the_given_time(store, start):
    watched = Watched(store, start)
    index = DuplicateIndex(watched, FORGETFUL)
    index.judge([claim(1, prose(1)), claim(2, prose(2))])
    for first, age, originals in [(10, 9.99, [1, 2]), (20, 10.01, [None, None]), (30, 10.02, [20, 21])]:
        watched.day = start + age
        verdicts = index.judge([claim(first, prose(1)), claim(first + 1, reprint(prose(2)))])
        assert [verdict.duplicate_of for verdict in verdicts] == [number and page_id(number) for number in originals]


def test_forgetting_frees_fingerprints_but_never_claims(store):
    watched = Watched(store)
    index = DuplicateIndex(watched, FORGETFUL)
    claims = [claim(1, prose(1)), claim(2, reprint(prose(1)))]
    verdicts = index.judge(claims)
    watched.day += 20
    assert index.judge([*claims, claim(1, prose(5), position=(9, 9))]) == [*verdicts, REPEAT]
    assert len(store.read(list(watched.written))) == len(claims) < len(watched.written)
