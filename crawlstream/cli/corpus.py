"""The `corpus` commands. Their libraries load only when they run, to keep `--help` quick."""

from typing import Annotated, Any, Literal

from typer import Argument, Context, Option, Typer

from crawlstream.corpus.printing import first_rows, note, one_line, show, show_figures, show_hits

app = Typer(no_args_is_help=True, rich_markup_mode=None)

Directory = Annotated[str, Argument(metavar="DIR", help="A crawl's output.", show_default=False)]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
Limit = Annotated[int, Option(metavar="N", min=1, help="How many results to show.")]
TableLimit = Annotated[int | None, Option(metavar="N", min=1, help="Rows to show. [default: 20, with --json all]")]
Language = Annotated[str | None, Option(metavar="CODE", help="Only pages in this language.")]


@app.callback()
def _corpus(context: Context) -> None:
    """Search a corpus, and find its keywords, themes, word vectors and quality."""
    from crawlstream.corpus import show_progress

    context.with_resource(show_progress())


@app.command()
def search(
    directory: Directory,
    query: Annotated[list[str], Argument(metavar="QUERY", help="Words to look for.", show_default=False)],
    limit: Limit = 10,
    as_json: Json = False,
) -> None:
    """Rank pages for some words."""
    from crawlstream import corpus

    hits = corpus.search(directory, " ".join(query), limit=limit)
    show_hits(hits, as_json, "No page has any of these words. Check their spelling, or try commoner ones.")


@app.command()
def similar(
    directory: Directory,
    url: Annotated[str, Argument(metavar="URL", help="A page of the corpus.", show_default=False)],
    limit: Limit = 10,
    as_json: Json = False,
) -> None:
    """Rank pages by likeness to one of them."""
    from crawlstream import corpus

    show_hits(corpus.similar(directory, url, limit=limit), as_json, "No other page shares its words. Crawl more.")


@app.command()
def keywords(
    directory: Directory,
    by: Annotated[Literal["page", "host", "topic"], Option(help="What to find keywords for.")] = "topic",
    words: Annotated[int, Option(metavar="N", min=1, help="Keywords for each.")] = 10,
    language: Language = None,
    limit: TableLimit = None,
    as_json: Json = False,
) -> None:
    """Show the distinctive words of each page, host or topic."""
    from crawlstream import corpus

    rows = first_rows(corpus.keywords(directory, by=by, words=words, language=language), limit, as_json)
    show(rows, as_json, [by, "pages", "keywords"], ([row.name, row.pages, " ".join(row.words)] for row in rows))


@app.command()
def topics(
    directory: Directory,
    count: Annotated[int | None, Option(metavar="N", help="Themes to find. [default: 20, fewer for few pages]")] = None,
    method: Annotated[Literal["plsa", "lda"] | None, Option(help="[default: plsa]")] = None,
    language: Language = None,
    name: Annotated[
        list[str] | None, Option(metavar="N[,N]=LABEL", help="Label themes of the last run, for `train`. Repeatable.")
    ] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="For the labelled texts. [default: labels.jsonl]")] = None,
    as_json: Json = False,
) -> None:
    """Discover themes. Then name them, to get labelled texts for `train`."""
    from crawlstream import corpus

    if name:
        if count or method or language:
            raise _error("--name labels the themes of the last run. Give --count, --method and --language without it.")
        out = out or "labels.jsonl"
        counts = corpus.write_labels(directory, _names(name), out)
        show([{"label": label, "texts": n} for label, n in counts.items()], as_json, ["label", "texts"], counts.items())
        note(f"Wrote {out}. Next: crawlstream train {out} --out model.bin")
        return
    if out:
        raise _error("--out is for labelled texts. Look at the themes first, then add --name 1=LABEL --name 2=LABEL.")
    themes = corpus.topics(directory, count=count, method=method or "plsa", language=language)
    cells = (
        [t.number, t.pages, "\n- ".join([" ".join(t.words), *(one_line(page.title or page.url) for page in t.typical)])]
        for t in themes
    )
    show(themes, as_json, ["theme", "pages", "top words and typical pages"], cells)
    note(f"To label pages: crawlstream corpus topics {directory} --name 1=LABEL --name 2,3=LABEL")


