import random
import sqlite3
import subprocess
import sys
from itertools import combinations
from statistics import fmean

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream.duplicates.facts import disagree
from stream.duplicates.fingerprint import Fingerprinter
from stream.duplicates.index import DuplicateIndex
from stream.duplicates.methods import MinHash
from stream.duplicates.records import Claim, Fingerprint
from stream.duplicates.settings import DuplicateSettings
from stream.duplicates.sqlite import SqliteIndexStore
from stream.segment import Segmenter
from tests.stream.duplicates.pages import VOCABULARY, claim, page_id, prose, reprint, tokens

METHODS = ["minhash", "simhash", "ksentence"]
FORECAST = (
    "{}市气象台今天上午发布消息，受冷空气和暖湿气流共同影响，未来三天全市将有一次明显的降雨过程，最低气温{}度。"
    "山区和沿河地带需要注意防范山洪、滑坡等地质灾害，市民出行请携带雨具，并及时添加衣物。"
    "交通部门提醒，雨天道路湿滑，能见度较低，驾驶员应当减速慢行，保持安全车距。"
    "农业专家建议，种植户抓紧收获已经成熟的蔬菜和水果，提前疏通沟渠，加固大棚。"
    "各级学校可以根据实际情况调整户外活动，有关单位要安排人员值班，发现险情立即上报。"
    "预计本周末雨水逐渐停止，天气转为多云，{}的气温将缓慢回升。"
)


def second_is_merged(*claims):
    index = DuplicateIndex(SqliteIndexStore(sqlite3.connect(":memory:", isolation_level=None)), DuplicateSettings())
    return index.judge(list(claims))[1].duplicate_of is not None


def filled(fields, words, seed=1):
    """The same prose each time, with the fields spread through it."""
    parts = [prose((seed * 100) + number, words // (len(fields) + 1)) for number in range(len(fields) + 1)]
    return " ".join(f"{part} {field}" for part, field in zip(parts, [*fields, ""], strict=True))


@pytest.mark.parametrize(
    ("one", "other", "words", "merged"),
    [
        pytest.param(["Lisbon"], ["New York"], 2000, False, id="a name, once"),
        pytest.param(["Lisbon’"], ["Porto’"], 2000, False, id="a name that ends a quotation"),
        pytest.param(["서울"], ["부산"], 2000, False, id="a name in Korean"),
        pytest.param(["دبي"], ["عمان"], 2000, False, id="a name in Arabic"),
        pytest.param(["pg_start"] * 3, ["pg_stop"] * 3, 2000, False, id="a lower-case name, throughout"),
        pytest.param(["12", "7", "950"], ["13", "7", "990"], 2000, False, id="two figures"),
        pytest.param(["12", "950"], ["950", "12"], 2000, False, id="figures that change places"),
        pytest.param(["49"], ["59"], 2000, False, id="a price"),
        pytest.param(["v15"], ["v16"], 2000, False, id="a version"),
        pytest.param(["allowed"], ["forbidden"], 80, False, id="a word in a very short page"),
        pytest.param([""], ["not"], 30, False, id="a word more in a tiny page"),
        pytest.param(["recieve"], ["receive"], 300, True, id="a corrected word"),
        pytest.param(["12", "", ""], ["12", "Reuters 2026", "page 3"], 600, True, id="added names and figures"),
    ],
)
def test_what_makes_a_similar_page_distinct(one, other, words, merged):
    pages = filled(one, words), filled(other, words)
    for first, second in (pages, pages[::-1]):
        assert second_is_merged(claim(1, first), claim(2, second)) == merged


@pytest.mark.parametrize(
    ("one", "other", "words", "merged"),
    [
        pytest.param("views 120", "views 121", 600, True, id="a visitor count"),
        pytest.param("at 2026-01-02 10:15:07", "at 2026-01-03 09:41:55", 600, True, id="a time stamp"),
        pytest.param("weighs 3 and costs 49", "weighs 4 and costs 59", 600, False, id="two figures"),
        pytest.param("page 2 of the list costs 49", "page of the list costs 59", 600, False, id="one more is cut"),
        pytest.param("won 1 2 3 4 5 6 7 8 9", "won 1 2 3 4 5 6 7 8 0", 600, False, id="a table"),
        pytest.param("costs 49", "costs 59", 200, False, id="a price in a short page"),
    ],
)
def test_one_figure_may_change_at_either_end_of_a_long_page(one, other, words, merged):
    text = filled(["7"], words)
    assert second_is_merged(claim(1, f"{one} {text}"), claim(2, f"{other} {text}")) == merged
    assert second_is_merged(claim(1, f"{text} {one}"), claim(2, f"{text} {other}")) == merged


def test_a_shorter_page_inside_a_longer_one_is_merged_more_readily_under_the_same_title():
    def merged(extra_words, title):
        return [
            second_is_merged(
                claim(1, prose(seed), "News"), claim(2, f"{prose(seed)[300:]} {prose(-seed - 99, extra_words)}", title)
            )
            for seed in range(40)
        ].count(True)

    assert merged(300, "Other") < merged(300, "News") >= 35
    assert merged(2000, "News") == 0


def test_a_word_of_the_title_counts_as_a_name():
    red, blue = filled(["red"], 600), filled(["blue"], 600)
    assert second_is_merged(claim(1, red, "Kettles"), claim(2, blue, "Kettles"))
    assert not second_is_merged(claim(1, red, "A red kettle"), claim(2, blue, "A blue kettle"))


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        ("Release notes 15.3", "Release notes 15.4", False),
        ("Form 1040 for 2023", "Form 1040 for 2024", False),
        ("Ten tips for 2024", "Ten tips for 2024 | Channel 4", True),
    ],
)
def test_a_figure_of_the_title_is_no_time_stamp(one, other, merged):
    assert second_is_merged(*(claim(n, f"{title} {prose(1)}", title) for n, title in enumerate((one, other)))) == merged


