import random
import subprocess
import sys
import unicodedata

import pytest

from stream.errors import StreamError
from stream.segment import Segmenter, simplified

CHINESE = [
    "研究人员在北京大学发布了新的中文分词工具，准确率提高了3.5%。",
    "他在4S店买了一件T恤，然后去看A股行情。",
    "运行 apt-get install pg_dump 之前，请把地址改成 127.0.0.1。",
    "结婚的和尚未结婚的都来参加了南京市长江大桥的通车典礼！",
]


def test_chinese_words_are_jiebas():
    jieba = pytest.importorskip("jieba")
    chance = random.Random(1)
    segmenter = Segmenter()
    for _ in range(200):
        text = "".join(sentence[chance.randrange(10) :] for sentence in chance.sample(CHINESE, 3))
        expected = [word.lower() for word in jieba.cut(text) if any(map(str.isalnum, word))]
        assert segmenter.tokens(text, "zh") == expected


@pytest.mark.parametrize(
    ("text", "language", "words"),
    [
        ("Don't stop: it’s 3.5 km (well-known).", "en", "don't stop it's 3.5 km well known"),
        ("Die Stra\u00adße führt „über“ den Fluss", "de", "die straße führt über den fluss"),
        ("भारत एक विशाल देश है।", "hi", "भारत एक विशाल देश है"),
        ("東京の天気予報はテレビで。", "ja", "東京 の 天気予報 は テレビ で"),
        ("한국어는 아름다운 언어입니다.", "ko", "한국어는 아름다운 언어입니다"),
        ("ภาษาที่ดี", "th", "ภา ษา ที่ ดี"),
        ("我在café用C++写程序", "zh", "我 在 café 用 c++ 写 程序"),
        ("It's called 中文分词工具.", "en", "it's called 中文 分词 工具"),
        ("這支球隊贏得了聯賽冠軍", "zh", "這支 球隊 贏得 了 聯賽 冠軍"),
        (" \n…—!", None, ""),
    ],
)
def test_words_by_script(text, language, words):
    assert Segmenter().tokens(text, language) == words.split()


@pytest.mark.parametrize(
    ("text", "language"),
    [("วันนี้ที่ประชุมได้หารือเกี่ยวกับแผนงานของปีหน้า", "th"), ("今日の会議では来年の計画について話し合いました", "ja")],
)
def test_an_edit_to_unspaced_text_changes_only_nearby_tokens(text, language):
    tokens = Segmenter().tokens
    assert tokens(text[2:], language)[2:] == tokens(text, language)[-len(tokens(text[2:], language)) + 2 :]
    assert len(tokens(text, language)) > 8


@pytest.mark.parametrize("language", ["zh", "en", "ja", "th", None])
def test_any_text_gives_clean_words(language):
    chance = random.Random(2)
    segmenter = Segmenter()
    blocks = [0, 0, 0x80, 0x300, 0x900, 0xE00, 0x2000, 0x3000, 0x3080, 0x4E00, 0x8A80, 0xD800, 0xFF00, 0x20000]
    for _ in range(300):
        text = "".join(chr(chance.choice(blocks) + chance.randrange(128)) for _ in range(60))
        for word in segmenter.tokens(text, language):
            assert word.split() == [word]
            assert word.encode().decode() == word.lower()
            assert unicodedata.category(word[0])[0] not in "PZ"


def test_simplified_keeps_the_length():
    assert simplified("軟體 and 網路，發財") == "软体 and 网路，发财"


@pytest.mark.parametrize(
    "entry", ["蓝鲸云栈", "蓝鲸云栈 900", "蓝鲸云栈 nz", "蓝鲸云栈\t900\tnz", '"蓝鲸云栈",900,nz', "藍鯨雲棧"]
)
def test_a_dictionary_adds_words_to_its_own_segmenter_only(tmp_path, entry):
    (tmp_path / "words").write_text(f"# 产品\n\n{entry}\r\n")
    assert Segmenter(tmp_path / "words").tokens("我们使用蓝鲸云栈", "zh") == ["我们", "使用", "蓝鲸云栈"]
    assert "蓝鲸云栈" not in Segmenter().tokens("我们使用蓝鲸云栈", "zh")


def test_dictionary_words_keep_their_punctuation(tmp_path):
    (tmp_path / "words").write_text("Node.js\nB站大会员\n")
    assert Segmenter(tmp_path / "words").tokens("用Node.js买B站大会员", "zh") == ["用", "node.js", "买", "b站大会员"]


def test_an_empty_dictionary_is_refused(tmp_path):
    (tmp_path / "words").write_text("\n")
    with pytest.raises(StreamError, match="has no words"):
        Segmenter(tmp_path / "words")


def test_stop_words_are_left_out(tmp_path):
    (tmp_path / "stop").write_text("# not river\nThe\n的, 了\n")
    segmenter = Segmenter(stop_words=tmp_path / "stop")
    assert segmenter.tokens("The river", "en") == ["river"]
    assert segmenter.tokens("我的朋友来了", "zh") == ["我", "朋友", "来"]


def test_english_does_not_load_the_chinese_dictionary():
    script = (
        "import sys; from stream.segment import Segmenter; Segmenter().tokens('“café” au lait', 'en');"
        "print({'rjieba', 'opencc'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
