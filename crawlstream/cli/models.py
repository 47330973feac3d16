"""The `train` and `evaluate` commands. Their libraries load only when they run, to keep `--help` quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from stream.topics.examples import Example

Data = Annotated[
    list[Path],
    typer.Argument(help="Labelled texts: CSV, JSON Lines, Parquet, fastText format, or a folder per label."),
]
TextColumn = Annotated[str | None, typer.Option(help="The column of texts, if not 'text' or 'content'.")]
LabelColumn = Annotated[str | None, typer.Option(help="The column of labels, if not 'label', 'topic' or 'category'.")]
Dictionary = Annotated[Path | None, typer.Option(help="Extra Chinese words in jieba's format, as for the crawl.")]
StopWords = Annotated[Path | None, typer.Option(help="Words to leave out, one a line, as for the crawl.")]


def train(
    data: Data,
    out: Annotated[Path, typer.Option(help="Where to write the model.")] = Path("model.bin"),
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    dictionary: Dictionary = None,
    stop_words: StopWords = None,
    vectors: Annotated[Path | None, typer.Option(help="Word vectors to start from: GloVe or .vec text.")] = None,
) -> None:
    """Train your own topic model, for use with --model."""
    from crawlstream.output import refuse_nesting
    from stream.errors import StreamError
    from stream.segment import Segmenter
    from stream.topics.report import training_report
    from stream.topics.training import train_model
    from stream.topics.vectors import read_vectors

    if out.is_dir() or out.resolve() in [path.resolve() for path in (*data, dictionary, stop_words, vectors) if path]:
        raise StreamError(f"{out} is a folder or one of the inputs. Give --out a new file's name, such as model.bin.")
    refuse_nesting(out)
    segmenter = Segmenter(dictionary, stop_words)
    examples = _read(data, text_column, label_column)
    typer.echo(training_report(train_model(examples, segmenter, out, read_vectors(vectors) if vectors else None)))
    typer.echo(f"Wrote {out}. Use it with --model {out}")


def evaluate(
    data: Data,
    model: Annotated[Path | None, typer.Option(help="A fastText file, in place of the shipped model.")] = None,
    train: Annotated[list[Path] | None, typer.Option(help="The model's training texts, for the baselines.")] = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    dictionary: Dictionary = None,
    stop_words: StopWords = None,
) -> None:
    """Score a topic model on labelled texts, beside simple baselines."""
    from stream.segment import Segmenter
    from stream.topics import TopicModel
    from stream.topics.evaluation import evaluate_model
    from stream.topics.report import evaluation_report

    classifier, segmenter = TopicModel(model), Segmenter(dictionary, stop_words)
    examples, training = _read(data, text_column, label_column), _read(train or [], text_column, label_column)
    results = evaluate_model(classifier, examples, segmenter, training)
    typer.echo(evaluation_report(results, cross_validated=not training))


def _read(paths: list[Path], text_column: str | None, label_column: str | None) -> list[Example]:
    from stream.topics.examples import Columns, read_examples

    examples, incomplete = read_examples(paths, Columns(text_column, label_column))
    if incomplete:
        typer.echo(f"Rows left out for want of a text or a label: {incomplete:,}", err=True)
    return examples
