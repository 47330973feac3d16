"""One contract for both stores."""

import random
import secrets
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from frontier.redis import RedisStore
from frontier.sqlite import SqliteStore
from frontier.store import ORDINARY_RANK, Ack, Entry, Report

LONG = 600


@pytest.fixture(params=["sqlite", "redis"])
def connect(request, tmp_path):
    if request.param == "sqlite":
        path = tmp_path / "frontier.sqlite"

        def sqlite_store():
            connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF")
            return SqliteStore(connection)

        return sqlite_store
    url, prefix = request.getfixturevalue("redis_server").url, f"{secrets.token_hex(4)}:"
    return lambda: RedisStore(redis.Redis.from_url(url, protocol=2), prefix)


@pytest.fixture
def store(connect):
    return connect()


def task(number, rank=ORDINARY_RANK):
    return bytes([rank]) + b"\x00\xff \n%d" % number


def entries(host, numbers, **fields):
    return [Entry(host, number, task(number), **fields) for number in numbers]


def report(host, token="t", acks=(), want=2, state=b"", wait=0.0, quiet_for=0.0):
    return Report(host, token, state, list(acks), want, wait, quiet_for)


def lease(store, token="t", hosts=100, want=2, ttl=LONG, max_pages=None, node="n"):
    return store.lease(node, token, hosts, want, ttl, max_pages)


def test_a_key_is_queued_once_for_each_host(store):
    assert store.add(entries("a", [1, 2, 1])) == 2
    assert store.add(entries("a", [2]) + entries("b", [2])) == 1
    assert (store.counts().seen, store.counts().queued) == (3, 3)


def test_keys_that_differ_in_their_last_bit_stay_apart(store):
    assert store.add(entries("a", [2**63 - 1, 2**63 - 2, -(2**63), -(2**63) + 1])) == 4


def test_keys_are_remembered_past_a_full_bucket(store):
    same_bucket = entries("a", [number << 32 for number in range(1500)])
    assert (store.add(same_bucket), store.add(same_bucket)) == (1500, 0)


def test_an_entry_without_a_task_only_marks_its_key(store):
    store.add([Entry("a", 1, b"")])
    assert store.add(entries("a", [1])) == 0
    assert lease(store) == []


def test_a_host_has_one_holder(store):
    store.add(entries("a", [1, 2, 3]))
    [grant] = lease(store)
    store.add(entries("a", [4]))
    assert (grant.host, grant.tasks) == ("a", [task(1), task(2)])
    assert lease(store, "other") == []


def test_ranks_go_first_and_equals_keep_their_order(store):
    store.add([Entry("a", n, task(n, rank)) for n, rank in enumerate([5, 9, 0, 5, 3])])
    assert lease(store, want=9)[0].tasks == [task(2, 0), task(4, 3), task(0), task(3), task(1, 9)]
    assert store.counts().queued_by_rank == {0: 1, 3: 1, 5: 2, 9: 1}


def test_a_new_host_with_a_better_rank_is_leased_first(store):
    store.add([*entries("a", [1]), Entry("b", 1, task(1, 3))])
    assert [grant.host for grant in lease(store, hosts=1)] == ["b"]


def test_settling_twice_changes_nothing_more(store):
    store.add(entries("a", [1, 2, 3]))
    lease(store)
    sent = report("a", acks=[Ack(task(1), page=True), Ack(task(2), retry=task(20))])
    assert store.settle([sent], LONG, None) == store.settle([sent], LONG, None) == [[task(3), task(20)]]
    assert (store.counts().pages, store.counts().queued) == (1, 2)


def test_an_expired_lease_returns_its_tasks_and_fences_its_holder(store):
    store.add(entries("a", [1]))
    lease(store, "old", ttl=0.01)
    time.sleep(0.03)
    [grant] = lease(store, "new")
    assert grant.tasks == [task(1)]
    assert grant.quiet_for < 30
    assert store.settle([report("a", "old", [Ack(task(1), page=True)])], LONG, None) == [None]
    assert (store.counts().pages, store.counts().queued, store.counts().hosts_leased) == (0, 1, 1)


def test_a_released_host_keeps_its_state_and_its_quiet(store):
    store.add(entries("a", [1]))
    lease(store)
    assert store.settle([report("a", want=0, state=b"\x00\xffstate", quiet_for=100)], LONG, None) == [None]
    [grant] = lease(store)
    assert grant.state == b"\x00\xffstate"
    assert 100 <= grant.quiet_for < 130


@pytest.mark.parametrize("ending", ["release", "evict"])
def test_a_wait_outlasts_the_lease_and_an_empty_queue(store, ending):
    store.add(entries("a", [1]))
    lease(store)
    store.settle([report("a", acks=[Ack(task(1))], want=0 if ending == "release" else 2, wait=LONG)], LONG, None)
    store.evict(None)
    store.add(entries("a", [2]))
    assert lease(store) == []
    assert store.hosts()[0].due_in > LONG - 30


def test_evicting_a_node_frees_only_its_hosts(store):
    store.add(entries("a", [1]))
    lease(store, node="dead")
    store.add(entries("b", [1]))
    lease(store, node="alive")
    store.evict("dead")
    assert [grant.host for grant in lease(store)] == ["a"]


