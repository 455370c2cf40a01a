"""Files with flaws that players pass over."""

import re
import struct
import tracemalloc

import av
import numpy as np
import pytest
from audio.encoding import encode, mux, ogg_pages, snr_db, with_ogg_flags

from crossvoice.audio import playback
from crossvoice.audio.file import AudioBytes, AudioFile
from crossvoice.errors import AudioError


def heard(content, select=""):
    return AudioBytes(bytes(content), select).read().samples


@pytest.fixture
def coded(tmp_path, talker):
    def make(container, codec, seconds=3, options=None):
        return encode(tmp_path / "clean", talker(0, seconds), 16000, container, codec, options).read_bytes()

    return make


@pytest.mark.parametrize("excess", [2, 44])
@pytest.mark.parametrize("fields", [(40,), (4, 40)])
def test_a_wav_whose_sizes_are_a_little_too_large(coded, fields, excess):
    flawed = bytearray(clean := coded("WAV", "PCM_16"))
    for at in fields:
        struct.pack_into("<I", flawed, at, struct.unpack_from("<I", clean, at)[0] + excess)
    np.testing.assert_array_equal(heard(flawed), heard(clean))


def test_a_wav_is_not_judged_by_the_start_that_a_stale_header_counts(coded):
    clean = coded("WAV", "PCM_16")
    with pytest.raises(AudioError, match="96,000 bytes follow the end"):
        heard(clean + clean[44:])
    for tail in bytes(99999), b"ID3\3" + clean[44:], b"LIST" + clean[44:], b"\xff" * 99:
        np.testing.assert_array_equal(heard(clean + tail), heard(clean))


