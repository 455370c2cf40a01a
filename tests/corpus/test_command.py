"""The rate and track that a pipe asks for."""

import pytest

from crossvoice.audio.file import AudioFile
from crossvoice.corpus.command import audio_of_command
from crossvoice.corpus.read import read_corpus
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.table import write_corpus_table


@pytest.mark.parametrize(
    ("command", "selection"),
    [
        ("ffmpeg -v 8 -i /a -f wav -ar 8000 -acodec pcm_s16le -", "#8000Hz"),
        ("ffmpeg -i /a -map 0:a:1 -ar 8k -ac 1 -f wav pipe:1", "#track2,8000Hz"),
        ("sox /a -r 8000 -t wav - remix 2", "#right,8000Hz"),
        ("sox /a -t wav --rate=11.025k -", "#11025Hz"),
        ("sox -R -t wav /a -t wav - rate -v 8k dither", "#8000Hz"),
        ("sph2pipe -c 1 /a | sox - -r8000 -t wav - | sox - -t wav - rate 16000", "#left,8000Hz"),
        ("sox /a -t wav -r 44.1k -", ""),
    ],
)
def test_commands_that_resample(tmp_path, command, selection):
    assert audio_of_command(command, tmp_path) == AudioFile.parse(f"/a{selection}")


def test_segments_keep_the_rate_and_track_of_their_pipe(tmp_path):
    (tmp_path / "wav.scp").write_text("r ffmpeg -i /a -map 0:a:1 -ar 8000 -f wav - |\n")
    (tmp_path / "segments").write_text("u r 1 2\n")
    assert [each.source for each in read_corpus(tmp_path)] == [AudioFile.parse("/a#track2,1-2,8000Hz")]


def test_a_written_table_keeps_the_rate_and_track(tmp_path):
    source = AudioFile.parse("a#track2,right,1-2,8000Hz", tmp_path)
    write_corpus_table(tmp_path / "corpus.csv", Corpus("one", (Recording("u", source),)))
    assert [each.source for each in read_corpus(tmp_path / "corpus.csv")] == [source]
