"""Scrapy, set up as its page on broad crawls advises."""

from urllib.parse import urlsplit

from scrapy.crawler import CrawlerProcess

SETTINGS = {
    "CONCURRENT_REQUESTS": 100,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
    "DOWNLOAD_DELAY": 0,
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "REDIRECT_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "WARNING",
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
}


def hosts_of(seeds):
    return [urlsplit(seed).hostname for seed in seeds]


def crawl(spider, settings):
    process = CrawlerProcess(settings)
    process.crawl(spider)
    process.start()