@pytest.mark.parametrize(("container", "codec"), [("WAV", "PCM_16"), ("FLAC", "PCM_16"), ("mp3", "libmp3lame")])
def test_truncation_is_judged_by_the_sound_that_is_missing(coded, container, codec):
    clean = coded(container, codec, 6)
    np.testing.assert_array_equal(heard(clean[:-33])[:90000], heard(clean)[:90000])
    with pytest.raises(AudioError, match=r"truncated.*0\.\d s of its sound are missing"):
        heard(clean[: len(clean) * 9 // 10])


def test_a_damaged_flac_frame_becomes_silence_in_its_place(coded):
    flawed = bytearray(clean := coded("FLAC", "PCM_16", 6))
    flawed[len(clean) // 2 : len(clean) // 2 + 20] = bytes(20)
    (changed,) = np.nonzero(heard(flawed) != heard(clean))
    assert 0 < changed[0] <= 48000 < changed[-1] + 4096 < 64000
    assert not heard(flawed)[changed].any()


@pytest.mark.parametrize("flags", [(4, 4), (0, 0)], ids=["two ends", "no end"])
def test_a_voice_note_with_odd_end_flags(coded, flags):
    *pages, before, last = ogg_pages(clean := coded("ogg", "libopus"))
    flawed = heard(b"".join([*pages, *map(with_ogg_flags, (before, last), flags)]))
    assert len(flawed) == pytest.approx(48000, abs=320)
    assert snr_db(flawed, heard(clean)) > 20


def test_a_voice_note_that_ends_again_with_an_empty_packet(coded):
    *pages, last = ogg_pages(clean := coded("ogg", "libopus"))
    empty = with_ogg_flags(last[:18] + struct.pack("<I", len(pages) + 1) + bytes(4) + b"\1\0", 4)
    flawed = heard(clean + empty)
    assert len(flawed) == 48000
    assert snr_db(flawed, heard(clean)) > 20


@pytest.mark.parametrize("stray", [bytes(26), b"stray bytes between frames", np.random.default_rng(0).bytes(26)])
def test_stray_bytes_between_the_frames_of_an_mp3(tmp_path, coded, stray):
    clean = coded("mp3", "libmp3lame")
    with av.open(str(tmp_path / "clean")) as file:
        at = [packet.pos for packet in file.demux()][40]
    np.testing.assert_array_equal(heard(clean[:at] + stray + clean[at:])[:48000], heard(clean)[:48000])


@pytest.mark.parametrize("zeros", [3, 500, 100_000])
@pytest.mark.parametrize(
    ("container", "codec"),
    [("mp3", "libmp3lame"), ("MP3", "MPEG_LAYER_III"), ("adts", "aac"), ("OGG", "OPUS"), ("FLAC", "PCM_16")],
)
def test_zeros_at_the_end(coded, container, codec, zeros):
    clean = heard(content := coded(container, codec))
    padded = heard(content + bytes(zeros))
    np.testing.assert_array_equal(padded[: len(clean)], clean)
    assert len(padded) - len(clean) < 1600


@pytest.mark.parametrize(("container", "codec"), [("ogg", "libopus"), ("adts", "aac"), ("mp3", "libmp3lame")])
def test_a_file_that_is_half_rubbish_is_refused(coded, container, codec):
    flawed = bytearray(coded(container, codec, 6))
    quarter = len(flawed) // 4
    flawed[quarter : 3 * quarter] = np.random.default_rng(0).bytes(2 * quarter)
    with pytest.raises(AudioError, match="truncated or damaged"):
        heard(flawed)


@pytest.mark.parametrize("container", ["webm", "ogg", "mp4"])
def test_times_after_a_mute_are_a_players(tmp_path, talker, container):
    sound = np.concatenate([talker(seed, 2) for seed in range(4)])
    path = mux(tmp_path / "muted", container, sound, retimed=lambda _, time: None if 2 <= time < 4 else time)
    clean = AudioFile(mux(tmp_path / "clean", container, sound)).read()
    whole = AudioFile(path).read()
    assert whole.seconds == pytest.approx(8, abs=0.02)
    assert AudioFile(path).describe().seconds == pytest.approx(8, abs=0.02)
    assert not whole.between(2.1, 3.9).samples.any()
    for start, end in (4, 6), (1, 7):
        part = AudioFile(path, spans=((start, end),)).read()
        assert part.seconds == end - start
        after, expected = part.between(4.499 - start, 6 - start).samples, clean.between(4.5, 5.5).samples
        assert max(snr_db(after[lag:], expected) for lag in range(32)) > 15  # WebM counts in milliseconds


@pytest.mark.parametrize("codec", ["flac", "aac", "libopus"])
@pytest.mark.parametrize("channels", [1, 2])
def test_a_mute_is_silent_whatever_the_samples_are_stored_as(tmp_path, talker, codec, channels):
    sound = np.tile(talker(0)[:, None], channels).squeeze()
    path = mux(tmp_path / "a", "matroska", sound, codec=codec, retimed=lambda _, time: time + 2 * (time > 1))
    audio = AudioFile(path).read()
    assert audio.seconds == pytest.approx(5, abs=0.15)
    assert not audio.between(1.3, 2.9).samples.any()


@pytest.mark.parametrize("codec", ["OPUS", "VORBIS"])
def test_ogg_pages_that_were_never_received_are_a_mute(coded, codec):
    pages = ogg_pages(clean := coded("OGG", codec, 12))
    flawed = b"".join(pages[:3] + pages[4:])
    assert len(heard(flawed)) == pytest.approx(len(heard(clean)), abs=1600)


@pytest.mark.parametrize("container", ["webm", "ogg"])
@pytest.mark.parametrize("jump", [4000, 10**9])
def test_an_absurd_timestamp_is_refused_before_any_silence_is_made(tmp_path, talker, container, jump):
    path = mux(tmp_path / "a", container, talker(0), retimed=lambda _, time: time + jump * (time > 1))
    tracemalloc.start()
    with pytest.raises(AudioError, match="limit"):
        AudioFile(path).read()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10e6


def test_holes_are_limited_in_all(tmp_path, talker, monkeypatch):
    monkeypatch.setattr(playback, "_MAX_HOLE_SECONDS", 60)
    path = mux(tmp_path / "a", "webm", talker(0, 2.5), retimed=lambda _, time: time + 50 * int(time))
    with pytest.raises(AudioError, match="jump by 50 s, past the limit"):
        AudioFile(path).read()
    monkeypatch.setattr(playback, "_MAX_HOLE_SECONDS", 90)
    assert AudioFile(path).read().seconds == pytest.approx(102.5, abs=0.02)


@pytest.mark.parametrize("following", [b"\1\2\3\4", b"UUUU", bytes(1 << 17)], ids=["sound", "A-law's quiet", "a mute"])
@pytest.mark.parametrize("total_is_stale", [False, True])
def test_a_stale_header_is_noticed_whatever_the_next_samples_are(coded, following, total_is_stale):
    flawed = bytearray((clean := coded("WAV", "PCM_16")) + following * 2 + clean[44:])
    if not total_is_stale:
        struct.pack_into("<I", flawed, 4, len(flawed) - 8)
    with pytest.raises(AudioError, match="bytes follow the end"):
        heard(flawed)


def test_large_chunks_after_a_wavs_sound_are_passed_over(coded):
    chunk = b"_PMX" + struct.pack("<I", 50001) + b"x" * 50001 + b"\0"
    np.testing.assert_array_equal(heard((clean := coded("WAV", "PCM_16")) + 2 * chunk), heard(clean))


def test_the_end_of_a_flac_that_lost_its_start_is_not_repeated(tmp_path, coded):
    clean = coded("FLAC", "PCM_16")
    with av.open(str(tmp_path / "clean")) as file:
        starts = [packet.pos for packet in file.demux()]
    with pytest.raises(AudioError, match=r"1\.0 s of its sound are missing"):
        heard(clean[: starts[0]] + clean[starts[4] :])


def test_a_later_fragment_of_an_mp4_stream_is_whole(tmp_path, talker):
    with av.open(
        str(tmp_path / "a"), "w", "mp4", {"movflags": "dash+skip_trailer", "frag_duration": "2000000"}
    ) as file:
        stream = file.add_stream("aac", 16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(talker(0, 4).astype(np.float32)[None], "fltp", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    whole = (tmp_path / "a").read_bytes()
    first, second = (match.start() - 4 for match in re.finditer(b"sidx", whole))
    assert len(heard(whole[:first] + whole[second:])) == pytest.approx(32000, abs=2048)


def test_the_length_of_a_track_that_starts_late_counts_from_the_start_of_the_file(tmp_path, talker):
    path = mux(tmp_path / "a", "mp4", talker(0, 2), talker(1, 2), retimed=lambda track, time: time + 3 * track)
    late = AudioFile(path, track=2)
    assert late.describe().seconds == pytest.approx(5, abs=0.1)


def test_a_file_whose_end_is_lost_is_described_by_its_stated_length(tmp_path, coded):
    clean = coded("webm", "libopus", 6)
    (tmp_path / "cut").write_bytes(clean[: len(clean) // 2])
    start = AudioFile(tmp_path / "cut", spans=((0, 1),))
    assert (start.read().seconds, start.describe().seconds) == (1, pytest.approx(6, abs=0.02))
