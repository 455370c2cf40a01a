import json

import pytest

from crossvoice.audio.file import AudioFile
from crossvoice.corpus.command import audio_of_command
from crossvoice.corpus.read import read_corpus
from crossvoice.errors import CrossvoiceError


def summary(corpus):
    return [(each.id, each.speaker, each.source.name.rpartition("/")[2], each.labels) for each in corpus]


def test_folder_per_speaker(write, tmp_path):
    for name in ("007/a.WAV", "007/._a.wav", "007/notes.txt", ".DS_Store", "__MACOSX/b.wav", "7/12/7-12-0.flac"):
        write(name)
    write("7/12/7-12.trans.txt", "7-12-0 GOOD DAY\n")
    (tmp_path / "7/loop").symlink_to(tmp_path)
    assert summary(read_corpus(tmp_path)) == [
        ("007/a.WAV", "007", "a.WAV", {}),
        ("7/12/7-12-0.flac", "7", "7-12-0.flac", {"session": "7/12", "text": "GOOD DAY"}),
    ]


def test_librispeech_subsets_are_not_speakers(write, tmp_path):
    write("dev-clean/7/12/7-12-0.flac")
    write("dev-clean/7/12/7-12.trans.txt")
    assert [(each.speaker, each.labels) for each in read_corpus(tmp_path)] == [("7", {"session": "7/12"})]


def test_flat_folder_has_no_speakers(write):
    assert summary(read_corpus(write("a.mp3").parent)) == [("a.mp3", None, "a.mp3", {})]


def test_kaldi_directory(write, tmp_path):
    audio = write("audio/my call.wav")
    write("data/dev/wav.scp", "r1 audio/my call.wav\r\nr2\t/opt/sph2pipe -f wav -p -c 2 /x/b.sph |\n")
    write("data/dev/segments", "u1 r1 0.5 2 0\nu2 r2 3 -1\n")
    write("data/dev/utt2spk", "u1 007\nu2 7\n")
    write("data/dev/spk2gender", "007 f\n")
    write("data/dev/text", "u1 good day\nu2\n")
    write("data/dev/utt2condition", "u2 far\n")
    write("data/dev/utt2dur", "u1 1.5\n")
    corpus = read_corpus(tmp_path / "data/dev")
    assert summary(corpus) == [
        ("u1", "007", "my call.wav#left,0.5-2", {"sex": "f", "text": "good day"}),
        ("u2", "7", "b.sph#right,3-", {"condition": "far"}),
    ]
    assert corpus.recordings[0].source.path == audio


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wav.scp", "a a.wav\na b.wav\n", "line 2.*Line 1 has the same id"),
        ("wav.scp", "a wav.ark:17\n", "line 1.*no audio file"),
        ("wav.scp", "a audio.1:17\n", "line 1.*no audio file"),
        ("wav.scp", "a touch done |\n", "line 1.*touch command"),
        ("segments", "u b 0 1\n", "no recording 'b'"),
        ("segments", "u a 0\n", "not a segment"),
        ("utt2spk", "b x\n", "disagree about 'a', 'b'"),
    ],
)
def test_kaldi_refusals(write, name, text, message):
    write("wav.scp", "a a.wav\n")
    with pytest.raises(CrossvoiceError, match=message):
        read_corpus(write(name, text).parent)


@pytest.mark.parametrize(
    ("command", "side"),
    [
        ("sph2pipe -f wav '/x/a (1)'", None),
        ("sph2pipe '/x/a (1)' -f wav -c 2 -p | ffmpeg -threads 1 -i pipe:0 -ar 16000 -f wav -threads 1 pipe:1", 2),
        ("flac -cds '/x/a (1)'|sox -t wav - -c 1 -b 16 -t wav - rate 16000", None),
        ("flac -c -d -s '/x/a (1)'", None),
        ('sox "/x/a (1)" -t wav -r 16000 -b 16 - remix 2', 2),
        ("ffmpeg -v 8 -i '/x/a (1)' -ac 1 -ar 16000 -f wav -acodec pcm_s16le - 2>/dev/null", None),
        ("ffmpeg -i '/x/a (1)' -af 'pan=mono|c0=c1' -f wav pipe:1", 2),
        ("ffmpeg -i '/x/a (1)' -map_channel 0.0.0 -f wav -", 1),
    ],
)
def test_commands_that_only_decode(tmp_path, command, side):
    assert audio_of_command(command, tmp_path) == AudioFile("/x/a (1)", side)


