"""scrapy-redis as its README sets it up: its scheduler and shared filter. Arguments: a Redis URL, then the seeds."""

import sys

import scrapy
from scrapy.linkextractors import LinkExtractor

from benchmarks.peers.scrapy_settings import SETTINGS, crawl

redis_url, *seeds = sys.argv[1:]


class Spider(scrapy.Spider):
    name = "shared"
    start_urls = seeds
    links = LinkExtractor(allow_domains=[seed.split("/")[2] for seed in seeds])

    def parse(self, response):
        yield from response.follow_all(self.links.extract_links(response))


shared = {"SCHEDULER": "scrapy_redis.scheduler.Scheduler", "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter"}
crawl(Spider, SETTINGS | shared | {"REDIS_URL": redis_url})