def test_later_tasks_wait_aside_until_due(store):
    store.add(entries("a", [1], after=0.01) + entries("a", [2], after=LONG))
    assert (store.counts().queued, store.counts().retrying) == (0, 2)
    time.sleep(0.03)
    assert lease(store)[0].tasks == [task(1)]
    store.settle([report("a", acks=[Ack(task(1), retry=task(10), retry_in=LONG)])], LONG, None)
    assert {stored: round(due_in, -2) for stored, due_in in store.tasks("a")} == {task(2): LONG, task(10): LONG}
    store.hasten()
    lease(store)
    assert (store.counts().queued, store.counts().retrying) == (2, 0)


def test_leases_reserve_the_budget_and_return_what_they_did_not_spend(store):
    store.add(entries("a", range(5)))
    store.add(entries("b", range(5)) + entries("c", range(5)))
    assert [len(grant.tasks) for grant in lease(store, max_pages=3)] == [2, 1]
    acks = [Ack(task(0), page=True), Ack(task(1), page=False)]
    assert store.settle([report("a", acks=acks, want=8)], LONG, 3) == [[task(2)]]
    store.evict(None)
    assert sum(len(grant.tasks) for grant in lease(store, max_pages=3)) == 2


def test_left_out_urls_are_counted_once_and_can_come_back(store):
    store.add(entries("a", [1]))
    for _ in range(2):
        store.add(entries("a", [1, 2, 3], left_out="depth") + entries("[::1]", [4], left_out="trap [::1]"))
    assert store.counts().left_out == {"depth": 2, "trap [::1]": 1}
    assert store.trace("a", 2) == (False, Entry("a", 2, task(2), "depth"))
    assert store.add(entries("a", [2])) == 1
    assert store.trace("a", 2) == (True, None)
    assert {entry.key for batch in store.left_out() for entry in batch} == {3, 4}


def test_a_url_left_out_again_keeps_the_better_task(store):
    for rank, reason in ((10, "nofollow"), (5, "depth"), (6, "depth")):
        store.add([Entry("a", 1, task(1, rank), reason), Entry("a", rank, task(2), "scope")])
    assert store.trace("a", 1) == (False, Entry("a", 1, task(1, 5), "nofollow"))
    assert store.counts().left_out == {"nofollow": 1, "scope": 3}


def test_a_task_left_out_after_queueing_returns_only_by_readmission(store):
    store.add(entries("a", [1]))
    lease(store)
    store.settle([report("a", acks=[Ack(task(1), left_out=Entry("a", 1, task(11), "unreachable"))])], LONG, None)
    again = [Entry("a", 1, task(11))]
    assert [store.add(again), store.add(again, readmit=True), store.add(again, readmit=True)] == [0, 1, 0]
    assert store.counts().left_out == {}
    assert list(store.tasks("a")) == [(task(11), None)]


def test_turns_at_an_address_are_spaced(store):
    waits = store.book([("x", 100), ("x", 100), ("y", 100)]) + store.book([("x", 100)])
    assert [round(wait, -2) for wait in waits] == [0, 100, 0, 200]


def test_the_description_changes_only_from_what_was_read(store):
    assert store.describe() is None
    assert store.redescribe(None, b"one")
    assert store.redescribe(None, b"one")
    assert not store.redescribe(b"stale", b"two")
    assert store.redescribe(b"one", b"two")
    assert store.describe() == b"two"


def test_scope_and_notes(store):
    store.widen(["x", "y"])
    store.widen(["y"])
    assert (store.counts().scope, store.in_scope(["y", "z"])) == (2, {"y"})
    store.post("board", "lasting", b"1")
    store.post("board", "brief", b"2", 0.01)
    store.post("other", "lasting", b"3", LONG)
    time.sleep(0.03)
    assert store.notes("board") == {"lasting": b"1"}
    store.post("board", "lasting", b"", 0)
    assert (store.note("board", "lasting"), store.note("other", "lasting")) == (None, b"3")


@pytest.mark.parametrize("max_pages", [None, 170])
def test_racing_nodes_that_drop_leases_finish_each_task_once(connect, max_pages):
    connect().add([entry for host in "abcdef" for entry in entries(host, range(50))])

    def work(seed):
        store, chance, finished = connect(), random.Random(seed), []
        while (counts := store.counts()).queued and counts.pages != max_pages:
            token = secrets.token_hex(4)
            for grant in lease(store, token, 2, chance.randint(1, 6), 0.05, max_pages):
                if chance.random() < 0.8:
                    done = chance.sample(grant.tasks, chance.randint(0, len(grant.tasks)))
                    sent = report(grant.host, token, [Ack(stored, page=True) for stored in done])
                    if store.settle([sent], 0.01, max_pages) != [None]:
                        finished += [(grant.host, stored) for stored in done]
            time.sleep(0.005)
        return finished

    with ThreadPoolExecutor(3) as threads:
        finished = [item for own in threads.map(work, range(3)) for item in own]
    assert len(finished) == len(set(finished)) == connect().counts().pages == (max_pages or 300)
