import numpy as np
import pytest
from audio.encoding import mux, snr_db

from crossvoice.audio.file import AudioFile
from crossvoice.errors import AudioError


@pytest.mark.parametrize(("container", "codec"), [("mp4", "aac"), ("matroska", "flac"), ("ogg", "libopus")])
def test_a_talker_on_each_track_asks_for_a_track(tmp_path, talker, container, codec):
    voices = talker(1, 5), talker(2, 4)
    path = mux(tmp_path / "call", container, *voices, codec=codec)
    with pytest.raises(AudioError, match=r"2 tracks.*call#track1 or .*call#track2"):
        AudioFile(path).read()
    for track, voice in enumerate(voices, 1):
        assert snr_db(AudioFile.parse(f"{path}#track{track},1-3").read().samples, voice[16000:48000]) > 10
    with pytest.raises(AudioError, match="number of sound tracks is 2"):
        AudioFile(path, track=3).read()


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, 1), (0.1, 1)])
def test_one_voice_just_works(tmp_path, talker, gains):
    path = mux(tmp_path / "a", "matroska", *(gain * talker(0) for gain in gains), codec="flac")
    assert snr_db(AudioFile(path).read().samples, talker(0)) > 50


def test_a_track_has_sides(tmp_path, talker):
    path = mux(tmp_path / "a", "matroska", talker(0, 5), np.stack([talker(1, 5), talker(2, 5)], axis=1), codec="flac")
    with pytest.raises(AudioError, match="a#track2,left or "):
        AudioFile(path, track=2).read()
    assert snr_db(AudioFile.parse(f"{path}#track2,right").read().samples, talker(2, 5)) > 50


def test_a_track_that_starts_late_keeps_the_files_time(tmp_path, talker):
    tracks = talker(1, 2), talker(2, 2)
    path = mux(tmp_path / "a", "matroska", *tracks, codec="flac", retimed=lambda track, time: time + 3 * (track - 1))
    assert snr_db(AudioFile.parse(f"{path}#3-5").read().samples, tracks[1]) > 50
    with pytest.raises(AudioError, match="Choose a track"):
        AudioFile(path).read()
