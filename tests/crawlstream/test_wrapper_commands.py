import json

import pytest

from crawlstream.errors import CrawlstreamError
from crawlstream.export import export_corpus
from crawlstream.wrappers.expected import read_expected
from crawlstream.wrappers.samples import read_samples
from stream.errors import StreamError
from stream.wrappers.rules import Rules
from stream.wrappers.scoring import score
from stream.wrappers.spec import Field, Rule
from tests.product import run
from tests.shop import goods, listing, product


def write(folder, pages):
    folder.mkdir()
    for number, page in enumerate(pages):
        (folder / f"{number}.html").write_text(page, encoding="utf-8")
    return folder


def test_learn_then_apply_and_score(tmp_path):
    items, rules = goods(6), tmp_path / "rules.toml"
    page = listing(items).replace("第0号", "\x1b[2J\x9b").replace("utf-8", "gb18030")
    (tmp_path / "list.html").write_bytes(page.encode("gb18030"))
    rules.write_text("# mine\n[other.fields]\nnothing = 'aside'\n")
    learned = run("wrapper", "learn", tmp_path / "list.html", "--save", rules, "--name", "book")
    assert "Records: 6" in learned.stdout
    assert "[other" in rules.read_text()
    assert "# mine" in (tmp_path / "rules.toml.bak").read_text()

    expected = [{"url": str(tmp_path / "list.html"), "price": item["price"]} for item in items[:3]]
    (tmp_path / "expected.jsonl").write_text("\n".join(map(json.dumps, expected)))
    applied = run("wrapper", "apply", rules, tmp_path / "list.html", "--expected", tmp_path / "expected.jsonl")
    assert [json.loads(line)["title"] for line in applied.stdout.splitlines()][1:] == [i["title"] for i in items[1:]]
    assert applied.stderr.splitlines()[1].split() == ["price", "50.0%", "100.0%", "6", "3"]
    assert not {"\x1b", "\x9b"} & set(learned.stdout + applied.stdout + rules.read_text())


def test_a_redesign_is_repaired_from_the_records_of_an_import(tmp_path, out):
    items, rules = goods(5), tmp_path / "rules.toml"
    old, new = (
        write(tmp_path / "old", map(product, items)),
        write(tmp_path / "new", (product(i, "items") for i in items)),
    )
    assert run("wrapper", "learn", old, "--save", rules).returncode == 0
    assert run("import", old, "--out", out, "--wrapper", rules, "--processes", 1).returncode == 0
    export_corpus(out, tmp_path / "out.jsonl", dataset="records", columns="price")
    prices = [json.loads(line)["price"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert sorted(prices) == sorted(item["price"] for item in items)

    repaired = run(
        "wrapper", "learn", new / "0.html", new / "1.html", "--repair", rules, "--records", out, "--save", rules
    )
    assert "Repaired: title, price" in repaired.stdout
    found = [json.loads(line) for line in run("wrapper", "apply", rules, new).stdout.splitlines()]
    assert [(row["title"], row["pages"]) for row in found] == [(item["title"], item["pages"]) for item in items]


def test_a_mistyped_file_is_not_taken_for_a_host():
    with pytest.raises(CrawlstreamError, match=r"Found no page at page\.html"):
        list(read_samples(["page.html"], {}))


def test_expected_records_may_be_lines_or_an_array(tmp_path):
    path = tmp_path / "expected.json"
    for text in ('{"a": 1}\r\n\r\n{"a": 2}\r\n', '\ufeff[\n {"a": 1},\n {"a": 2}\n]'):
        path.write_text(text, encoding="utf-8")
        assert read_expected(path, {}) == [{"a": 1}, {"a": 2}]
    path.write_text('{"a": 1}\n{a: 2}')
    with pytest.raises(CrawlstreamError, match="line 2"):
        read_expected(path, {})


def test_expected_values_may_be_spelt_as_in_the_page(tmp_path, caplog):
    path = tmp_path / "expected.jsonl"
    rules = {"book": Rule(fields={"title": Field(), "price": Field(type="price"), "on": Field(type="list of date")})}
    path.write_text(json.dumps({"title": "Cafe\u0301", "price": "¥1,059.50", "on": ["5 March 2024"], "titel": None}))
    found = {"title": "Café", "price": 1059.5, "on": ["2024-03-05"]}
    assert score([([found], read_expected(path, rules))])["whole records"].recall == 1
    assert "never found: titel" in caplog.text
    path.write_text('{"on": []}\n{"on": ["05/03/2024"]}')
    with pytest.raises(CrawlstreamError, match="record 2, on: '05/03/2024' is not clearly a date"):
        read_expected(path, rules)


@pytest.mark.parametrize(
    ("line", "shown"), [("title =\xa0'h1'", r"\xa0'h1'"), ("```", "```"), ("title = “h1”", "“h1”")]
)
def test_a_rules_file_that_is_not_toml_shows_the_place(line, shown):
    with pytest.raises(StreamError) as refusal:
        Rules.parse(f"[book.fields]\n{line}\n", "rules.toml")
    assert "line 2" in str(refusal.value)
    assert shown in str(refusal.value)


def test_repairs_saved_to_one_file_all_stay_in_it(tmp_path):
    pages = write(tmp_path / "pages", ("<h1 class=new>Lamp</h1><p>Brass", "<h1>Desk</h1><p>Oak"))
    old, new = tmp_path / "old.toml", tmp_path / "new.toml"
    old.write_text("[a.fields]\ntitle = '.gone'\n[b.fields]\ntitle = 'h1.new'\n[c.fields]\ntitle = 'p'\n")
    new.write_text("[a.fields]\ntitle = 'h1'\n[b.fields]\ntitle = '.gone'\n[mine.fields]\ntitle = 'h2'\n")
    assert run("wrapper", "learn", pages, "--repair", old, "--name", "b", "--save", new).returncode == 0
    selectors = {name: rule.fields["title"].css for name, rule in Rules.parse(new.read_text(), "").specs.items()}
    assert selectors == {"a": "h1", "b": "h1", "c": "p", "mine": "h2"}


def test_rules_are_not_saved_among_a_crawls_files(tmp_path):
    pages = write(tmp_path / "pages", map(product, goods(3)))
    (pages / "0-schema.parquet").touch()
    assert "inside the corpus" in run("wrapper", "learn", pages, "--save", pages / "rules.toml").stderr
    assert not (pages / "rules.toml").exists()
