"""Counts a cluster crawl's pages by topic, minute by minute. It needs the extra `faust`.

CRAWLSTREAM_KAFKA=127.0.0.1:9092 CRAWLSTREAM_NAME=news python examples/topic_counts.py worker --without-web
"""

import os

import faust

name = os.environ.get("CRAWLSTREAM_NAME", "default")
kafka = os.environ.get("CRAWLSTREAM_KAFKA", "127.0.0.1:9092")
# Faust ignores a topic that it has only just created until it next reads Kafka's metadata: by default, in five minutes.
app = faust.App(
    f"{name}.topic-counts", broker=f"kafka://{kafka}", topic_partitions=4, consumer_metadata_max_age_ms=5000
)

pages = app.topic(f"{name}.pages.classified", value_serializer="json")
topics = app.topic(f"{name}.topic-counts.topics", value_type=str, internal=True)
counts = app.Table("counts", default=int).tumbling(60, expires=3600)


@app.agent(pages)
async def route(stream):
    """Keyed by topic, so that each topic's count is kept by one worker."""
    async for page in stream:
        topic = page["topic"] or "unknown"
        await topics.send(key=topic, value=topic)


@app.agent(topics)
async def count(stream):
    async for topic in stream:
        counts[topic] += 1
        print(f"{topic}: {counts[topic].current()} this minute", flush=True)


if __name__ == "__main__":
    app.main()
