"""The frontier's small pure parts."""

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from frontier import revisits, scope
from frontier.description import Crawl
from frontier.policy import Policy
from frontier.rationing import Rationer
from frontier.sharing import fair_share
from frontier.store import Counts
from frontier.task import Task, pack, unpack
from frontier.urls import host_of

urls = st.builds(
    "{}://{}{}/{}".format,
    st.sampled_from(["http", "https"]),
    st.sampled_from(["example.com", "example.com.", "[::1]", "s"]),
    st.sampled_from(["", ":8080"]),
    st.text("abc/?=%", max_size=20),
)


@seed(1)
@given(st.builds(Task, urls, st.integers(0, 9999), urls | st.just(""), hint=st.integers(-9, 9), memory=st.binary()))
def test_a_task_survives_storage(task):
    assert unpack(pack(task, host_of(task.url)), host_of(task.url)) == task


@seed(1)
@given(st.integers(0, 500), st.lists(st.integers(1, 200), min_size=1, max_size=6))
def test_shares_leave_no_host_without_a_node_that_has_room(hosts, capacities):
    shares = [fair_share(hosts, own, capacities[:at] + capacities[at + 1 :]) for at, own in enumerate(capacities)]
    assert sum(shares) >= min(hosts, sum(capacities))
    assert all(1 <= share <= capacity for share, capacity in zip(shares, capacities, strict=True))


def test_equal_nodes_share_equally():
    assert fair_share(90, 2000, [2000, 2000]) == 30


def _interval_after(changes):
    belief = b""
    for changed in changes:
        belief = revisits.learn(belief, revisits.interval(belief), changed)
    return revisits.interval(belief)


def test_visits_follow_how_often_a_page_changes():
    assert _interval_after([True, False] * 10) <= 2
    assert _interval_after([False] * 30) >= 8


def test_a_page_that_wakes_up_is_visited_more_again():
    assert _interval_after([False] * 30 + [True] * 8) < _interval_after([False] * 30) / 2


def test_lesser_urls_wait_under_a_page_limit_unless_the_better_ones_are_stuck():
    crawl = Crawl(name="c", log_id="l", policy=Policy(max_pages=100))
    rationer, counts = Rationer(), Counts(queued_by_rank={3: 1, 5: 50})
    rationer.update(crawl, counts, 0, now=1000)
    assert rationer.ration.worst_rank == 3
    rationer.update(crawl, counts, 0, now=1020)
    assert rationer.ration.worst_rank > 5


@pytest.mark.parametrize(
    ("path", "folder"),
    [("/docs", "/docs"), ("/docs/", "/docs"), ("/docs/a.php5", "/docs"), ("/3.11", "/3.11"), ("/v2.x", "/v2.x")],
)
def test_the_folder_of_a_seed(path, folder):
    assert f"prefix a.test{folder}" in scope.keys_of_seed(f"http://a.test{path}", "a.test", "prefix")
