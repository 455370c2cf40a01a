"""Files joined end to end."""

import numpy as np
import pytest
import soxr
from audio.encoding import encode, snr_db
from hypothesis import given
from hypothesis import strategies as st

from crossvoice.audio import content
from crossvoice.audio.file import AudioBytes, AudioFile
from crossvoice.errors import AudioError

KINDS = [
    ("WAV", "PCM_16"),
    ("WAV", "PCM_24"),
    ("RF64", "PCM_16"),
    ("W64", "PCM_16"),
    ("AU", "PCM_16"),
    ("NIST", "PCM_16"),
    ("AIFF", "PCM_16"),
    ("CAF", "PCM_16"),
    ("FLAC", "PCM_16"),
    ("OGG", "OPUS"),
    ("OGG", "VORBIS"),
    ("mp3", "libmp3lame"),
    ("mp4", "aac"),
    ("webm", "libopus"),
]


def joined(folder, *parts):
    (folder / "joined").write_bytes(b"".join(parts))
    return folder / "joined"


def heard(part):
    return AudioBytes(part).read().samples


@pytest.mark.parametrize(("container", "codec"), KINDS)
def test_all_parts_are_read(tmp_path, talker, container, codec):
    parts = [encode(tmp_path / "a", talker(seed, 1), 16000, container, codec).read_bytes() for seed in range(3)]
    path, expected = joined(tmp_path, *parts), np.concatenate([heard(part) for part in parts])
    assert snr_db(AudioFile(path).read().samples, expected) > 50
    assert snr_db(AudioFile(path, spans=((1.5, 2.5),)).read().samples, expected[24000:40000]) > 40
    assert AudioFile(path).describe().seconds == len(expected) / 16000


@pytest.mark.parametrize("size", [None, 0, 0xFFFFFFFF])
def test_a_browsers_wav_chunks(tmp_path, talker, size):
    chunks = np.split(samples := (talker(0, 1) * 32768).astype(np.int16), [0, 43, 4000, 9000])
    parts = [bytearray(encode(tmp_path / "a", chunk, 16000, "WAV", "PCM_16").read_bytes()) for chunk in chunks]
    for part in parts if size is not None else []:
        part[4:8] = part[40:44] = size.to_bytes(4, "little")
    np.testing.assert_array_equal(AudioFile(joined(tmp_path, *parts)).read().samples * 32768, samples)


def test_flac_frames_that_were_copied_under_the_first_files_header(tmp_path, talker):
    first, second = (encode(tmp_path / "a", talker(seed, 1), 16000, "FLAC", "PCM_16").read_bytes() for seed in (0, 1))
    path = joined(tmp_path, first, second[second.index(b"\xff\xf8", 42) :])
    np.testing.assert_array_equal(AudioFile(path).read().samples, np.concatenate([heard(first), heard(second)]))


def test_a_picture_between_two_mp3s_is_not_played(tmp_path, talker):
    part = encode(tmp_path / "a", talker(0, 1), 16000, "MP3", "MPEG_LAYER_III").read_bytes()
    tag = b"ID3\3\0\0\0\4\0\0" + (b"APIC" + (65526).to_bytes(4) + bytes(2) + np.random.default_rng(0).bytes(65526))
    path = joined(tmp_path, tag, part, tag, part, tag)
    np.testing.assert_array_equal(AudioFile(path).read().samples, np.tile(heard(part), 2))


@pytest.mark.parametrize(("container", "codec"), [("WAV", "PCM_16"), ("MP3", "MPEG_LAYER_III")])
@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (44100, 1), (44100, 2)])
def test_a_later_part_may_have_another_rate_and_channels(tmp_path, talker, container, codec, rate, channels):
    first = encode(tmp_path / "a", talker(0, 1), 16000, container, codec).read_bytes()
    later = np.tile(soxr.resample(voice := talker(1, 2), 16000, rate)[:, None], channels)
    audio = AudioFile(
        joined(tmp_path, first, encode(tmp_path / "b", later, rate, container, codec).read_bytes())
    ).read()
    assert audio.seconds == pytest.approx(3, abs=0.25)  # untagged MP3s keep their padding at the seam
    lag = np.correlate(audio.samples[16000:36000], voice[:16000]).argmax()
    second = audio.samples[16000 + lag :][:30000]
    assert snr_db(second * voice[:30000].std() / second.std(), voice[:30000]) > 10


def test_a_part_is_not_spread_over_many_channels(tmp_path):
    parts = [encode(tmp_path / "a", np.zeros((99, each)), 8000, "WAV", "PCM_16").read_bytes() for each in (99, 1)]
    with pytest.raises(AudioError, match="channel count changes"):
        AudioFile(joined(tmp_path, *parts)).read()


def test_a_truncated_part_is_named(tmp_path, talker):
    part = encode(tmp_path / "a", talker(0, 2), 16000, "WAV", "PCM_16").read_bytes()
    with pytest.raises(AudioError, match=r"joined.*1\.0 s of its sound are missing"):
        AudioFile(joined(tmp_path, part, part[:32044], part)).read()


@given(st.lists(st.sampled_from([b"RIFF", b"RI", b"F", b"\0" * 7])), st.integers(1, 20))
def test_a_signature_is_found_across_the_blocks_of_the_search(pieces, block):
    data = b"".join(pieces)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(content, "_SEARCH_BYTES", block)
        found = list(content.Content.of(data).find(b"RIFF"))
    assert found == [at for at in range(len(data)) if data.startswith(b"RIFF", at)]