def test_swapped_figures_show_through_other_edits():
    assert not second_is_merged(claim(1, filled(["1", "2", "3"], 900)), claim(2, reprint(filled(["4", "5", "6"], 900))))


def test_a_swapped_figure_shows_when_added_text_pushes_it_out_of_the_margin():
    one, other = (f"{prose(1, 38)} {price} {prose(2)}" for price in (49, 59))
    assert not second_is_merged(claim(1, one), claim(2, reprint(other)))
    assert second_is_merged(claim(1, one), claim(2, reprint(one)))


def test_a_figure_repeated_in_both_margins_is_swapped_in_both():
    pages = [f"the price is {price} in all {prose(1)} the price is {price} in all" for price in range(40)]
    assert not any(second_is_merged(claim(1, pages[0]), claim(2, page)) for page in pages[1:])


def test_a_figure_cut_from_a_long_row_is_no_swap():
    one, other = (filled([" ".join(map(str, range(first, 30)))], 600) for first in (0, 1))
    assert second_is_merged(claim(1, one), claim(2, other))


@pytest.mark.parametrize("forms", [["{}"], ["{}", "{}ese"]])
def test_a_swapped_name_shows_through_added_text(forms):
    def page(name):
        return filled([form.format(name) for form in forms], 300)

    original = claim(1, page("Lisbon"))
    for seed in range(100):
        twin = claim(2, f"{page('Porto')} {prose(seed + 999, 20)}")
        assert not disagree(original.fingerprint.facts, claim(2, f"{page('Lisbon')} {prose(seed)}").fingerprint.facts)
        assert not second_is_merged(original, twin)


def test_labels_repeated_through_both_pages_are_no_swapped_name():
    labels = [" ".join(VOCABULARY[start : start + 20]) for start in (1000, 2000)]
    one, other = (claim(1, filled([label] * 8, 3000)).fingerprint.facts for label in labels)
    assert not disagree(one, other)


def test_names_that_share_a_counter_are_told_apart():
    names = [word.title() for word in dict.fromkeys(VOCABULARY[1000:1080])]
    facts = [claim(1, filled([name], 200)).fingerprint.facts for name in names]
    # One row of counters would confuse about 25 of these 3,160 pairs.
    assert sum(not disagree(*pair) for pair in combinations(facts, 2)) <= 2


def test_a_date_cut_from_the_top_and_another_added_at_the_foot_are_no_swap():
    one, other = (f"posted on the {day} of may" for day in (3, 9))
    assert second_is_merged(claim(1, f"{one} {prose(1, 200)}"), claim(2, f"{prose(1, 200)} {other}"))


