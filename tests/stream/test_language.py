import random

import pytest

from stream.language import detect_language

ENGLISH = "The committee said that it will publish the results of the survey when the work is done. "
COMMANDS = "sudo apt-get install --no-install-recommends nginx libssl-dev; systemctl restart nginx.service\n"


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (ENGLISH, "en"),
        ("今天的会议讨论了明年的工作计划。", "zh"),
        ("今天的會議討論了明年的工作計畫。", "zh"),
        ("北京", "zh"),
        ("iPhone 15 Pro Max 上手评测", "zh"),
        ("今日の会議では来年の計画について話し合いました。", "ja"),
        ("오늘 회의에서는 내년 계획을 논의했습니다.", "ko"),
        ("วันนี้ที่ประชุมได้หารือเกี่ยวกับแผนงานของปีหน้า", "th"),
        ("Der Name 北京 bedeutet nördliche Hauptstadt und ist schon sehr alt.", "de"),
        ("הוועדה אמרה שהיא תפרסם את תוצאות הסקר בשבוע הבא", "he"),
        ("", None),
        ("12345 ... !!!", None),
    ],
)
def test_names_the_language(text, language):
    assert detect_language(text) == language


def test_commands_do_not_outvote_the_prose_around_them():
    assert detect_language(("先安装软件包，再重启服务：\n" + COMMANDS * 4) * 30) == "zh"
    assert detect_language(("パッケージをインストールします：\n" + COMMANDS * 4) * 30) == "ja"


def test_names_from_code_do_not_choose_the_language():
    names = "".join(
        f"\nsqlite3_{verb}_{noun}" for verb in ("bind", "column", "result") for noun in ("blob", "int", "text")
    )
    assert detect_language(f"These are the functions of the library:{names * 4}") == "en"


def test_quoted_chinese_does_not_outvote_english():
    assert detect_language((ENGLISH * 2 + "(中华人民共和国) ") * 30) == "en"


def test_a_long_page_is_not_judged_by_its_opening():
    assert (
        detect_language(ENGLISH * 30 + "Der Ausschuss wird die Ergebnisse der Umfrage veröffentlichen. " * 400) == "de"
    )


@pytest.mark.parametrize("character", ["\x00", "\x0b", "\x7f", "\x85", "\ud800", "\ufdd0", "\uffff", "\U0010ffff"])
def test_characters_that_cld2_refuses_are_ignored(character):
    assert detect_language(ENGLISH + character + ENGLISH) == "en"


def test_any_text_gets_a_code_or_none():
    chance = random.Random(1)
    for _ in range(1000):
        start = chance.choice([0, 0, chance.randrange(0x3000), chance.randrange(0x10FF00)])
        text = "".join(chr(start + chance.randrange(256)) for _ in range(chance.randrange(80)))
        language = detect_language(text)
        assert language is None or (language.isalpha() and language.islower() and len(language) in (2, 3))