@pytest.mark.parametrize(
    "command",
    [
        "sox a.wav -t wav - speed 0.9",
        "sox a.wav -r 8000 -t wav - downsample",
        "sox -r 8000 -t raw a.raw -t wav -",
        "sox a.wav b.wav -t wav -",
        "sox a.wav -t wav - remix 1,2",
        "ffmpeg -ss 5 -i a.m4a -f wav -",
        "sph2pipe -t 0:5 a.sph",
        "sox a.wav -t wav - | sox - -t wav - reverb",
        "sox a.wav -c 1 -t wav - | sox - -t wav - remix 2",
        "cat a.wav | cat b.wav",
        "cat -",
        "cat $DATA/a.wav",
    ],
)
def test_commands_that_do_more(tmp_path, command):
    with pytest.raises(CrossvoiceError, match=f"{command.split()[0]} command does more"):
        audio_of_command(command, tmp_path)


def jsonl(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


CALL = {"id": "r", "duration": 9, "sources": [{"type": "file", "channels": [0, 1], "source": "/x/call.wav"}]}
TURN = {"id": "s", "recording_id": "r", "start": 1, "duration": 2, "channel": 1, "speaker": "007"}


@pytest.mark.parametrize("given_name", ["", "x_recordings_dev.json", "x_supervisions_dev.jsonl.gz"])
def test_lhotse_recordings_with_supervisions(write, tmp_path, given_name):
    write("x_recordings_dev.json", json.dumps([CALL], indent=1))
    write("x_supervisions_dev.jsonl.gz", jsonl(TURN | {"gender": "Male", "custom": {"condition": "far", "x": []}}))
    assert summary(read_corpus(tmp_path / given_name)) == [
        ("s", "007", "call.wav#right,1-3", {"sex": "m", "condition": "far"})
    ]


def test_lhotse_supervisions_count_from_their_cut(write):
    cut = {"id": "c", "start": 4, "duration": 2.5, "channel": 1, "recording": CALL, "supervisions": [TURN]}
    two = cut | {"supervisions": [TURN, TURN | {"id": "t", "start": -1, "speaker": "7"}]}
    bare = cut | {"id": "bare", "start": 0, "duration": 9, "channel": 0, "supervisions": []}
    assert summary(read_corpus(write("cuts.jsonl", jsonl(cut, two, bare)))) == [
        ("c", "007", "call.wav#right,5-6.5", {}),
        ("s", "007", "call.wav#right,5-6.5", {}),
        ("t", "7", "call.wav#right,4-5", {}),
        ("bare", None, "call.wav#left", {}),
    ]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (CALL | {"transforms": [{"name": "Speed", "kwargs": {"factor": 1.1}}]}, "line 1.*'Speed'"),
        (CALL | {"sources": [{"type": "url", "channels": [0], "source": "a"}]}, "'url', which is not fetched"),
        ({"id": "c", "tracks": [], "type": "MixedCut"}, "line 1.*not mixed"),
        (TURN, "supervisions but no audio"),
    ],
)
def test_lhotse_refusals(write, item, message):
    with pytest.raises(CrossvoiceError, match=message):
        read_corpus(write("m.jsonl", jsonl(item)))


def test_lhotse_cuts_that_share_supervisions(write):
    ann, bo = TURN | {"id": "ann", "start": 0, "text": "good day"}, TURN | {"id": "bo", "text": "hello"}
    trimmed = {"id": "ann", "start": 1, "duration": 2, "channel": 1, "recording": CALL, "supervisions": [ann, bo]}
    assert summary(read_corpus(write("cuts.jsonl", jsonl(trimmed)))) == [
        ("ann", "007", "call.wav#right,1-3", {"text": "good day"})
    ]
    windows = trimmed | {"id": "w0"}, trimmed | {"id": "w1", "duration": 3}
    assert [(each.id, each.labels.get("text")) for each in read_corpus(write("cuts.jsonl", jsonl(*windows)))] == [
        ("w0-ann", "good day"),
        ("w0-bo", None),
        ("w1-ann", "good day"),
        ("w1-bo", "hello"),
    ]