def test_chinese_reprints_are_merged_and_other_cities_are_not():
    def page(number, text):
        fingerprint = Fingerprinter(DuplicateSettings()).fingerprint(None, text, Segmenter().tokens(text, "zh"))
        return Claim(page_id(number), 0, number, fingerprint)

    original = FORECAST.format("杭州", 5, "杭州")
    assert second_is_merged(page(1, original), page(2, f"来源：本地日报\n{original}\n责任编辑：王明"))
    assert not second_is_merged(page(1, original), page(2, FORECAST.format("成都", 5, "成都")))
    assert second_is_merged(page(1, original), page(2, original.replace("蔬菜和水果", "蔬菜的水果")))
    assert not second_is_merged(page(1, original), page(2, original.replace("山区", "深圳")))
    assert not second_is_merged(page(1, original), page(2, FORECAST.format("杭州", 5, "哈尔滨")))
    assert not second_is_merged(page(1, original), page(2, FORECAST.format("杭州", 9, "杭州")))


def test_the_clauses_of_a_chinese_title_are_no_names():
    text = FORECAST.format("杭州", 5, "杭州")
    make, words = Fingerprinter(DuplicateSettings()).fingerprint, Segmenter().tokens(text, "zh")
    assert make("杭州降雨，气温下降", text, words).facts == make(None, text, words).facts


def with_edits(text, share, rng):
    return " ".join(rng.choice(VOCABULARY) if rng.random() < share else word for word in text.split())


@pytest.mark.parametrize("seed", range(20))
def test_small_edits_are_merged_and_half_a_new_page_is_not(seed):
    rng = random.Random(seed)
    words = rng.randrange(300, 5000)
    text = prose(seed, words)
    assert second_is_merged(claim(1, text), claim(2, reprint(with_edits(text, 0.01, rng)), "Another headline"))
    assert not second_is_merged(claim(1, text), claim(2, text[: len(text) // 2] + prose(-seed - 100, words // 2)))


def test_minhash_estimates_jaccard_similarity_better_than_datasketch():
    import datasketch

    rng, ours, theirs = random.Random(0), [], []
    for seed in range(100):
        texts = prose(seed, 300), with_edits(prose(seed, 300), rng.random() / 5, rng)
        one, other = ({" ".join(w[at : at + 3]).encode() for at in range(len(w) - 2)} for w in map(tokens, texts))
        truth = len(one & other) / len(one | other)
        reference = datasketch.MinHash.bulk([one, other], num_perm=MinHash.BINS)
        theirs.append(reference[0].jaccard(reference[1]) - truth)
        ours.append(MinHash().similarity(*(claim(1, text).fingerprint.sketch for text in texts)) - truth)
    assert abs(fmean(ours)) < 0.015
    assert fmean(map(abs, ours)) < fmean(map(abs, theirs))


ANY_TEXT = st.text(st.characters() | st.sampled_from("\n 1A.\ud800"), max_size=30)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sampled_from(METHODS), st.none() | ANY_TEXT, ANY_TEXT, st.lists(ANY_TEXT, max_size=5), st.integers(1, 80))
def test_any_page_has_a_fingerprint_that_travels_and_agrees_with_itself(method, title, text, words, times):
    fingerprint = Fingerprinter(DuplicateSettings(method)).fingerprint(title, text, words * times)
    assert len(bytes.fromhex(fingerprint.content_hash)) == 16
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(fingerprint), type=Fingerprint) == fingerprint
    assert not (fingerprint.bands and disagree(fingerprint.facts, fingerprint.facts))


def test_a_huge_page_has_a_small_fingerprint():
    text = " ".join(f"{word} {number}" for number, word in enumerate(prose(1, 50_000).split()))
    assert len(msgspec.msgpack.encode(claim(1, text).fingerprint)) < 1100


@pytest.mark.parametrize("method", METHODS)
def test_another_process_makes_the_same_fingerprint(method):
    call = f"claim(1, prose(1) + ' In 1999 Ada won', 'Ada 赢了', {method!r}).fingerprint"
    program = f"from tests.stream.duplicates.pages import *; print({call})"
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.strip() == str(claim(1, prose(1) + " In 1999 Ada won", "Ada 赢了", method).fingerprint)


def test_settings_and_records_import_nothing_heavy():
    program = "import sys, stream.duplicates.settings, stream.duplicates.records; print(*sys.modules)"
    assert {"numpy", "redis"}.isdisjoint(subprocess.check_output([sys.executable, "-c", program], text=True).split())


@pytest.mark.parametrize("given", [{"method": "md5"}, {"forget_after_days": 0}, {"forget_after": 3}])
def test_bad_settings_are_refused(given):
    with pytest.raises(msgspec.ValidationError, match=next(iter(given))):
        msgspec.convert(given, DuplicateSettings)
