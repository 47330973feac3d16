"""Scores a model on labelled texts, beside scikit-learn's baselines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from stream.errors import StreamError
from stream.language import detect_language
from stream.segment import Segmenter
from stream.topics.examples import Example, respell
from stream.topics.model import TopicModel
from stream.topics.training import assign_folds

NO_TOPIC = "(none)"
FOLDS = 5
_NEIGHBOURS = 15


@dataclass(frozen=True, slots=True)
class Scores:
    """How often each pair of true and given label occurred."""

    confusion: Counter[tuple[str, str]]

    @property
    def labels(self) -> list[str]:
        return sorted({true for true, _ in self.confusion})

    @property
    def accuracy(self) -> float:
        return sum(self.confusion[label, label] for label in self.labels) / self.confusion.total()

    @property
    def macro_f1(self) -> float:
        return sum(map(self.f1, self.labels)) / len(self.labels)

    def texts(self, label: str) -> int:
        return sum(n for (true, _), n in self.confusion.items() if true == label)

    def precision(self, label: str) -> float:
        return self.confusion[label, label] / (
            sum(n for (_, given), n in self.confusion.items() if given == label) or 1
        )

    def recall(self, label: str) -> float:
        return self.confusion[label, label] / (self.texts(label) or 1)

    def f1(self, label: str) -> float:
        precision, recall = self.precision(label), self.recall(label)
        return 2 * precision * recall / (precision + recall or 1)


def evaluate_model(
    model: TopicModel, examples: Sequence[Example], segmenter: Segmenter, training: Sequence[Example] = ()
) -> dict[str, Scores]:
    """Scores under "model", and under each baseline's name if scikit-learn is installed.

    Baselines learn from `training`. Without it they are cross-validated on `examples`.
    """
    examples, training = respell(examples, model.topics), respell(training, model.topics)
    labels = [example.label for example in examples]
    if not set(labels) & set(model.topics):
        raise StreamError(
            f"None of the labels ({', '.join(sorted(set(labels))[:8])}) is a topic of the model "
            f"({', '.join(model.topics[:20])}). Give the right --model or --label-column."
        )
    texts = [_prepare(example.text, segmenter) for example in examples]
    answers = {"model": [answer[0] if (answer := model.classify(*text)) else NO_TOPIC for text in texts]}
    if find_spec("sklearn"):
        tokens = [words for words, _ in texts]
        if training:
            known = [_prepare(example.text, segmenter)[0] for example in training]
            answers |= baseline_answers(known, [example.label for example in training], tokens)
        elif len(examples) > 1:
            answers |= _cross_validated_answers(tokens, labels)
    return {name: Scores(Counter(zip(labels, given, strict=True))) for name, given in answers.items()}


def baseline_answers(known: list[list[str]], labels: list[str], asked: list[list[str]]) -> dict[str, list[str]]:
    """Each baseline's labels for `asked`, after learning TF-IDF of the tokens in `known`."""
    from sklearn import config_context
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.svm import LinearSVC

    baselines = {
        "naive Bayes": MultinomialNB(alpha=0.05),
        "k nearest neighbours": KNeighborsClassifier(min(_NEIGHBOURS, len(known)), metric="cosine", weights="distance"),
        "linear SVM": LinearSVC(C=0.3, random_state=0),
    }
    if len(set(labels)) < 2 or not any(known):
        return {name: [labels[0]] * len(asked) for name in baselines}
    vectoriser = TfidfVectorizer(analyzer=list, sublinear_tf=True)
    inputs, questions = vectoriser.fit_transform(known), vectoriser.transform(asked)
    # The neighbour search would otherwise take a gigabyte at a time.
    with config_context(working_memory=64):
        return {name: method.fit(inputs, labels).predict(questions).tolist() for name, method in baselines.items()}


def _prepare(text: str, segmenter: Segmenter) -> tuple[list[str], str | None]:
    language = detect_language(text)
    return segmenter.tokens(text, language), language


def _cross_validated_answers(tokens: list[list[str]], labels: list[str]) -> dict[str, list[str]]:
    folds = assign_folds(labels, FOLDS)
    answers: dict[str, list[str]] = {}
    for fold in np.unique(folds):
        kept, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        given = baseline_answers([tokens[i] for i in kept], [labels[i] for i in kept], [tokens[i] for i in held])
        for name, fold_answers in given.items():
            column = answers.setdefault(name, [NO_TOPIC] * len(labels))
            for row, answer in zip(held, fold_answers, strict=True):
                column[row] = answer
    return answers
