"""The whole job as it is usually built: Scrapy, trafilatura, jieba, datasketch, fastText and pyarrow.

Arguments: an output folder, the depth limit (0 for none), then the seeds.
"""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

import fasttext
import jieba
import pyarrow as pa
import pyarrow.parquet as pq
import scrapy
import trafilatura
from datasketch import MinHash, MinHashLSH
from scrapy.linkextractors import LinkExtractor

from benchmarks.peers.scrapy_settings import SETTINGS, crawl, hosts_of

folder, depth, *seeds = sys.argv[1:]
model = fasttext.load_model(str(Path(find_spec("stream").origin).parent / "topics" / "topics.ftz"))
index, blank = MinHashLSH(threshold=0.8, num_perm=128), MinHash(num_perm=128)
rows = []


class Spider(scrapy.Spider):
    name = "usual"
    start_urls = seeds
    allowed_domains = hosts_of(seeds)
    links = LinkExtractor(allow_domains=[seed.split("/")[2] for seed in seeds])

    def parse(self, response):
        if not int(depth) or response.meta.get("depth", 0) < int(depth):
            yield from response.follow_all(self.links.extract_links(response))
        document = trafilatura.bare_extraction(response.text, url=response.url, with_metadata=True)
        if not document or not document.text:
            return
        text = document.text
        tokens = [t for t in jieba.cut(text) if t.strip()] if re.search("[一-鿿]", text) else re.findall(r"\w+", text)
        sketch = blank.copy()
        sketch.update_batch([" ".join(tokens[at : at + 5]).encode() for at in range(max(1, len(tokens) - 4))])
        if not index.query(sketch):
            index.insert(response.url, sketch, check_duplication=False)
            topic = model.predict(" ".join(tokens))[0][:1]
            rows.append({"url": response.url, "title": document.title, "text": text, "tokens": tokens, "topic": topic})


crawl(Spider, SETTINGS)
pq.write_table(pa.Table.from_pylist(rows), f"{folder}/pages.parquet", compression="zstd")
