import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossvoice.audio.file import AudioFile
from crossvoice.corpus.read import read_corpus, write_corpus_table
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.errors import AudioError, CrossvoiceError

CLEAN = "path,speaker,sex,text\na b.wav,007,f,one\né.wav,7,m,\nc/d.wav,NA,f,it's\n"
SAVED = {
    "clean": CLEAN,
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "padding": CLEAN.replace(",", " , "),
    "header case": CLEAN.replace("path,speaker,sex", '"Path",SPEAKER,Gender'),
    "title rows": "Our calls, March;2024\nID,17\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "blank columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "spelled sex": CLEAN.replace(",f,", ",Female,").replace(",m,", ",M,"),
    "backslashes": CLEAN.replace("c/d", "c\\d"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_tables_as_people_save_them(write, tmp_path, text):
    assert [(each.source.path, each.speaker, each.labels) for each in read_corpus(write("t[1].csv", text))] == [
        (tmp_path / "a b.wav", "007", {"sex": "f", "text": "one"}),
        (tmp_path / "é.wav", "7", {"sex": "m"}),
        (tmp_path / "c/d.wav", "NA", {"sex": "f", "text": "it's"}),
    ]


def test_segments_and_sides_get_ids_of_their_own(write):
    corpus = read_corpus(write("t.csv", "path;side;start;end\nc.wav;A;0;1,5\nc.wav;b;1:00;\nc.wav;;;\n"))
    assert [(each.id, each.source.side, each.source.spans) for each in corpus] == [
        ("c.wav#left,0-1.5", 1, ((0, 1.5),)),
        ("c.wav#right,60-", 2, ((60, None),)),
        ("c.wav", None, ()),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("file,speaker\na.wav,x\n", "no `path` column.*file,speaker"),
        ("path,speaker\n", "no recordings"),
        ("path,Path\na,b\n", "line 1.*repeats 'path'"),
        ("path,speaker\n\n,x\n", "line 3.*no `path`"),
        ("path,speaker\na.wav,Smith, J\n", "line 2.*3 cells for 2 columns"),
        ("path,speaker,text\na.wav,x,hi\nb.wav;y;ho\n", "line 3.*1 cells for 3 columns"),
        ('path,text\na.wav,"so\nb.wav,no\n', "line 2.*quotes"),
        ("path,start,end\na.wav,5,2\n", "line 2.*not a range"),
        ('path,end\na.wav,"1,200"\n', "line 2.*'1,200' is not a time"),
        ("path,side\na.wav,both\n", "line 2.*not a side"),
        ("path\na.wav\na.wav\n", "more than once: 'a.wav'"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(CrossvoiceError, match=message):
        read_corpus(write("t.csv", text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_named(tmp_path, encoding):
    (tmp_path / "t.csv").write_text(CLEAN, encoding)
    with pytest.raises(CrossvoiceError, match="not UTF-8"):
        read_corpus(tmp_path / "t.csv")


def test_the_transcript_of_a_long_recording(write):
    (recording,) = read_corpus(write("t.csv", "path,text\na.wav," + "word " * 60_000))
    assert len(recording.labels["text"].split()) == 60_000


def test_labels_without_audio(write):
    path = write("t.csv", "id,condition\nx,far\n")
    (recording,) = read_corpus(path, audio=False)
    assert recording.condition() == "far"
    with pytest.raises(AudioError, match="x has no audio"):
        recording.source.read()
    with pytest.raises(CrossvoiceError, match="no `path`"):
        read_corpus(path)


cells = st.text("aé7 ,;\t\r\n\"'=+-@|", min_size=1, max_size=6).filter(lambda text: text == text.strip())
spans = st.sampled_from([(), ((0.5, None),), ((1, 2.25), (3, 4))])


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(cells, st.tuples(st.none() | cells, cells, st.sampled_from([None, 2]), spans), min_size=1))
def test_a_written_table_reads_back_and_holds_no_formula(tmp_path_factory, rows):
    folder = tmp_path_factory.getbasetemp()
    recordings = tuple(
        Recording(id, AudioFile(folder / "=a.wav", side, spans), speaker, {"text": text})
        for id, (speaker, text, side, spans) in rows.items()
    )
    write_corpus_table(folder / "t.csv", Corpus("made", recordings))
    assert read_corpus(folder / "t.csv").recordings == recordings
    with (folder / "t.csv").open(newline="", encoding="utf-8") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)
