"""The everyday commands start quickly because they leave the large libraries alone."""

import subprocess
import sys

import pytest
from synthetic import write_corpus
from tiny_encoder import write_encoder

from crossvoice import make_recipe, read_corpus, save_model, train_model
from crossvoice.demo.story import CLIPS

SLOW_TO_IMPORT = {"dask", "llvmlite", "matplotlib", "numba", "pandas", "scipy", "sklearn", "torch"}

EVERYDAY = """
import sys
from crossvoice.cli import app

model, known, questioned = sys.argv[1:]
for command in (
    ["compare", known, questioned, "--model", model],
    ["enroll", "john", known, questioned, "--model", model, "--gallery", "voices.db"],
    ["verify", "john", questioned, "--gallery", "voices.db"],
    ["identify", questioned, "--gallery", "voices.db"],
):
    assert not app(command, standalone_mode=False)
print(*sys.modules)
"""


@pytest.fixture
def neural_model(tmp_path):
    corpus = read_corpus(write_corpus(tmp_path / "train.csv", range(12), range(2), seconds=2))
    recipe = make_recipe("neural", encoder=write_encoder(tmp_path / "tiny.onnx"))
    save_model(train_model(corpus, recipe), tmp_path / "model")
    return tmp_path / "model"


def test_everyday_commands_with_a_neural_model_import_no_large_library(neural_model, tmp_path):
    arguments = neural_model, CLIPS / "john-enroll.opus", CLIPS / "john-test.opus"
    result = subprocess.run([sys.executable, "-c", EVERYDAY, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    imported = set(result.stdout.splitlines()[-1].split())
    assert "crossvoice.verification.gallery" in imported
    assert not imported & SLOW_TO_IMPORT
