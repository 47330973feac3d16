import pytest

from stream.errors import StreamError
from stream.textfile import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_reads_what_editors_save(tmp_path, encoding, line_end):
    text = "云原生 5 n\n数据仓库\n"
    (tmp_path / "words").write_bytes(text.replace("\n", line_end).encode(encoding))
    assert read_text(tmp_path / "words") == text


def test_an_empty_file_is_empty_text(tmp_path):
    (tmp_path / "empty").touch()
    assert read_text(tmp_path / "empty") == ""


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(StreamError, match=r"Cannot read .*absent"):
        read_text(tmp_path / "absent")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("text", ["€5", "éé", "She paid a ₹10-cr fine, and ₹5 in fees, to be released."])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, encoding, text):
    (tmp_path / "words").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "words") == text
