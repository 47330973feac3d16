import random

import fasttext
import pytest

from stream.errors import StreamError
from stream.segment import Segmenter
from stream.topics import TopicModel
from stream.topics.model import SHIPPED


@pytest.fixture(scope="module")
def shipped():
    return TopicModel()


@pytest.fixture(scope="module")
def plain_files(tmp_path_factory):
    """Models made by fastText itself: whole, and quantised."""
    folder = tmp_path_factory.mktemp("plain")
    (folder / "rows").write_text(
        "".join(f"__label__warm sun fire w{i}\n__label__cold ice snow c{i}\n" for i in range(200))
    )
    model = fasttext.train_supervised(
        str(folder / "rows"), dim=8, lr=0.5, wordNgrams=2, bucket=99, thread=12, verbose=0
    )
    model.save_model(str(folder / "plain.bin"))
    model.quantize(qnorm=True, cutoff=400)
    model.save_model(str(folder / "plain.ftz"))
    return [folder / "plain.bin", folder / "plain.ftz"]


def classify(model, text, language):
    return model.classify(Segmenter().tokens(text, language), language)


def test_the_shipped_model_is_small_and_opens_in_plain_fasttext(shipped):
    assert len(shipped.topics) == 18
    assert SHIPPED.stat().st_size < 10_000_000
    plain = fasttext.load_model(str(SHIPPED))
    assert plain.is_quantized()
    assert plain.predict("football league goal")[0] == ("__label__sports",)


@pytest.mark.parametrize(
    ("text", "language", "topic"),
    [
        ("The striker scored twice and the team won the league final.", "en", "sports"),
        ("Simmer the onions in butter, add garlic and flour, and bake the dish for an hour.", "en", "food"),
        ("Install the database server on Linux and edit its configuration file.", "en", "technology"),
        ("央行宣布下调贷款利率，股市和债券基金随之上涨。", "zh", "business"),
        ("客厅装修选用实木地板，卧室的家具和窗帘也换了。", "zh", "home"),
        ("醫生建議糖尿病患者按時服藥，並定期到醫院檢查血壓。", "zh", "health"),
    ],
)
def test_plain_cases(shipped, text, language, topic):
    assert classify(shipped, text, language)[0] == topic


def test_both_chinese_scripts_get_the_same_answer(shipped):
    assert classify(shipped, "這支球隊贏得了聯賽冠軍", "zh") == classify(shipped, "这支球队赢得了联赛冠军", "zh")


def test_more_evidence_scores_higher(shipped):
    assert shipped.classify(["coach"], "en")[1] < shipped.classify(["coach", "playoffs", "goalie"], "en")[1] <= 1


@pytest.mark.parametrize(("tokens", "language"), [(["goal"], "de"), (["goal"], None), ([], "en"), (["qzxqzx"], "en")])
def test_no_topic_without_a_known_language_and_word(shipped, tokens, language):
    assert shipped.classify(tokens, language) is None


def test_any_fasttext_classifier_works_in_any_language(plain_files):
    models = [TopicModel(path) for path in plain_files]
    for model in models:
        assert model.topics == ["cold", "warm"]
        assert model.classify(["ice", "snow\n"], "de")[0] == "cold"
    assert models[0].version != models[1].version


def test_a_file_cut_anywhere_is_refused(plain_files, tmp_path):
    chance = random.Random(1)
    for path in [*plain_files, SHIPPED]:
        content = path.read_bytes()
        for length in [0, 5, 70, len(content) - 1, *chance.sample(range(len(content)), 5)]:
            (tmp_path / "cut").write_bytes(content[:length])
            with pytest.raises(StreamError, match="corrupt or cut short"):
                TopicModel(tmp_path / "cut")


def test_one_changed_bit_in_a_model_of_ours_is_refused(tmp_path):
    content = bytearray(SHIPPED.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / "changed").write_bytes(content)
    with pytest.raises(StreamError, match="corrupt"):
        TopicModel(tmp_path / "changed")


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(StreamError, match=r"Cannot read the model .*absent"):
        TopicModel(tmp_path / "absent")
