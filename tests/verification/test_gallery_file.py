"""The gallery as an SQLite file: odd paths, other programs, a full disk and damage."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mutations import mutated

from crossvoice import CrossvoiceError, Gallery
from crossvoice.audio.file import AudioFile
from crossvoice.formats import gallery as store
from crossvoice.verification import gallery as gallery_module

STORED = Path(__file__).parents[1] / "stored" / "format-1"
CLIP = STORED / "test-101.flac"
NAMES = ["ana", "bo", "zoë"]


@pytest.fixture
def path(tmp_path):
    return shutil.copy(STORED / "gallery.db", tmp_path / "voices.db")


def run(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


@pytest.mark.parametrize("name", [":memory:", "file:a.db?mode=memory", "50%25 #1.db"])
def test_a_name_is_never_taken_for_a_uri(path, monkeypatch, name):
    monkeypatch.chdir(path.parent)
    Gallery(name).import_from(path)
    assert {each.name for each in path.parent.iterdir()} == {name, path.name}
    assert list(Gallery(name).speakers()) == NAMES


def test_a_full_disk_changes_nothing(path, monkeypatch):
    def cramped(*arguments, connect=sqlite3.connect, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 1")  # SQLite raises it to the present size
        return db

    before = path.read_bytes()
    monkeypatch.setattr(sqlite3, "connect", cramped)
    with pytest.raises(CrossvoiceError, match=r"disk is full\. Nothing was changed\. Free some space"):
        Gallery(path).enroll("new", [CLIP, STORED / "enroll-101.flac"])
    assert path.read_bytes() == before


def test_a_lock_that_is_held_too_long_is_named(path, monkeypatch):
    monkeypatch.setattr(store, "_WAIT_SECONDS", 0)
    with store.transaction(path), pytest.raises(CrossvoiceError, match=r"locked.*Try again"):
        Gallery(path).remove("bo")
    assert list(Gallery(path).speakers()) == NAMES


def test_writers_need_not_wait_while_identify_decodes(path, monkeypatch):
    class Slow(AudioFile):
        def read(self):
            Gallery(path).remove("ana")
            return super().read()

    monkeypatch.setattr(store, "_WAIT_SECONDS", 0)
    assert Gallery(path).identify(Slow(CLIP)).searched == 2


@pytest.mark.parametrize(
    "script",
    [
        "ALTER TABLE speakers RENAME TO old; CREATE VIEW speakers AS SELECT * FROM old",
        "CREATE TRIGGER keep BEFORE DELETE ON speakers BEGIN SELECT RAISE(IGNORE); END",
        "ALTER TABLE recordings DROP COLUMN seconds",
        "DELETE FROM model",
        "UPDATE model SET file = 'text'",
        "UPDATE recordings SET probe = 7",
        "UPDATE recordings SET probe = x'00'",
        "UPDATE speakers SET name = NULL WHERE name = 'bo'",
    ],
)
def test_an_altered_gallery_is_not_imported(path, script):
    run(path, script)
    with pytest.raises(CrossvoiceError, match=r"voices\.db is damaged"):
        Gallery(path.with_name("new.db")).import_from(path)
    assert not path.with_name("new.db").exists()


def test_upkeep_by_other_tools_does_no_harm(path):
    run(path, "CREATE INDEX by_condition ON recordings (condition); ANALYZE; VACUUM")
    assert list(Gallery(path).speakers()) == NAMES


def test_too_large_an_import_is_refused(path, monkeypatch):
    monkeypatch.setattr(gallery_module, "MAX_IMPORT_GB", 1e-6)
    with pytest.raises(CrossvoiceError, match=r"voices\.db is past the limit of .* GB for an import\. Export"):
        Gallery(path.with_name("new.db")).import_from(path)


@given(st.data())
def test_a_damaged_page_gives_a_result_or_a_refusal(tmp_path_factory, data):
    content, folder = bytearray((STORED / "gallery.db").read_bytes()), tmp_path_factory.mktemp("damaged")
    # The first pages hold the schema and the roots of the tables. Each is filled from its end.
    start = data.draw(st.sampled_from([4096 * page + at for page in range(6) for at in (0, 4096 - 200)]))
    content[start : start + 200] = data.draw(mutated(content[start : start + 200]))[:200].ljust(200, b"\0")
    (folder / "a.db").write_bytes(content)
    with suppress(CrossvoiceError):
        assert all(side.recordings > 0 for side in Gallery(folder / "a.db").speakers().values())
    with suppress(CrossvoiceError):
        imported = Gallery(folder / "b.db").import_from(folder / "a.db")
        assert len(Gallery(folder / "b.db").speakers()) <= len(imported)
