"""The ceiling: aiohttp, selectolax and ada-url, with no store, log or politeness. Arguments: the seeds."""

import asyncio
import sys

import aiohttp
import uvloop
from yarl import URL

from benchmarks.peers.links import Links


async def main(seeds):
    links, queue = Links(seeds), asyncio.Queue()

    async def work(session):
        while True:
            url = await queue.get()
            async with session.get(URL(url, encoded=True), allow_redirects=False) as response:
                for link in links.new(url, await response.read()):
                    queue.put_nowait(link)
            queue.task_done()

    for seed in seeds:
        queue.put_nowait(seed)
    async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as group:
        workers = [group.create_task(work(session)) for _ in range(32)]
        await queue.join()
        for worker in workers:
            worker.cancel()


uvloop.run(main(sys.argv[1:]))
