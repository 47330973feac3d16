import random
from collections import Counter

import numpy as np
import pytest

from stream.language import detect_language
from stream.segment import Segmenter
from stream.topics import TopicModel
from stream.topics.evaluation import Scores
from stream.topics.examples import Example
from stream.topics.training import assign_folds, train_model

WORDS = {
    "sea": ["boat", "wave", "harbour", "sailor", "tide", "island"],
    "farm": ["cow", "barn", "wheat", "tractor", "field", "sheep"],
    "town": ["street", "shop", "mayor", "traffic", "square", "office"],
}


def noisy_examples(count, seed):
    """Texts that take many of their telling words from other labels."""
    chance = random.Random(seed)
    examples = []
    for label in chance.choices(list(WORDS), k=count):
        words = [chance.choice(WORDS[label if chance.random() < 0.4 else chance.choice(list(WORDS))]) for _ in range(6)]
        examples.append(Example("There is the " + " and the ".join(words), label))
    return examples


def test_scores_match_the_share_of_right_answers(tmp_path):
    segmenter = Segmenter()
    trained = train_model(noisy_examples(2000, seed=1), segmenter, tmp_path / "model.bin")
    model = TopicModel(tmp_path / "model.bin")
    fresh = [example for example in noisy_examples(3000, seed=2) if detect_language(example.text) == "en"]
    answers = [model.classify(segmenter.tokens(example.text, "en"), "en") for example in fresh]
    right = np.array([answer[0] == example.label for answer, example in zip(answers, fresh, strict=True)])
    scores = np.array([answer[1] for answer in answers])
    assert right.mean() == pytest.approx(trained.accuracy, abs=0.05)
    for band in (scores < 0.7, (scores >= 0.7) & (scores < 0.9), scores >= 0.9):
        assert right[band].mean() == pytest.approx(scores[band].mean(), abs=0.06)


def test_the_same_texts_give_the_same_file(tmp_path):
    for name in "ab":
        train_model(noisy_examples(60, seed=1), Segmenter(), tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_folds_share_out_every_label_evenly():
    labels = np.array(random.Random(1).choices("abc", [1, 3, 9], k=200))
    folds = assign_folds(labels.tolist(), 5)
    for label in "abc":
        assert np.ptp(np.bincount(folds[labels == label], minlength=5)) <= 1


def test_figures_match_scikit_learns():
    metrics = pytest.importorskip("sklearn.metrics")
    chance = random.Random(1)
    true, given = chance.choices("abc", k=200), chance.choices("abd", k=200)
    scores = Scores(Counter(zip(true, given, strict=True)))
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        true, given, labels=list("abc"), average=None, zero_division=0
    )
    assert [scores.precision(label) for label in "abc"] == pytest.approx(precision)
    assert [scores.recall(label) for label in "abc"] == pytest.approx(recall)
    assert scores.macro_f1 == pytest.approx(f1.mean())
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(true, given))
