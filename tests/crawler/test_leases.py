"""What a node does when it loses a lease."""

from frontier.sqlite import SqliteStore
from tests.crawler.harness import crawl
from tests.web import Reply, html


def test_a_crawl_delay_survives_the_loss_of_the_lease_that_read_it(serve, monkeypatch):
    settle, lost = SqliteStore.settle, []

    def settle_too_late(store, *arguments):
        if not lost:
            lost.append(store.evict(None))
        return settle(store, *arguments)

    monkeypatch.setattr(SqliteStore, "settle", settle_too_late)
    web = serve({"/robots.txt": Reply("User-agent: *\nCrawl-delay: 0.3"), "/": html(0, "ab"), "/a": html(1)})
    crawl(web.url())
    assert len(web.log) == 4
    assert web.shortest_pause() >= 0.3