@app.command()
def vectors(
    directory: Directory,
    method: Annotated[
        Literal["cbow", "skipgram", "fasttext", "doc2vec"] | None, Option(help="[default: cbow, or the last trained]")
    ] = None,
    dimensions: Annotated[int | None, Option(metavar="N", min=1, help="The length of a vector. [default: 100]")] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="Passes. [default: 1 to 20, by the corpus's size]")] = None,
    near: Annotated[str | None, Option(metavar="WORD", help="Show the nearest words; with doc2vec, also URL.")] = None,
    analogy: Annotated[tuple[str, str, str] | None, Option(metavar="A B C", help="A is to B as C is to what?")] = None,
    out: Annotated[str | None, Option(metavar="FILE", help="Save as .vec, .txt or .bin.")] = None,
    limit: Limit = 10,
    as_json: Json = False,
) -> None:
    """Train word vectors. --near and --analogy ask those already trained."""
    from crawlstream import corpus

    train = corpus.train_vectors
    from crawlstream.corpus.embeddings import checked_path

    if near is not None and analogy:
        raise _error("Give --near or --analogy, one at a time.")
    if out:
        checked_path(directory, out)
    if (near is not None or analogy) and dimensions is None and epochs is None:
        model = corpus.load_vectors(directory, method=method)
    else:
        model = train(directory, method=method or "cbow", dimensions=dimensions or 100, epochs=epochs)
    if out:
        note(f"Wrote {' and '.join(map(str, model.save(out)))}.")
    if near is None and not analogy:
        show_figures(
            {"method": model.method, "words": len(model.words), "dimensions": model.words.vector_size}, as_json
        )
        return
    found = model.analogy(*analogy, limit=limit) if analogy else model.nearest(near or "", limit=limit)
    show(found, as_json, ["similarity", "word"], ([row.similarity, row.word] for row in found))


@app.command()
def quality(directory: Directory, limit: TableLimit = None, as_json: Json = False) -> None:
    """Score each page, for `export --min-quality`, and show the worst."""
    from crawlstream import corpus

    scores = corpus.quality(directory)
    from crawlstream.corpus.scoring import CUT

    rows, header = (
        first_rows(scores, limit, as_json),
        ["quality", "perplexity", "fluency", "repetition", "garbled", "url"],
    )
    show(rows, as_json, header, ([getattr(row, name) for name in header] for row in rows))
    low = sum(row.quality < CUT for row in scores)
    note(
        f"{low:,} of {len(scores):,} pages score below {CUT}. `crawlstream export --min-quality {CUT}` leaves them out."
    )


@app.command()
def features(
    directory: Directory,
    out: Annotated[str, Option(metavar="FOLDER", help="For the matrix, its vocabulary and its rows.")] = "features",
    weight: Annotated[Literal["onehot", "count", "tfidf"] | None, Option(help="[default: tfidf]")] = None,
    max_words: Annotated[int | None, Option(metavar="N", min=1, help="The most columns. [default: 50000]")] = None,
    language: Language = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=HOW", help="Use records: scale, standardise, bin, onehot, ordinal or whiten. Repeatable."
        ),
    ] = None,
    rule: Annotated[str | None, Option(metavar="NAME", help="Only this rule's records.")] = None,
    as_json: Json = False,
) -> None:
    """Write a matrix of pages' words, or of records' fields."""
    from crawlstream import corpus

    of_words = corpus.features
    from crawlstream.corpus.matrices import check_folder

    check_folder(directory, out)
    if not column and not rule:
        made = of_words(directory, weight=weight or "tfidf", max_words=max_words or 50_000, language=language)
    elif weight or max_words or language:
        raise _error("--weight, --max-words and --language are for pages' words. Give them without --column or --rule.")
    else:
        transforms: list[tuple[str, Any]] = [_pair(text, "--column price=standardise") for text in column or []]
        if len(dict(transforms)) < len(transforms):
            raise _error("A field is named twice. Give each one --column.")
        made = corpus.record_features(directory, dict(transforms), rule=rule)
    made.save(out)
    rows, columns = made.matrix.shape
    show_figures({"rows": rows, "columns": columns, "values": made.matrix.nnz}, as_json)
    note(f"Wrote matrix.npz, vocabulary.txt and rows.csv in {out}.")


@app.command()
def report(
    directory: Directory,
    out: Annotated[str, Option(metavar="FILE", help="Where to write the page.")] = "report.html",
    as_json: Json = False,
) -> None:
    """Write one HTML page of plots."""
    from crawlstream import corpus

    show_figures(corpus.report(directory, out), as_json)
    note(f"Wrote {out}. Open it in a browser.")


def _error(message: str) -> Exception:
    from crawlstream.errors import CrawlstreamError

    return CrawlstreamError(message)


def _pair(text: str, example: str) -> tuple[str, str]:
    left, _, right = (part.strip() for part in text.partition("="))
    if not left or not right:
        raise _error(f"Cannot read {text!r}. Write it as in {example}.")
    return left, right


def _names(options: list[str]) -> dict[int, str]:
    names: dict[int, str] = {}
    for text in options:
        numbers, label = _pair(text, "--name 2,5=sports")
        for number in numbers.replace("，", " ").replace(",", " ").split():
            if not number.isdecimal():
                raise _error(f"{number!r} is not a theme's number. Write it as in --name 2,5=sports.")
            if names.setdefault(int(number), label) != label:
                raise _error(f"Theme {number} is named twice. Give it one label.")
    return names
