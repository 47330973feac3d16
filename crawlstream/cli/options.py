"""Options that several commands share. None means not given, so that a variable or the config file can speak."""

from typing import Annotated

from typer import Argument, Option

Urls = Annotated[list[str] | None, Argument(metavar="URL", help="Where to start.", show_default=False)]
Out = Annotated[str | None, Option("--out", "-o", metavar="DIR", help="The folder for the Parquet output.")]
Config = Annotated[str | None, Option(metavar="FILE", help="A TOML file of settings.")]

Seeds = Annotated[str | None, Option(metavar="FILE", help="A list or CSV of URLs; - reads standard input.")]
Delay = Annotated[
    float | None, Option(metavar="SECONDS", help="The pause after each response from a host. [default: 1]")
]
MaxPages = Annotated[int | None, Option(metavar="N", help="Stop after this many pages.")]
MaxDepth = Annotated[int | None, Option(metavar="N", help="Follow at most this many links from a seed.")]
Scope = Annotated[str | None, Option(metavar="prefix|host|domain|any", help="How far to go. [default: host]")]
Include = Annotated[list[str] | None, Option(metavar="REGEX", help="Follow only URLs that match. Repeatable.")]
Exclude = Annotated[list[str] | None, Option(metavar="REGEX", help="Leave out URLs that match. Repeatable.")]
Prefer = Annotated[list[str] | None, Option(metavar="REGEX", help="Fetch URLs that match sooner. Repeatable.")]
Postpone = Annotated[list[str] | None, Option(metavar="REGEX", help="Fetch URLs that match later. Repeatable.")]
Priority = Annotated[int | None, Option(metavar="N", help="From -4 to 4, for these seeds and all that they lead to.")]
Focus = Annotated[str | None, Option(metavar="TOPIC", help="Steer toward pages on this topic.")]
Refresh = Annotated[bool | None, Option("--refresh", help="Visit every URL of a finished crawl once more.")]
Revisit = Annotated[
    float | None, Option(metavar="SECONDS", help="Never finish: revisit lively pages about this often, others less.")
]
HostConcurrency = Annotated[
    list[str] | None, Option(metavar="[HOST=]N", help="Requests at once to a site of your own. Repeatable.")
]
AllowTraps = Annotated[list[str] | None, Option(metavar="HOST", help="Never cut this host's URLs as endless.")]
Wrapper = Annotated[str | None, Option(metavar="FILE", help="Rules by which to write records/ too.")]
Duplicates = Annotated[
    str | None, Option(metavar="minhash|simhash|ksentence", help="How near-duplicates are found. [default: minhash]")
]

AllowNetwork = Annotated[list[str] | None, Option(metavar="CIDR", help="A private network to allow. Repeatable.")]
UserAgent = Annotated[str | None, Option(metavar="TEXT", help="The User-Agent header. Say who you are in it.")]
Timeout = Annotated[float | None, Option(metavar="SECONDS", help="The limit for one request. [default: 30]")]
Connections = Annotated[int | None, Option(metavar="N", help="Hosts at once in each fetcher. [default: 2000]")]
MaxRate = Annotated[float | None, Option(metavar="N", help="At most this many requests a second from this machine.")]
SkipOptedOut = Annotated[bool | None, Option("--skip-opted-out", help="Leave out pages reserved from AI or mining.")]
Cookies = Annotated[str | None, Option(metavar="FILE", help="A cookies.txt file, for the hosts of the typed URLs.")]
Proxy = Annotated[list[str] | None, Option(metavar="URL", help="An HTTP or SOCKS5 proxy. Repeat it for a pool.")]
Render = Annotated[
    str | None, Option(metavar="never|auto|always", help="Run pages' scripts; auto: only empty ones. [default: never]")
]
Browser = Annotated[str | None, Option(metavar="FILE", help="The Chromium to render with. [default: from PATH]")]
Warc = Annotated[bool | None, Option("--warc", help="Also archive the responses, in DIR/warc.")]

Processes = Annotated[int | None, Option(metavar="N", help="Cores to use. [default: all]")]
Model = Annotated[str | None, Option(metavar="FILE", help="A fastText classifier in place of the shipped one.")]
Dictionary = Annotated[str | None, Option(metavar="FILE", help="More Chinese words, in jieba's format.")]
StopWords = Annotated[str | None, Option(metavar="FILE", help="Words to leave out of `tokens`.")]
Steps = Annotated[list[str] | None, Option("--step", metavar="FILE.py:NAME", help="A step of your own. Repeatable.")]

Redis = Annotated[str | None, Option(metavar="URL", help="The cluster's Redis. [default: redis://127.0.0.1:6379]")]
Kafka = Annotated[str | None, Option(metavar="HOST:PORT", help="The cluster's Kafka. [default: 127.0.0.1:9092]")]
Name = Annotated[str | None, Option("--name", metavar="NAME", help="The cluster crawl's name. [default: default]")]
UntilDone = Annotated[bool, Option("--until-done", help="Exit when the whole crawl is done.")]

Directory = Annotated[str | None, Argument(metavar="DIR", help="A local crawl's folder.", show_default=False)]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
ClusterOut = Annotated[str | None, Option("--out", "-o", metavar="DIR", help="A cluster crawl's output folder.")]

Port = Annotated[int | None, Option(metavar="N", help="The dashboard's port; 0 takes a free one. [default: 8765]")]
NodePort = Annotated[int | None, Option(metavar="N", help="Serve /metrics, /healthz and /readyz on this port.")]
Bind = Annotated[str | None, Option(metavar="ADDRESS", help="Where to listen. [default: 127.0.0.1]")]
