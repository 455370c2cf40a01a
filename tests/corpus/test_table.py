import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossvoice.audio.file import AudioFile
from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.table import write_corpus_table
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
    "other toolkits' names": CLEAN.replace("path,speaker", "File name,spk_id"),
    "two tables joined": CLEAN.replace("c/d", "Path,speaker,sex,text\nc/d"),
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
        ("clip,speaker\na.wav,x\n", "no `path` column.*clip,speaker"),
        ("path,speaker\n", "no recordings"),
        ("path,Path\na,b\n", "line 1.*repeats 'path'"),
        ("path,speaker\n\n,x\n", "line 3.*no `path`"),
        ("path,speaker\na.wav,Smith, J\n", "line 2.*3 cells for 2 columns"),
        ("path,speaker,text\na.wav,x,hi\nb.wav;y;ho\n", "line 3.*1 cells for 3 columns"),
        ('path,text\na.wav,"so\nb.wav,no\n', "line 2.*quotes"),
        ('path,text\na.wav,"so\nb.wav,no"\n', "line 2.*quotes"),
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


@pytest.mark.parametrize(
    ("names", "times"),
    [
        ("start;stop", "12;40,5"),
        ("start_time;end_time", "0:12;40.5"),
        ("Begin (s);End (s)", "12;40.5"),
        ("offset;duration", "12;28,5"),
        ("startTime;length", "12;28.5"),
        ("start;len", "12;28.5"),
        ("dur;start;stop", "300;12;40.5"),
    ],
)
def test_times_under_other_names(write, names, times):
    (recording,) = read_corpus(write("t.csv", f"path;{names}\na.wav;{times}\n"))
    assert (recording.id, recording.source.spans, recording.labels) == ("a.wav#12-40.5", ((12, 40.5),), {})


@pytest.mark.parametrize(
    "names",
    [
        *("start_ms,end_ms", "start,end_sample", "from,to", "tmin,tmax", "t0,t1", "onset,offset"),
        *("start,duration_ms", "duration,end", "time,duration", "stime,etime", "st,et", "fromTime,toTime"),
    ],
)
def test_a_time_that_is_not_used_is_never_a_label(write, names):
    with pytest.raises(CrossvoiceError, match=r"line 2.*looks like a time"):
        read_corpus(write("t.csv", f"path,{names}\na.wav,12,40\n"))


def test_a_range_in_one_cell_is_never_a_label(write):
    with pytest.raises(CrossvoiceError, match="`time range` looks like a time"):
        read_corpus(write("t.csv", "path,Time range\na.wav,0:12 - 0:40\n"))


def test_times_in_samples_are_named(write):
    with pytest.raises(CrossvoiceError, match="0 to 48000 must count samples"):
        read_corpus(write("t.csv", "ID,duration,wav,start,stop,spk_id\nu,3.0,a.wav,0,48000,ann\n"))


def test_labels_that_only_sound_like_other_columns(write):
    labels = {"duration": "3.5", "start_date": "2024-03-01", "from": "Leeds", "label": "sad", "sentence": "IEO"}
    (recording,) = read_corpus(write("t.csv", f"path,{','.join(labels)}\na.wav,{','.join(labels.values())}\n"))
    assert (recording.id, recording.speaker, recording.source.spans, recording.labels) == ("a.wav", None, (), labels)


@pytest.mark.parametrize("label", ["stop", "offset", "end_ms", "duration", "spk", "file", "side"])
def test_a_written_label_stays_a_label(tmp_path, label):
    file = AudioFile(tmp_path / "a.wav", spans=((1, None),))
    write_corpus_table(tmp_path / "t.csv", Corpus("made", (Recording("a", file, labels={label: "5"}),)))
    assert read_corpus(tmp_path / "t.csv").recordings == (Recording("a", file, labels={f"label_{label}": "5"}),)


@pytest.mark.parametrize("separator", ",\t")
def test_a_quoted_cell_may_hold_lines_and_separators(write, separator):
    text = 'path,text,speaker\na.wav,"Well,\n\n""no""",ann\nb.wav,yes,bo\n'.replace(",", separator)
    assert [(each.speaker, each.labels["text"]) for each in read_corpus(write("t.txt", text))] == [
        ("ann", f'Well{separator}\n\n"no"'),
        ("bo", "yes"),
    ]


def test_one_name_in_several_spellings_is_one_speaker(write):
    names = ["Jos\xe9 Ruiz", "Jose\u0301 Ruiz", "Jos\xe9  Ruiz", "Jos\xe9\xa0Ruiz", "Jos\xe9 Ruiz\u200b"]
    rows = "".join(f"{number}.wav,{name},{name},{name}\n" for number, name in enumerate(names))
    corpus = read_corpus(write("t.csv", "path,speaker,model,condition\n" + rows))
    assert {*corpus.speakers, *(each.condition() for each in corpus)} == {names[0]}
    assert [len(model) for model in corpus.locate_models(names)] == [5] * 5
