import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import msgspec
import pytest
import soundfile

import crossvoice
from crossvoice import CrossvoiceError, Gallery
from crossvoice.audio.file import AudioFile
from crossvoice.audio.simulation.source import Simulated
from crossvoice.demo.story import CLIPS


def clip(name, role="enroll"):
    return CLIPS / f"{name}-{role}.opus"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    gallery = Gallery(tmp_path_factory.mktemp("gallery") / "voices.db")
    for name in ("john", "cori"):
        gallery.enroll(name, clip(name))
    return gallery


@pytest.fixture
def gallery(original, tmp_path):
    original.export(tmp_path / "voices.db")
    return Gallery(tmp_path / "voices.db")


def test_verify_answers_as_compare_does_and_identify_can_say_nobody(gallery):
    verified = gallery.verify("john", clip("john", "test"))
    compared = crossvoice.compare(clip("john"), clip("john", "test"))
    assert verified.llr == pytest.approx(compared.llr, abs=1e-3)
    assert (verified.known, verified.threshold) == (compared.known, compared.threshold)
    found = gallery.identify(clip("john", "test"))
    assert (found.speaker, [each.speaker for each in found.candidates]) == ("john", ["john", "cori"])
    assert found.candidates[0].llr == pytest.approx(verified.llr, abs=1e-3)
    assert found.candidates[0].threshold > verified.threshold
    assert gallery.identify(clip("norman", "test")).speaker is None


def test_only_the_owner_can_read_a_gallery_or_its_export(original, gallery):
    assert [stat.S_IMODE(each.path.stat().st_mode) for each in (original, gallery)] == [0o600] * 2


def test_a_second_device_is_kept_beside_the_first_and_a_repeat_counts_once(gallery):
    call = Simulated(AudioFile(clip("john")), "landline", seed=0)
    gallery.enroll("john", call)
    speech = gallery.enroll("john", [clip("john"), call]).speech
    assert speech == gallery.speakers()["john"]
    assert speech.recordings == 2
    assert "mic" in speech.condition.split("+") != [speech.condition]


def test_the_spellings_of_a_name_are_one_speaker(gallery):
    gallery.enroll("Jose\u0301  Ruiz", clip("norman"))
    assert gallery.enroll("Jos\xe9\xa0Ruiz", clip("norman", "test")).speech.recordings == 2
    assert list(gallery.speakers()) == ["Jos\xe9 Ruiz", "cori", "john"]


def test_names_that_were_stored_with_odd_spaces_are_found(gallery):
    with closing(sqlite3.connect(gallery.path)) as db, db:
        for names in (["J  Doe", "john"], ["J\xa0Doe", "cori"]):
            db.execute("UPDATE speakers SET name = ? WHERE name = ?", names)
            db.execute("UPDATE recordings SET speaker = ? WHERE speaker = ?", names)
    gallery.remove("J\xa0Doe")
    assert gallery.enroll("J Doe", clip("john", "test")).speech.recordings == 2
    assert list(gallery.speakers()) == ["J  Doe"]


def test_another_voice_under_a_known_name_is_pointed_out(gallery):
    assert "does not sound like" in gallery.enroll("john", clip("cori", "test")).warnings[0]


def test_verify_points_out_an_enrolled_recording_in_any_guise(gallery, tmp_path):
    audio = AudioFile(clip("john")).read()
    soundfile.write(tmp_path / "quieter.wav", audio.samples / 2, audio.rate)
    for again in (clip("john"), f"{clip('john')}#1-5", tmp_path / "quieter.wav", (audio.samples, audio.rate)):
        assert any("very recording" in each for each in gallery.verify("john", again).warnings)
    assert not gallery.verify("john", clip("john", "test")).warnings


