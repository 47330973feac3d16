"""The manual's Python examples run, its links lead somewhere, and it names every setting."""

import re
from pathlib import Path

import crawlstream
from crawlstream.settings import _FIELDS
from tests.web import html

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples_run(serve, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CRAWLSTREAM_DELAY", "0")
    web = serve({"/": html(0, ["/brief"]), "/brief": html(1, text="Too brief.")})
    for name in ("docs/python.md", "docs/output.md", "docs/freshness.md", "README.md"):
        for example in re.findall(r"```python\n(.*?)```", (ROOT / name).read_text(), re.DOTALL):
            exec(example.replace("https://example.com/", web.url()), {"__name__": "__main__"})
    assert capsys.readouterr().out.count("Page") == 2
    assert crawlstream.read_status("corpus-3").outcomes == {"ok": 1, "too-short": 1}


def test_links_lead_to_files_and_headings():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", own).lower().replace(" ", "-") for own in headings], page.name


def test_every_setting_is_in_the_reference():
    reference = (ROOT / "docs/settings.md").read_text() + (ROOT / "docs/access.md").read_text()
    assert [name for name in _FIELDS if not re.search(rf"`(--)?{name}\b", reference)] == []
