"""History, the diagnosis and the host table, on figures that a test can choose."""

import sqlite3
from itertools import pairwise
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace

from crawlstream import history, hosts, status
from crawlstream.diagnosis import diagnose
from crawlstream.heartbeats import Heartbeat
from crawlstream.history import Recorder, Sample
from crawlstream.metrics import MAX_LABEL_VALUES, CrawlMetrics
from crawlstream.reading import Reading
from frontier import description
from frontier.description import Crawl
from frontier.lease import HostState, Outage
from frontier.policy import Policy
from frontier.sqlite import SqliteStore
from frontier.store import HostRow
from stream.sqlite_log import SqliteLog

CRAWL = Crawl(name="test", log_id="0", policy=Policy())


@pytest.fixture
def store():
    store = SqliteStore(sqlite3.connect(":memory:", isolation_level=None))
    description.update(store, lambda _: CRAWL)
    return store


@pytest.fixture
def busy(store):
    idle = status.read(store, SqliteLog(sqlite3.connect(":memory:"), 1))
    return replace(idle, done=False, queued=1000, active_hosts=10, uncommitted=5)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1e9, time=lambda: clock.now, monotonic=lambda: clock.now)
    monkeypatch.setattr(history, "time", clock)
    return clock


def worker(kind, cpu=0.1, **meter):
    return Heartbeat(name=kind, kind=kind, machine="m", at=0, cpu=cpu, cores=1, memory=0, meter=meter, rates={})


def reading(now, *, workers=None, queue_growth=0, responses=10, crawl=CRAWL, stopped=False, **changes):
    """Of a cluster that has done ten pages a second for a minute."""
    now = replace(now, **changes)
    totals = ("processed", "fetched_pages")
    samples = [
        Sample(
            t, t, queued=now.queued + queue_growth * (t - 60), responses=responses * t, **dict.fromkeys(totals, 10 * t)
        )
        for t in range(61)
    ]
    workers = [worker("fetcher", capacity=100), worker("processor")] if workers is None else workers
    return Reading(at=60, crawl=crawl, status=now, workers=workers, samples=samples, local=stopped, stopped=stopped)


@pytest.mark.parametrize(
    ("changes", "state", "bottleneck", "words"),
    [
        ({}, "running", "politeness", "10 hosts, one request at a time each, 1 s apart"),
        ({"responses": 1}, "running", "politeness", "slowed beyond the delay"),
        ({"queued": 0, "retrying": 3}, "running", "politeness", "3 URLs will be retried"),
        ({"active_hosts": 0}, "running", "politeness", "resting"),
        ({"unprocessed": 5000}, "running", "processors", "5,000 fetched pages in line"),
        ({"workers": [worker("fetcher", held_back=1), worker("processor")]}, "running", "processors", "held back"),
        ({"workers": [worker("fetcher", cpu=0.97), worker("processor")]}, "running", "fetchers", "CPU"),
        ({"active_hosts": 100, "due_hosts": 7}, "running", "fetchers", "7 hosts waiting for a connection"),
        ({"workers": [worker("processor")]}, "stalled", "fetchers", "crawlstream fetch"),
        ({"workers": [worker("fetcher")]}, "stalled", "processors", "crawlstream process"),
        ({"queued": 0}, "running", None, "last pages"),
        ({"paused": True}, "paused", None, "crawlstream resume"),
        ({"stopped": True}, "stopped", None, "same command"),
        ({"done": True, "max_pages": 50}, "done", None, "limit of 50 pages"),
        ({"done": True, "queued": 0, "pages": 9}, "done", None, "Nothing is queued"),
        ({"done": True, "queued": 0, "outcomes": {"dns": 1}}, "done", None, "No page was stored (dns)"),
    ],
)
def test_names_the_bottleneck(busy, changes, state, bottleneck, words):
    diagnosis = diagnose(reading(busy, **changes))
    assert (diagnosis.state, diagnosis.bottleneck) == (state, bottleneck)
    assert words in diagnosis.sentence


