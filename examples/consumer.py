"""Prints a cluster crawl's classified pages: python examples/consumer.py HOST:PORT NAME"""

import json
import sys

from kafka import KafkaConsumer

if len(sys.argv) != 3:
    sys.exit(__doc__)
server, name = sys.argv[1:]
consumer = KafkaConsumer(
    f"{name}.pages.classified",
    bootstrap_servers=server,
    group_id=f"{name}.example",
    auto_offset_reset="earliest",
)
for message in consumer:
    page = json.loads(message.value)
    # A page may come twice after a crash. Wherever you store it, make its id the key.
    print(page["id"], page["topic"], page["url"], flush=True)
