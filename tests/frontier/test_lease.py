from itertools import pairwise

from frontier import retries
from frontier.lease import Lease
from frontier.policy import Policy
from frontier.retries import Failure
from frontier.store import Grant
from frontier.task import Task, pack

URL = "http://a.test/"


def leased(state=b""):
    return Lease(Grant("a.test", state, [pack(Task(f"{URL}{n}"), "a.test") for n in range(20)], 99), "t", Policy(), 0)


def test_a_slow_host_is_given_more_time_until_it_recovers():
    lease = leased()
    lease.answered(URL, seconds=4)
    assert lease.pause == 4
    for _ in range(3):
        lease.answered(URL, seconds=0.1)
    assert lease.pause == 1


def test_server_errors_lengthen_the_pause_up_to_a_cap():
    lease, pauses = leased(), []
    for _ in range(5):
        lease.fail(lease.take(), Failure("http-500", 500), URL)
        pauses.append(lease.pause)
    assert pauses == [2, 4, 8, 10, 10]


def test_only_a_quick_host_with_no_delay_has_more_than_a_few_urls_unacknowledged(monkeypatch):
    def wanted(delay, seconds_a_page):
        monkeypatch.setattr("frontier.lease.monotonic", lambda: 0.0)
        lease = Lease(Grant("a.test", b"", [], 99), "t", Policy(delay=delay), 0)
        monkeypatch.setattr("frontier.lease.monotonic", lambda: 8 * seconds_a_page)
        for _ in range(8):
            lease.responded()
        return lease.report(release=False).want

    assert [wanted(1, 0.001), wanted(0.01, 0.001), wanted(0, 0.1)] == [2, 8, 8]
    assert [wanted(0, 1 / 512), wanted(0, 0.0001)] == [25, 64]


def test_a_slow_answer_that_comes_just_after_a_renewal_does_not_make_a_host_quick(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("frontier.lease.monotonic", lambda: clock[0])
    lease = Lease(Grant("a.test", b"", [], 99), "t", Policy(delay=0), 0)
    clock[0] = 5.0
    lease.report(release=False)
    clock[0] = 5.001
    lease.responded()
    assert lease.report(release=False).want == 8


def test_back_off_doubles_up_to_a_cap():
    waits = [retries.backoff(failures, 1.0) for failures in range(1, 12)]
    assert all(after > 1.6 * before for before, after in pairwise(waits[:8]))
    assert waits[-1] == 300


def test_the_next_holder_learns_the_crawl_delay_and_the_wait():
    lease = leased()
    lease.learn_crawl_delay("http://a.test", 7)
    lease.fail(lease.take(), Failure("http-429", 429, retry_after=120), URL)
    report = lease.report(release=True)
    assert report.wait > 100
    assert leased(report.state).pause == 7


def test_a_host_with_a_long_delay_that_was_given_up_on_its_last_url_gets_a_fresh_chance():
    lease = Lease(Grant("a.test", b"", [pack(Task(URL), "a.test")], 99), "t", Policy(delay=30), 0)
    lease.responded()
    assert lease.fail(lease.take(), Failure("http-429", 429, retry_after=7200), URL)
    if not lease.closing:
        lease.report(release=False)
        lease.renewed([], 0)
    assert leased(lease.report(release=True).state).death(URL) is None


def test_one_dead_port_does_not_condemn_the_host():
    lease = leased()
    for _ in range(4):
        lease.fail(lease.take(), Failure("connect"), "http://a.test:81/")
    assert (lease.death("http://a.test:81/x"), lease.death(URL)) == (Failure("connect"), None)
