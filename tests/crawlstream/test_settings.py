import pytest

from crawlstream.errors import CrawlstreamError
from crawlstream.settings import load

CONFIG = """# 抓取设置
delay = 2
max-pages = 5
exclude = "登录"
skip_opted_out = true

[hosts."WWW.Example.test"]
delay = 9
headers = {X-Key = "secret"}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_config_files_as_people_save_them(tmp_path, encoding):
    (tmp_path / "c.toml").write_text(CONFIG, encoding, newline="\r\n")
    settings = load({"config": tmp_path / "c.toml"})
    assert (settings.policy.max_pages, settings.policy.exclude, settings.fetch.skip_opted_out) == (5, ("登录",), True)
    assert settings.policy.delay_for("www.example.test") == 9
    assert settings.fetch.access["www.example.test"].headers == {"X-Key": "secret"}
    assert "secret" not in repr(settings.policy)


def test_options_outrank_variables_which_outrank_the_file(tmp_path, monkeypatch):
    (tmp_path / "c.toml").write_text("delay = 2\nmax_pages = 2\nmax_depth = 2")
    monkeypatch.setenv("CRAWLSTREAM_DELAY", "3")
    monkeypatch.setenv("CRAWLSTREAM_MAX_PAGES", "3")
    policy = load({"config": tmp_path / "c.toml", "delay": 4}).policy
    assert (policy.delay, policy.max_pages, policy.max_depth) == (4, 3, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dely = 2", "Did you mean 'delay'"),
        ("delay = -1", "Bad setting 'delay'"),
        ('[hosts."a.test"]\nmax_pages = 0', "Bad setting 'max_pages' for a.test"),
        ("\nscope = host", "line 2"),
        ('include = ["("]', "not a regular expression"),
        ("[hosts.a.test]\ndelay = 1", r'\[hosts."a.test"\]'),
        ('[hosts."*.a.test"]\ndelay = 1', "is not a host"),
        ('[hosts."a.test"]\nheaders = {X-Key = "secret\\nmore"}', "one line of text"),
        ('urls = ["http://me:secret@["]\nhost_concurrency = 2', "is not a host"),
    ],
)
def test_mistakes_are_named_without_secrets(tmp_path, text, message):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(CrawlstreamError, match=message) as error:
        load({"config": tmp_path / "c.toml"})
    assert "secret" not in str(error.value).replace(str(tmp_path), "")