def test_lhotse_never_reads_a_channel_that_was_not_named(write):
    write("recordings.jsonl", jsonl(CALL | {"sources": [CALL["sources"][0] | {"channels": [0, 1, 2, 3]}]}))
    path = write("supervisions.jsonl", jsonl(TURN | {"channel": [2, 3]}, TURN | {"id": "t", "channel": [0, 1, 2, 3]}))
    assert [each.source.side for each in read_corpus(path)] == [3, None]


def test_lhotse_recordings_with_one_id(write):
    write("recordings.jsonl", jsonl(CALL, CALL | {"duration": 5}))
    with pytest.raises(CrossvoiceError, match=r"line 2.*same id"):
        read_corpus(write("supervisions.jsonl", jsonl(TURN)))


def test_json_nested_without_end(write):
    with pytest.raises(CrossvoiceError, match="line 1"):
        read_corpus(write("cuts.jsonl", '{"a":' + "[" * 100_000))


def rttm(*turns):
    return "".join("SPEAKER {} {} {} {} <NA> <NA> {} <NA> <NA>\n".format(*turn.split()) for turn in turns)


def test_rttm_joins_turns_and_leaves_out_overlap(write):
    write("audio/m.flac")
    write("audio/call.wav")
    text = rttm("m 1 0 4 ann", "m 1 3 3 bo", "m 1 7 1 ann", "call 1 0 2 ann", "call 2 1 2 bo")
    assert summary(read_corpus(write("rttm/all.rttm", ";; who speaks when\n" + text))) == [
        ("m-ann", "ann", "m.flac#0-3,7-8", {"session": "m"}),
        ("m-bo", "bo", "m.flac#4-6", {"session": "m"}),
        ("call-ann-1", "ann", "call.wav#left,0-2", {"session": "call"}),
        ("call-bo-2", "bo", "call.wav#right,1-3", {"session": "call"}),
    ]
    with pytest.raises(CrossvoiceError, match=r"line 1.*No audio file is named gone"):
        read_corpus(write("rttm/all.rttm", rttm("gone 1 0 4 ann")))


def test_rttm_channels_may_count_from_zero(write):
    write("call.wav")
    write("m.wav")
    corpus = read_corpus(write("a.rttm", "; remark\n" + rttm("call 0 0 2 ann", "call 1 1 2 bo", "m 0 1 1 cy")))
    assert [name for _, _, name, _ in summary(corpus)] == ["call.wav#left,0-2", "call.wav#right,1-3", "m.wav#1-2"]


@pytest.mark.parametrize(
    "names", ["SPEAKER_00 SPEAKER_01", "spk00 spk01", "speaker1 speaker2", "0 1", "A B", "S1 S2", "Speaker_A Speaker_B"]
)
def test_names_that_count_speakers_hold_within_one_file(write, caplog, names):
    first, second = names.split()
    turns = rttm(f"a 1 0 1 {first}", f"a 1 1 1 {second}", f"b 1 0 1 {first}", f"c 1 0 1 {second}", "c 1 1 1 ann")
    corpus = read_corpus(write("a.rttm", turns), audio=False)
    assert [each.speaker for each in corpus] == [f"a-{first}", f"a-{second}", f"b-{first}", f"c-{second}", "ann"]
    assert "other people in each file" in caplog.text


@pytest.mark.parametrize("names", ["1272 84 1272", "spk01 spk02 spk03 spk02", "FEE001 FEE001", "sam sam"])
def test_names_that_run_through_a_corpus_hold_in_every_file(write, names):
    turns = rttm(*(f"f{number} 1 0 1 {name}" for number, name in enumerate(names.split())))
    assert [each.speaker for each in read_corpus(write("a.rttm", turns), audio=False)] == names.split()


def test_rttm_joins_the_spellings_of_a_name(write):
    turns = rttm("a 1 0 1 Zo\xeb", "a 1 2 1 Zoe\u0308")
    assert [each.speaker for each in read_corpus(write("a.rttm", turns), audio=False)] == ["Zo\xeb"]