def test_removal_leaves_no_trace_in_any_file(gallery):
    name = "Robert'); DROP TABLE speakers; --"
    gallery.enroll(name, clip("norman"))
    gallery.enroll(name, clip("norman", "test"))
    with closing(sqlite3.connect(gallery.path)) as db:
        query = "SELECT probe FROM recordings WHERE speaker = ?1 UNION SELECT voiceprint FROM speakers WHERE name = ?1"
        traces = [name.encode(), *(blob[300:332] for (blob,) in db.execute(query, [name]))]
    assert all(trace in gallery.path.read_bytes() for trace in traces)
    gallery.remove(name)
    assert not any(trace in path.read_bytes() for trace in traces for path in gallery.path.parent.iterdir())
    assert list(gallery.speakers()) == ["cori", "john"]


def test_a_refused_call_changes_nothing(gallery, tmp_path):
    before = gallery.path.read_bytes()
    with pytest.raises(CrossvoiceError, match="no speaker 'ana'"):
        gallery.remove("john", "ana")
    with pytest.raises(CrossvoiceError, match=r"absent\.wav"):
        gallery.enroll("john", [clip("john", "test"), tmp_path / "absent.wav"])
    with pytest.raises(CrossvoiceError, match="never overwrites"):
        gallery.export(gallery.path)
    assert gallery.path.read_bytes() == before


def test_another_model_is_refused_even_with_the_same_dimensions(gallery, tmp_path):
    other = msgspec.structs.replace(gallery.model, id="another")
    with pytest.raises(CrossvoiceError, match="another model"):
        Gallery(gallery.path, model=other).enroll("norman", clip("norman"))
    Gallery(tmp_path / "other.db", model=other).enroll("norman", clip("norman"))
    assert Gallery(tmp_path / "other.db").model.id == "another"
    with pytest.raises(CrossvoiceError, match="another model"):
        gallery.import_from(tmp_path / "other.db")


def test_import_adds_speakers_and_asks_before_joining_equal_names(gallery, tmp_path):
    other = Gallery(tmp_path / "other.db")
    other.enroll("norman", clip("norman"))
    assert gallery.import_from(other.path) == gallery.import_from(other.path) == ["norman"]
    other.enroll("john", clip("john", "test"))
    with pytest.raises(CrossvoiceError, match="merge=True"):
        gallery.import_from(other.path)
    gallery.import_from(other.path, merge=True)
    assert {name: each.recordings for name, each in gallery.speakers().items()} == {"cori": 1, "john": 2, "norman": 1}


def test_writers_who_start_a_gallery_together_lose_nothing(tmp_path):
    def enrol(i):
        Gallery(tmp_path / "new.db").enroll(f"speaker {i % 2}", f"{clip('john')}#{3 * i}-{3 * i + 3}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(enrol, range(6)))
    assert [each.recordings for each in Gallery(tmp_path / "new.db").speakers().values()] == [3, 3]


def test_a_writer_that_dies_mid_write_leaves_the_gallery_as_it_was(gallery):
    before = gallery.verify("john", clip("john", "test"))
    dying = (
        "import os, pathlib, sys\n"
        "from crossvoice.formats.gallery import transaction\n"
        "with transaction(pathlib.Path(sys.argv[1]), write=True) as file:\n"
        "    file.remove(file.names()); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", dying, gallery.path]).returncode == 9
    assert gallery.path.with_name("voices.db-journal").exists()
    assert Gallery(gallery.path).verify("john", clip("john", "test")).llr == pytest.approx(before.llr, abs=1e-3)


def test_other_files_are_refused_and_left_alone(gallery, tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, and long enough to be read as a header\n" * 3)
    for name, statement in (("shop.db", "CREATE TABLE orders (id)"), ("voices.db", "PRAGMA user_version = 9")):
        with closing(sqlite3.connect(tmp_path / name)) as db:
            db.execute(statement)
    for name, reason in (("notes.txt", "not a database"), ("shop.db", "another program"), ("voices.db", "newer")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(CrossvoiceError, match=reason):
            Gallery(tmp_path / name).enroll("john", clip("john"))
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(CrossvoiceError, match="no gallery"):
        Gallery(tmp_path / "typo.db").identify(clip("john"))
    assert not (tmp_path / "typo.db").exists()
