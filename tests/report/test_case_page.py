"""The forensic report says what was compared, with what, by whom and when."""

import hashlib
import html
import json
import re
import shlex
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import soundfile
from msgspec.structs import replace
from tiny_encoder import write_encoder
from typer.testing import CliRunner

import crossvoice
from crossvoice.cli import app
from crossvoice.demo.story import CLIPS
from crossvoice.formats.model import BUILT_IN

KNOWN, QUESTIONED = CLIPS / "john-enroll.opus", CLIPS / "john-test.opus"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sha256sum(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def page():
    return Path("case.html").read_text(encoding="utf-8")


def fields():
    """The text of the last field with each name."""
    found = re.findall(r"<dt>(.*?)</dt><dd.*?>(.*?)</dd>", page(), re.DOTALL)
    return {name: html.unescape(re.sub("<.*?>", "", text)) for name, text in found}


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_page_holds_the_evidence_and_keeps_users_text_as_text(tmp_path):
    case = crossvoice.examine(KNOWN, QUESTIONED)
    propositions = crossvoice.Propositions(same="<script>alert(1)</script>", population="Adult men & boys")
    words = {"case_name": "<script> {{ 7 * 7 }}", "examiner": "Zoë \udcff", "command": "</code><script>"}
    crossvoice.write_case_report("case.html", case, propositions, **words)
    assert [path.name for path in tmp_path.iterdir()] == ["case.html"]
    shown = fields()
    assert (shown["Same speaker"], shown["Different speakers"]) == (propositions.same, "Not stated.")
    assert (shown["Case"], shown["Examiner"], shown["Command"]) == (words["case_name"], r"Zoë \udcff", words["command"])
    assert abs(datetime.fromisoformat(shown["Date of this report"]) - datetime.now(UTC)) < timedelta(hours=1)
    low, high = case.comparison.log10_interval
    assert f"{case.comparison.log10_lr:.2f}\n(95 % interval {low:.2f} to {high:.2f})" in shown["As a logarithm"]
    assert sha256sum(BUILT_IN) in shown["Model file"]
    assert page().count("data:image/svg+xml") == 3
    for text in (sha256sum(KNOWN), sha256sum(QUESTIONED), "mic → mic", "not validated", "No reference data was given"):
        assert text in page()
    for text in ("<script", "http://", "https://", "accept", str(CLIPS), str(BUILT_IN.parent)):
        assert text not in page()


def test_the_recorded_command_gives_the_same_answer(tmp_path):
    for folder, clip in {"a": KNOWN, "b": QUESTIONED}.items():
        Path(folder).mkdir()
        shutil.copy(clip, f"{folder}/my call.opus")
    recordings = tmp_path / "a/my call.opus#0-4", tmp_path / "b/my call.opus#2-6"
    options = "--report", tmp_path / "case.html", "--case", "$1; 'x'", "--examiner", "me", "--far", 0.05, "--json"
    answer = json.loads(run("compare", *recordings, *options))
    assert (fields()["Case"], fields()["Examiner"]) == ("$1; 'x'", "me")
    assert str(tmp_path) not in page()
    assert answer["validation"]["validated"] is False
    program, *arguments = shlex.split(fields()["Command"])
    assert (program, json.loads(run(*arguments))) == ("crossvoice", answer)


def test_a_case_or_an_examiner_needs_a_report():
    result = CliRunner().invoke(app, ["compare", "a.wav", "b.wav", "--examiner", "me"])
    assert result.exit_code == 2
    assert "go in a report" in result.output


@pytest.mark.parametrize("in_memory", [False, True])
def test_speech_is_placed_in_the_files_own_time(in_memory):
    call = np.zeros((60 * 16000, 2))
    call[42 * 16000 : 46 * 16000, 1] = crossvoice.AudioFile.parse(f"{QUESTIONED}#1-5").read().samples
    soundfile.write("call.wav", call, 16000)
    selection = "right,30-35,40-50"
    clip = crossvoice.AudioBytes(Path("call.wav").read_bytes(), selection) if in_memory else f"call.wav#{selection}"
    crossvoice.write_case_report("case.html", crossvoice.examine(f"{KNOWN}#0-20", clip))
    shown = fields()
    _, start, *_, end = map(float, re.findall(r"[\d.]+", shown["Speech used"]))
    assert (start, end) == pytest.approx((42, 46), abs=0.6)
    assert (shown["SHA-256 of the file"], shown["Channel used"]) == (sha256sum("call.wav"), "2")
    assert page().count("<figcaption>The selected part, enlarged") == 1


def test_a_recording_that_changed_after_the_comparison_is_refused():
    shutil.copy(QUESTIONED, "call.opus")
    case = crossvoice.examine(f"{KNOWN}#0-4", "call.opus#0-4")
    shutil.copy(KNOWN, "call.opus")
    with pytest.raises(crossvoice.AudioError, match="has changed since"):
        crossvoice.write_case_report("case.html", case)
    assert not Path("case.html").exists()


def test_each_calibration_shows_its_own_hashes(protocol):
    corpus, encoder = crossvoice.read_corpus(protocol.test), write_encoder(Path("tiny.onnx"))
    first = crossvoice.train_model(corpus, crossvoice.make_recipe("neural", encoder=str(encoder)))
    second = crossvoice.calibrate_model(first, crossvoice.Corpus("test.csv", corpus.recordings[4:]))
    clips, pages = [corpus.recordings[i].source for i in (0, 2)], []
    for model in (first, second, replace(first, training=replace(first.training, reference=None))):
        crossvoice.save_model(model, "model")
        crossvoice.write_case_report("case.html", case := crossvoice.examine(*clips, model="model"))
        pages.append(fields())
        assert sha256sum("model") in pages[-1]["Model file"]
        assert sha256sum(encoder) in pages[-1]["Encoder"]
    assert pages[0]["Model"] == pages[1]["Model"]
    assert all(pages[0][name] != pages[1][name] for name in ("Model file", "Calibration", "Reference data"))
    assert "not recorded" in pages[2]["Reference data"]

    crossvoice.save_model(second, "model")
    crossvoice.write_case_report("case.html", case)
    assert sha256sum("model") not in page()
    assert "changed since it was read" in fields()["Model file"]
