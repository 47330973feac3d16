"""Writes small corpora of made-up articles on three subjects, in English and Chinese."""

import os
import random
from datetime import UTC, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path

import pytest
from xxhash import xxh3_128_hexdigest

from stream.datasets import DatasetFile
from stream.language import detect_language
from stream.segment import Segmenter

# Who, does what, to what.
WORDS = {
    ("en", "sports"): (
        "striker keeper coach referee captain defender",
        "kicked headed saved tackled scored defended",
        "ball goal penalty match league trophy",
    ),
    ("en", "food"): (
        "chef baker cook waiter butcher grocer",
        "baked fried chopped boiled tasted seasoned",
        "bread soup onion cake noodles butter",
    ),
    ("en", "money"): (
        "banker investor trader broker lender auditor",
        "bought sold valued borrowed hedged taxed",
        "shares bonds loan fund currency dividend",
    ),
    ("zh", "sports"): (
        "前锋 门将 教练 裁判 队长 后卫",
        "射门 扑救 防守 赢得 争夺 训练",
        "足球 点球 比赛 联赛 奖杯 冠军",
    ),
    ("zh", "food"): ("厨师 主妇 师傅 食客 餐厅 饭馆", "烘烤 清蒸 品尝 翻炒 腌制 烹饪", "面包 饺子 白菜 蛋糕 面条 豆腐"),
    ("zh", "money"): (
        "银行 股东 券商 央行 企业 散户",
        "买入 抛售 发行 投资 持有 兑换",
        "股票 债券 贷款 基金 外汇 期货",
    ),
}
FRAMES = {
    "en": ["In the end the {} {} the {}.", "It was a {} who {} that {} with care.", "Then one {} {} this {} again."],
    "zh": ["昨天{}已经{}了{}。", "我们知道{}正在{}这个{}。", "因为{}没有{}那些{}。"],
}
_segmenter = Segmenter()


def skip_without_gensim():
    if not find_spec("gensim") and not os.environ.get("CI"):
        pytest.skip("gensim is not installed: python scripts/install_gensim.py", allow_module_level=True)


def article(language, subject, seed):
    chance = random.Random(f"{language} {subject} {seed}")
    lists = [words.split() for words in WORDS[language, subject]]
    sentences = (chance.choice(FRAMES[language]).format(*map(chance.choice, lists)) for _ in range(12))
    return (" " if language == "en" else "").join(sentences)


def row(path, version=1, host="news.example", **columns):
    url = f"https://{host}/{path}"
    identity = {"id": xxh3_128_hexdigest(f"{url} {version}".encode()), "url": url, "host": host, "version": version}
    return identity | {"fetched_at": datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=version)} | columns


def page(path, text, **columns):
    language = detect_language(text)
    content = {"text": text, "content_hash": xxh3_128_hexdigest(text.encode()), "language": language}
    return row(path, **content | {"tokens": _segmenter.tokens(text, language)} | columns)


def articles(each=15):
    return [
        page(f"{language}/{subject}/{n}", article(language, subject, n), topic=subject, host=f"{subject}.example")
        for n in range(each)
        for language, subject in WORDS
    ]


def write(corpus, rows, dataset="pages"):
    """Adds a file, as a crawl does."""
    folder = Path(corpus, dataset)
    folder.mkdir(parents=True, exist_ok=True)
    file = DatasetFile(dataset, folder / f"{len(list(folder.iterdir())):03}.parquet")
    file.add(rows)
    file.close()
    if dataset in ("pages", "records"):
        write(corpus, [own | {"outcome": "ok", "visit": own["version"] - 1} for own in rows], "fetches")
    return corpus


def kind_of(url):
    """The language and subject of one of `articles`."""
    return tuple(url.split("/")[3:5])


def words_of(language, subject):
    return set(" ".join(WORDS[language, subject]).split())
