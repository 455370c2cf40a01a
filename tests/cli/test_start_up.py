"""The everyday commands start quickly because they leave the large libraries alone."""

import subprocess
import sys

from crossvoice.demo.story import CLIPS

SLOW_TO_IMPORT = {"dask", "llvmlite", "matplotlib", "numba", "pandas", "scipy", "sklearn", "torch"}

EVERYDAY = """
import sys
from crossvoice.cli import app

known, questioned = sys.argv[1:]
for command in (
    ["compare", known, questioned],
    ["enroll", "john", known, questioned, "--gallery", "voices.db"],
    ["verify", "john", questioned, "--gallery", "voices.db"],
    ["identify", questioned, "--gallery", "voices.db"],
):
    assert not app(command, standalone_mode=False)
print(*sys.modules)
"""


def test_everyday_commands_import_no_large_library(tmp_path):
    arguments = CLIPS / "john-enroll.opus", CLIPS / "john-test.opus"
    result = subprocess.run([sys.executable, "-c", EVERYDAY, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    imported = set(result.stdout.splitlines()[-1].split())
    assert "crossvoice.verification.gallery" in imported
    assert not imported & SLOW_TO_IMPORT
