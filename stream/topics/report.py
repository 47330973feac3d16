"""Lays out the results of training and evaluation as plain text."""

import unicodedata
from collections.abc import Sequence

from stream.topics.evaluation import FOLDS, Scores
from stream.topics.training import Trained


def training_report(trained: Trained) -> str:
    """Texts by label, languages and held-out accuracy."""
    table = _table([["label", "texts"], *([label, f"{n:,}"] for label, n in sorted(trained.texts.items()))])
    return (
        f"{table}\n\nLanguages: {', '.join(trained.languages) or 'not detected'}. Pages in others get no topic.\n"
        f"Accuracy on {trained.held_out:,} held-out texts: {trained.accuracy:.1%}"
    )


def evaluation_report(results: dict[str, Scores], *, cross_validated: bool) -> str:
    """The model's figures by class, its confusion matrix, and its totals beside the baselines'."""
    model = results["model"]
    labels = model.labels
    by_class = [
        [label, *(f"{figure(label):.3f}" for figure in (model.precision, model.recall, model.f1)), model.texts(label)]
        for label in labels
    ]
    given = labels + sorted({answer for _, answer in model.confusion} - set(labels))
    confusion = [[true, *(model.confusion[true, answer] for answer in given)] for true in labels]
    totals = [[name, f"{scores.accuracy:.3f}", f"{scores.macro_f1:.3f}"] for name, scores in results.items()]
    if len(results) == 1:
        note = "Baselines need two texts or more, and scikit-learn: install crawlstream's `corpus` extra."
    elif cross_validated:
        note = f"The baselines are cross-validated on these texts ({FOLDS} folds). Give --train for a like comparison."
    else:
        note = "The baselines learnt from the --train texts."
    return "\n\n".join(
        [
            _table([["class", "precision", "recall", "F1", "texts"], *by_class]),
            "Confusion matrix (rows: true label, columns: the model's answer)\n" + _table([["", *given], *confusion]),
            _table([["classifier", "accuracy", "macro F1"], *totals]),
            note,
        ]
    )


def _table(rows: Sequence[Sequence[object]]) -> str:
    # Labels come from files, and must not drive the terminal.
    cells = [["".join(c if c.isprintable() else "?" for c in str(cell)) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join([row[0] + gaps[0], *(gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))]))
    return "\n".join(lines)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
