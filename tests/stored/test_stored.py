"""Files that released versions wrote must open whole, and give the answers that they gave then."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors import safe_open
from stored.make_spoken import probes_of

import crossvoice
from crossvoice.formats.gallery import transaction

FOLDERS = sorted(Path(__file__).parent.glob("format-*"))
ROUNDING = 0.01  # of an LLR, between processors
RENAMED = {".recognisers": ".systems", ".validation": ".calibrator", ".detector.discriminant": ".detector"}


@pytest.fixture(params=FOLDERS, ids=lambda folder: folder.name)
def answers(request, tmp_path, monkeypatch):
    """What the release answered. The test runs in a copy of its files."""
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("answers.json").read_bytes())


@pytest.mark.parametrize("name", ["fusion", "mapping", "encoder", "vectors"])
def test_a_model_gives_the_same_llrs_and_again_once_saved_anew(answers, name):
    clips, trials = crossvoice.read_corpus("clips.csv"), crossvoice.read_trials("trials.txt")
    if name == "vectors":
        clips = crossvoice.with_vectors(clips, crossvoice.read_vectors([Path("vectors.npz")]))
    crossvoice.save_model(crossvoice.load_model(f"{name}.safetensors"), "anew.safetensors")
    for file in (f"{name}.safetensors", "anew.safetensors"):
        scores = crossvoice.score_trials(crossvoice.load_model(file), clips, clips, trials).scores
        assert scores.tolist() == pytest.approx(answers["llrs"][name], abs=ROUNDING)


@pytest.mark.parametrize("name", ["fusion", "mapping", "encoder", "vectors"])
def test_no_stored_field_of_a_model_is_dropped(answers, name):
    def fields(value, above=""):
        if isinstance(value, list):
            return {field for each in value for field in fields(each, above)}
        if isinstance(value, dict):
            return {field for key, each in value.items() for field in fields(each, f"{above}.{key}")} | {above}
        return {above}

    def fields_in(path):
        with safe_open(path, "numpy") as file:
            return fields(json.loads(file.metadata()["crossvoice"])["model"])

    crossvoice.save_model(crossvoice.load_model(f"{name}.safetensors"), "anew.safetensors")
    stored = fields_in(f"{name}.safetensors")
    for old, new in RENAMED.items():
        stored = {field.replace(old, new) for field in stored}
    assert stored <= fields_in("anew.safetensors")


def test_a_gallery_lists_verifies_and_identifies_unchanged(answers):
    before = Path("gallery.db").read_bytes()
    gallery = crossvoice.Gallery("gallery.db")
    listed = {name: vars(side) for name, side in gallery.speakers().items()}
    assert listed == {name: pytest.approx(side) for name, side in answers["speakers"].items()}
    for name, expected in answers["verified"].items():
        result = gallery.verify(name, "test-101.flac")
        assert [result.llr, result.threshold] == pytest.approx([expected[0], expected[-1]], abs=ROUNDING)
        assert result.interval[0] < result.llr < result.interval[1]  # which is worked out anew, and not stored
    found = gallery.identify("test-101.flac")
    assert found.speaker == answers["identified"]
    llrs = {name: expected[0] for name, expected in answers["verified"].items()}
    assert {each.speaker: each.llr for each in found.candidates} == pytest.approx(llrs, abs=ROUNDING)
    assert Path("gallery.db").read_bytes() == before


def test_a_gallery_takes_new_speech_and_knows_its_old_recordings(answers):
    gallery = crossvoice.Gallery("gallery.db", model="fusion.safetensors")
    assert gallery.enroll("zoë", "enroll-102.flac").speech.recordings == 1
    assert gallery.enroll("bo", "test-101.flac").speech.recordings == 2
    assert gallery.verify("bo", "test-101.flac").llr > answers["verified"]["bo"][0]
    gallery.enroll("twin", "enroll-102.flac")
    assert gallery.verify("twin", "test-101.flac").llr == pytest.approx(answers["verified"]["zoë"][0], abs=ROUNDING)


def test_voiceprints_are_made_again_from_stored_probes(answers):
    imported = crossvoice.Gallery("new.db")
    assert sorted(imported.import_from("gallery.db")) == sorted(answers["speakers"])
    for name, (llr, *_) in answers["verified"].items():
        assert imported.verify(name, "test-101.flac").llr == pytest.approx(llr, abs=ROUNDING)


def test_the_sri_systems_score_as_they_did_from_stored_voiceprints_and_stored_probes(answers):
    crossvoice.Gallery("new.db").import_from("spoken.db")
    with transaction(Path(shutil.copy("spoken.db", "migrated.db")), create=True):
        pass
    for file in ("spoken.db", "migrated.db", "new.db"):
        model = crossvoice.Gallery(file).model
        with transaction(Path(file)) as stored:
            voiceprint = stored.voiceprint("ana")
        scores = [each.item() for each in model.raw_scores([voiceprint], probes_of(model)[1:])]
        assert scores == pytest.approx(json.loads(Path("spoken.json").read_bytes()), abs=5 * ROUNDING)
