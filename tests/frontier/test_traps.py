import random

import pytest

from frontier import traps
from frontier.task import Task
from tests.crawler.harness import crawl
from tests.crawler.traps import TRAPS, calendar_in_query
from tests.web import html


def site(serve, respond):
    return serve(respond=lambda request: None if request.path == "/robots.txt" else respond(request))


@pytest.mark.parametrize("trap", TRAPS)
def test_a_trap_ends_and_is_reported(serve, trap):
    web = site(serve, trap)
    result = crawl(web.url(), max_pages=2001)
    assert web.hits().total() <= 2000
    assert list(result.left_out) == ["trap 127.0.0.1"]


def test_a_trap_can_be_let_through(serve):
    result = crawl(site(serve, calendar_in_query).url(), max_pages=900, allow_traps=["127.0.0.1"])
    assert (len(result.pages), result.left_out) == (900, {})


def test_a_long_chain_of_real_pages_is_crawled_whole(serve):
    def archive(request):
        number = int(request.path.partition("=")[2])
        return html(number, [f"/archive?page={number + 1}"] if number < 5000 else [])

    assert len(crawl(site(serve, archive).url("/archive?page=1")).pages) == 5000


@pytest.mark.parametrize("words", [[f"term{n}" for n in range(999)], list("天地玄黄宇宙洪荒日月盈昃")])
def test_a_small_vocabulary_is_not_stale(words):
    watch, staleness, chance = traps.Watch(), {}, random.Random(1)
    for number in range(3000):
        watch.score(f"http://a.test/list?page={number}", " ".join(chance.choices(words, k=30)), staleness)
    assert not traps.is_cut(Task("http://a.test/list?page=0", 9, suspect=True), staleness)
