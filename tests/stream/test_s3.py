import os
import subprocess
import sys

WRITER = """
import sys
from stream.s3 import S3Folder

folder = S3Folder(sys.argv[1])
folder.scratch("name").write_text(sys.argv[2])
print(flush=True)
sys.stdin.read()
"""


def test_scratch_files_of_the_killed_are_swept_and_those_of_the_living_stay(s3_out, tmp_path):
    temporary = tmp_path / "temporary"
    temporary.mkdir()

    def writer(text):
        command, env = [sys.executable, "-c", WRITER, s3_out, text], os.environ | {"TMPDIR": str(temporary)}
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        assert process.stdout.readline()
        return process

    with writer("living"):
        with writer("killed") as killed:
            killed.kill()
        with writer("heir"):
            assert sorted(file.read_text() for file in temporary.glob("*/*")) == ["heir", "living"]
    assert list(temporary.iterdir()) == []
