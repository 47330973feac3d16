"""Scrapy following links by XPath, with a seen set of its own. Arguments: the seeds."""

import sys

import scrapy

from benchmarks.peers.scrapy_settings import SETTINGS, crawl

seeds = sys.argv[1:]
origins = tuple("/".join(seed.split("/")[:3]) + "/" for seed in seeds)
seen = set(seeds)


class Spider(scrapy.Spider):
    name = "tuned"
    start_urls = seeds

    def parse(self, response):
        for reference in {href.partition("#")[0] for href in response.xpath("//a/@href").getall()}:
            try:
                url = response.urljoin(reference)
            except ValueError:
                continue
            if url not in seen and url.startswith(origins):
                seen.add(url)
                yield scrapy.Request(url, dont_filter=True)


crawl(Spider, SETTINGS)
