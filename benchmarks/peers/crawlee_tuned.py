"""Crawlee's HttpCrawler in memory, with selectolax and a seen set of its own. Arguments: the seeds."""

import logging
import sys

import uvloop
from crawlee import ConcurrencySettings
from crawlee.crawlers import HttpCrawler
from crawlee.storage_clients import MemoryStorageClient

from benchmarks.peers.links import Links


async def main(seeds):
    links = Links(seeds)
    crawler = HttpCrawler(
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(min_concurrency=32, desired_concurrency=32, max_concurrency=64),
        use_session_pool=False,
        max_request_retries=0,
        ignore_http_error_status_codes=[404],
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def handle(context):
        if found := list(links.new(context.request.url, await context.http_response.read())):
            await context.add_requests(found)

    await crawler.run(seeds)


logging.disable(logging.WARNING)
uvloop.run(main(sys.argv[1:]))
