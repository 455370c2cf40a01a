"""The lists that come with Common Voice, Hugging Face, NeMo, WeSpeaker and 3D-Speaker."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossvoice.corpus.read import read_audio_or_corpus, read_corpus
from crossvoice.errors import CrossvoiceError

COMMON_VOICE = "client_id\tpath\tsentence\tgender\tsegment\n"


def summary(path, root):
    return [
        (each.id, each.speaker, each.source.name.removeprefix(f"{root}/"), each.labels)
        for each in read_audio_or_corpus(str(path))
    ]


def jsonl(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


@pytest.mark.parametrize("name", ["validated.tsv", ""])
def test_common_voice(write, tmp_path, name):
    write("clips/0.mp3")
    rows = ['a\t0.mp3\t"Wait\tmale_masculine', 'b\t1.mp3\t"No," I said\tfemale_feminine', 'c\t2.mp3\tGo."\t']
    write("validated.tsv", COMMON_VOICE + "\t\n".join([*rows, 'c\t3.mp3\t"""Hi"", he said"\tmale', ""]))
    assert summary(tmp_path / name, tmp_path) == [
        ("0.mp3", "a", "clips/0.mp3", {"sex": "m", "text": '"Wait'}),
        ("1.mp3", "b", "clips/1.mp3", {"sex": "f", "text": '"No," I said'}),
        ("2.mp3", "c", "clips/2.mp3", {"text": 'Go."'}),
        ("3.mp3", "c", "clips/3.mp3", {"sex": "m", "text": '"Hi", he said'}),
    ]


@given(st.lists(st.text('a ,"', max_size=5), min_size=1, max_size=5))
def test_no_quotes_cost_common_voice_a_row_or_a_column(tmp_path_factory, sentences):
    path = tmp_path_factory.getbasetemp() / "quotes.tsv"
    path.write_text(COMMON_VOICE + "".join(f"s{i}\t{i}.mp3\t{text}\tmale\t\n" for i, text in enumerate(sentences)))
    assert [(each.speaker, each.labels["sex"]) for each in read_corpus(path)] == [
        (f"s{i}", "m") for i in range(len(sentences))
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.csv", "file_name,transcription,speaker_id,label\ndata/a.wav,good day,7,calm\n"),
        (
            "metadata.jsonl",
            jsonl({"file_name": "data/a.wav", "transcription": "good day", "speaker_id": 7, "label": "calm"}),
        ),
    ],
)
def test_hugging_face(write, tmp_path, name, text):
    write("data/a.wav")
    expected = [("data/a.wav", "7", "data/a.wav", {"text": "good day", "label": "calm"})]
    assert summary(write(name, text), tmp_path) == summary(tmp_path, tmp_path) == expected


def test_hugging_faces_audio_objects(write, tmp_path):
    path = write("rows.jsonl", jsonl({"audio": {"bytes": None, "path": "/x/a.wav"}, "speaker_id": 7}))
    assert summary(path, tmp_path) == [("/x/a.wav", "7", "/x/a.wav", {})]


def test_splits_are_not_taken_for_speakers(write, tmp_path):
    for split in "train", "test":
        write(f"{split}/a.wav")
        write(f"{split}/metadata.csv", "file_name,speaker_id\na.wav,7\n")
    with pytest.raises(CrossvoiceError, match=r"listed in .*test.metadata\.csv.*train.metadata\.csv"):
        read_corpus(tmp_path)


def test_a_folders_table_counts_though_its_first_clip_is_missing(write, tmp_path):
    write("clips/1.mp3")
    write("validated.tsv", "client_id\tpath\na\t0.mp3\nb\t1.mp3\n")
    assert [each.speaker for each in read_corpus(tmp_path)] == ["a", "b"]


def test_a_fault_in_a_folders_table_is_named(write, tmp_path):
    write("data/a.wav")
    write("metadata.csv", "file_name,speaker,start_ms\ndata/a.wav,7,1200\n")
    with pytest.raises(CrossvoiceError, match="looks like a time"):
        read_corpus(tmp_path)


@pytest.mark.parametrize("notes", ["speaker,age\nann,40\n", "file_name,mood\nann/a.wav,calm\n", "file,spk\na,x\n"])
def test_other_metadata_leaves_a_folder_per_speaker_as_it_is(write, tmp_path, notes):
    write("ann/a.wav")
    write("metadata.csv", notes)
    assert summary(tmp_path, tmp_path) == [("ann/a.wav", "ann", "ann/a.wav", {})]


@pytest.mark.parametrize("name", ["manifests/train.json", "train.jsonl.gz"])
def test_nemo(write, tmp_path, name):
    write("a.wav")
    text = jsonl(
        {"audio_filepath": "a.wav", "offset": 12, "duration": 2.5, "label": "007", "words": ["a"]},
        {"audio_filepath": "a.wav", "offset": 0, "duration": None, "label": "infer", "text": "-"},
        {"audio_filepath": "/x/b.wav", "duration": 4.25, "label": 0, "text": "hello"},
    )
    assert summary(write(name, text), tmp_path) == [
        ("a.wav#12-14.5", "007", "a.wav#12-14.5", {}),
        ("a.wav", None, "a.wav", {}),
        ("/x/b.wav", "0", "/x/b.wav", {"duration": "4.25", "text": "hello"}),
    ]


def test_wespeaker(write, tmp_path):
    text = jsonl(
        {"key": "u", "spk": "ann", "wav": "/x/a.wav"},
        {"key": "v", "spk": "bo", "wav": "sph2pipe -f wav -p -c 2 /x/b.sph |", "vad": [["0.5", "2"], ["3", "4"]]},
    )
    assert summary(write("raw.list", text), tmp_path) == [
        ("u", "ann", "/x/a.wav", {}),
        ("v", "bo", "/x/b.sph#right,0.5-2,3-4", {}),
    ]


def test_3d_speaker(write, tmp_path):
    path = write("train.csv", "ID,dur,path,start,stop,spk\nu_3.0_6.0,8.12,/x/a.wav,3.0,6.0,ann\n")
    assert summary(path, tmp_path) == [("u_3.0_6.0", "ann", "/x/a.wav#3-6", {})]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"wav": "b.wav", "vad": []}, "not a list of starts and ends"),
        ({"wav": "b.wav", "offset": [1, 2]}, "not a time"),
        ({"wav": "b.wav", "start_ms": 1200}, "looks like a time"),
        ({"spk": "ann"}, "no `path`"),
        (["b.wav"], "one JSON object on each line"),
    ],
)
def test_json_refusals(write, item, message):
    with pytest.raises(CrossvoiceError, match=f"line 2.*{message}"):
        read_corpus(write("raw.list", jsonl({"wav": "a.wav"}, item)))
