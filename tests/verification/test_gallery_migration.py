"""A gallery of format 1, read as it is and rewritten in the present format."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossvoice import CrossvoiceError, Gallery
from crossvoice.formats.gallery import transaction
from crossvoice.formats.migrations import FORMAT_VERSION
from crossvoice.runtime.packing import pack, unpack

STORED = Path(__file__).parents[1] / "stored" / "format-1"
CLIP = STORED / "test-101.flac"


@pytest.fixture
def path(tmp_path):
    return shutil.copy(STORED / "gallery.db", tmp_path / "voices.db")


def run(path, query, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(query, values).fetchall()


def answers(path):
    gallery = Gallery(path)
    return {name: (side, gallery.verify(name, CLIP)) for name, side in gallery.speakers().items()}


def test_the_first_enrolment_migrates_and_changes_no_answer(path, caplog):
    before = answers(path)
    Gallery(path, model=STORED / "fusion.safetensors").enroll("new", STORED / "test-100.flac")
    assert run(path, "PRAGMA user_version") == [(FORMAT_VERSION,)]
    assert "calibration" not in caplog.text
    Gallery(path).remove("new")
    assert answers(path) == before


def test_evidence_that_format_1_weakened_stays_as_weak(path):
    whole = Gallery(path).verify("bo", CLIP).llr
    voiceprint = unpack(*run(path, "SELECT voiceprint FROM speakers WHERE name = 'bo'")[0], list)
    probe = unpack(*run(path, "SELECT probe FROM recordings WHERE speaker = 'bo'")[0], dict)
    run(path, "UPDATE speakers SET voiceprint = ? WHERE name = 'bo'", pack([*voiceprint[:-1], voiceprint[-1] / 4]))
    run(path, "UPDATE recordings SET probe = ? WHERE speaker = 'bo'", pack({**probe, "trust": probe["trust"] / 4}))
    Gallery(path).export(path.with_name("exported.db"))
    Gallery(shutil.copy(path, path.with_name("migrated.db"))).add_probes({})
    for name in (path.name, "exported.db", "migrated.db"):
        assert Gallery(path.with_name(name)).verify("bo", CLIP).llr == pytest.approx(whole / 4, abs=0.01)
    Gallery(path).enroll("bo", STORED / "enroll-101.flac")
    assert Gallery(path).verify("bo", CLIP).llr == pytest.approx(whole, abs=0.01)


def test_a_read_only_gallery_answers_and_exports(path, monkeypatch):
    def read_only(file, connect=sqlite3.connect, **options):  # permissions would not stop a superuser
        return connect(f"{file.as_uri()}?mode={'ro' if file == path else 'rw'}", uri=True, **options)

    before = answers(path)
    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert answers(path) == before
    assert Gallery(path).identify(CLIP).searched == 3
    assert Gallery(path).export(path.with_name("copy.db")) == list(before)
    with pytest.raises(CrossvoiceError, match=r"readonly.*Nothing was changed"):
        Gallery(path).enroll("new", CLIP)


def test_a_migration_that_is_killed_loses_nothing(path):
    dying = (
        "import os, pathlib, sys\n"
        "from crossvoice.formats.gallery import transaction\n"
        "import sqlite3\n"
        "def connect(*given, connect=sqlite3.connect, **options):\n"
        "    db = connect(*given, **options)\n"
        "    db.execute('PRAGMA cache_size = 1')\n"  # so that the changes reach the file at once
        "    db.set_trace_callback(lambda query: query.startswith('UPDATE speakers') and os._exit(9))\n"
        "    return db\n"
        "sqlite3.connect = connect\n"
        "with transaction(pathlib.Path(sys.argv[1]), create=True): pass"
    )
    before, rows = path.read_bytes(), run(path, "SELECT * FROM model, speakers, recordings")
    assert subprocess.run([sys.executable, "-c", dying, path]).returncode == 9
    assert path.read_bytes() != before
    assert len(Gallery(path).speakers()) == 3
    assert run(path, "PRAGMA user_version") == [(1,)]
    assert run(path, "SELECT * FROM model, speakers, recordings") == rows


def test_a_damaged_record_stops_the_migration_whole_and_can_be_removed(path):
    run(path, "UPDATE speakers SET voiceprint = x'00' WHERE name = 'bo'")
    before = path.read_bytes()
    with pytest.raises(CrossvoiceError, match="is damaged"):
        Gallery(path).enroll("new", CLIP)
    assert path.read_bytes() == before
    Gallery(path).remove("bo")
    assert Gallery(path).enroll("new", CLIP).speech.recordings == 1


PLAIN = st.recursive(
    st.none() | st.integers(0, 9) | st.text(max_size=3),
    lambda parts: st.lists(parts, max_size=6) | st.dictionaries(st.sampled_from(["seconds", "trust", "parts"]), parts),
    max_leaves=8,
)


@given(PLAIN, st.integers(1, FORMAT_VERSION))
def test_a_record_of_another_shape_is_called_damaged(tmp_path_factory, plain, version):
    path = shutil.copy(STORED / "gallery.db", tmp_path_factory.mktemp("shapes") / "voices.db")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE speakers SET voiceprint = ?", [pack(plain)])
        db.execute("UPDATE recordings SET probe = ?", [pack(plain)])
        db.execute(f"PRAGMA user_version = {version}")
    with pytest.raises(CrossvoiceError, match="is damaged"), transaction(path) as file:
        file.voiceprint("bo")
    with pytest.raises(CrossvoiceError, match="is damaged"), transaction(path) as file:
        file.probes("bo")