@pytest.mark.parametrize(
    ("changes", "seconds"),
    [
        ({"queue_growth": 5}, None),
        ({"queue_growth": -10}, 100),
        ({"queue_growth": -10, "unprocessed": 500}, 150),
        ({"queue_growth": 5, "max_pages": 900, "fetched_pages": 600}, 30),
        ({"queue_growth": -10, "crawl": replace(CRAWL, policy=Policy(revisit=60))}, None),
    ],
)
def test_estimates_the_time_left_only_where_there_is_an_end(busy, changes, seconds):
    assert diagnose(reading(busy, **changes)).seconds_left == seconds


def test_history_stays_bounded_and_keeps_the_start(store, busy, clock):
    recorder, began = Recorder(store), clock.now
    for step in range(2000):
        recorder.record(replace(busy, outcomes={"ok": 70 * step}, pages=70 * step))
        clock.now += 7
    samples = history.read(store)
    assert len(samples) <= 300 + 240 + 14_000 // 300 + 3
    assert samples[0].at == began
    series = history.series(samples, 10**6)
    assert len(series["at"]) < 250
    assert set(series["pages"][1:]) == {10}


def test_a_stop_is_a_gap_in_the_charts(store, busy, clock):
    for run in range(2):
        recorder = Recorder(store)
        for second in range(10):
            recorder.record(replace(busy, pages=5 * (9 * run + second)))
            clock.now += 1
        clock.now += 100
    pages = history.series(history.read(store), 3600)["pages"]
    assert pages[1:] == [5] * 9 + [None] + [5] * 10


def test_one_node_records_and_another_takes_over(store, busy, clock):
    nodes = [Recorder(store), Recorder(store)]
    for second in range(20):
        for number, node in enumerate(nodes):
            if number or second < 10:
                node.record(replace(busy, queued=number))
            clock.now += 0.5
    samples = history.read(store)
    assert [sample.queued for sample in samples] == [0] * 10 + [1] * 10
    assert max(after.at - before.at for before, after in pairwise(samples)) < 2


def row(name, queued=5, due_in=0.0, leased=False, **state):
    return HostRow(name, queued, due_in, leased, msgspec.msgpack.encode(HostState(**state)))


@pytest.mark.parametrize(
    ("host", "why"),
    [
        (row("a", queued=0), "nothing queued"),
        (row("a", leased=True), "paced by the delay"),
        (row("a"), "due, and waiting for a fetcher"),
        (row("a", due_in=20, crawl_delays={"http://a": 30}), "paced by Crawl-delay; next in 20 s"),
        (row("a", due_in=240, outages={"http://a": Outage(3)}), "3 failures in a row; next in 4 min"),
        (row("paused"), "paused by you"),
        (row("blocked"), "blocked by you"),
    ],
)
def test_says_why_a_host_waits(host, why):
    crawl = replace(CRAWL, paused_hosts=frozenset({"paused"}), blocked_hosts=frozenset({"blocked"}))
    assert hosts.describe(host, crawl).why == why


def test_hosts_are_searched_and_sorted():
    rows = [
        row("a.example", 1, pages=9),
        row("b.example", 3, errors=2),
        row("xn--fsqu00a.example", 2),
        row("other.test", 9),
    ]

    def names(search, sort, limit=9):
        found, first = hosts.select(rows, CRAWL, search, sort, descending=True, limit=limit)
        return found, [host.name for host in first]

    assert names(" EXAMPLE", "queued", 2) == (3, ["b.example", "xn--fsqu00a.example"])
    assert names("", "pages", 1) == (4, ["a.example"])
    assert names("", "errors", 1) == (4, ["b.example"])
    assert names("例子", "name") == (1, ["xn--fsqu00a.example"])


def test_metrics_have_bounded_labels_and_counters_never_fall(busy):
    exporter = CrawlMetrics("test")

    def render(**changes):
        now = reading(busy, **changes)
        return exporter.render(now, diagnose(now)).decode()

    text = render(pages=10, outcomes={f"own-{n}": 1 for n in range(500)}, left_out={f"trap {n}": 1 for n in range(500)})
    assert text.count("crawlstream_urls_total{") == MAX_LABEL_VALUES + 1
    assert f'outcome="other"}} {500 - MAX_LABEL_VALUES}.0' in text
    assert 'reason="trap"} 500.0' in text
    assert 'crawlstream_pages_total{crawl="test"} 10.0' in render(pages=8)
