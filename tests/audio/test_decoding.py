import hashlib
import struct
import tracemalloc

import numpy as np
import pytest
import soxr
from audio.encoding import encode, shorten_sphere, snr_db

from crossvoice.audio import decoder, mono
from crossvoice.audio.file import AudioFile
from crossvoice.errors import AudioError

FORMATS = [
    ("WAV", "PCM_16", 16000, 60),
    ("WAV", "PCM_24", 44100, 40),
    ("WAV", "PCM_U8", 8000, 20),
    ("WAV", "FLOAT", 48000, 40),
    ("WAV", "ULAW", 8000, 30),
    ("WAV", "ALAW", 8000, 30),
    ("WAV", "GSM610", 8000, 10),
    ("FLAC", "PCM_16", 22050, 40),
    ("NIST", "PCM_16", 16000, 60),
    ("NIST", "ULAW", 8000, 30),
    ("AIFF", "PCM_16", 16000, 60),
    ("OGG", "VORBIS", 16000, 15),
    ("OGG", "OPUS", 16000, 15),
    ("MP3", "MPEG_LAYER_III", 16000, 15),
    ("mp4", "aac", 16000, 15),
    ("webm", "libopus", 48000, 15),
]


@pytest.mark.parametrize(("container", "codec", "rate", "least_db"), FORMATS)
def test_formats_decode_by_content_whole_and_in_part(tmp_path, talker, container, codec, rate, least_db):
    original = talker(0, rate=rate)
    path = encode(tmp_path / "clip", original, rate, container, codec).rename(tmp_path / "clip.raw")
    audio = AudioFile(path).read()
    assert (audio.rate, audio.samples.dtype) == (8000 if rate == 8000 else 16000, np.float32)
    assert audio.seconds == pytest.approx(3, abs=0.07)
    assert snr_db(audio.samples, soxr.resample(original, rate, audio.rate)) > least_db
    part = AudioFile(path, spans=((1.5, 2.5),)).read()
    assert part.seconds == 1
    assert snr_db(part.samples, audio.samples[audio.rate * 3 // 2 : audio.rate * 5 // 2]) > 25


@pytest.mark.parametrize(("container", "codec"), [("mp3", "libmp3lame"), ("mp4", "aac"), ("webm", "libopus")])
def test_tags_need_not_be_utf_8(tmp_path, talker, container, codec):
    path = encode(tmp_path / "a", talker(0, 1), 16000, container, codec, title="Cafe noir")
    clean, content = AudioFile(path).read(), path.read_bytes()
    assert b"Cafe noir" in content
    path.write_bytes(content.replace(b"Cafe noir", "Café noir".encode("latin-1")))
    np.testing.assert_array_equal(AudioFile(path).read().samples, clean.samples)


def test_rates_under_8_khz_rise_to_it(tmp_path, talker):
    audio = AudioFile(encode(tmp_path / "a.wav", talker(0, rate=6000), 6000, "WAV", "PCM_16")).read()
    assert (audio.rate, audio.seconds) == (8000, 3)


def test_amr(tmp_path):
    rng = np.random.default_rng(0)
    (tmp_path / "a.wav").write_bytes(b"#!AMR\n" + b"".join(b"\x3c" + rng.bytes(31) for _ in range(50)))
    file = AudioFile(tmp_path / "a.wav")
    assert (file.read().rate, file.read().seconds, file.describe().codec) == (8000, 1, "AMR_NB")


def test_the_pauses_of_amr_become_silence(tmp_path):
    rng = np.random.default_rng(0)
    speech, pause = b"".join(b"\x3c" + rng.bytes(31) for _ in range(25)), b"\x44" + bytes(5) + b"\x7c" * 24
    (tmp_path / "a.amr").write_bytes(b"#!AMR\n" + pause + speech + pause + speech)
    halves = AudioFile(tmp_path / "a.amr").read().samples.reshape(4, 4000)
    assert halves.any(axis=1).tolist() == [False, True, False, True]


def test_mp3_without_a_length_header_is_read_to_its_end(tmp_path, talker):
    path = encode(tmp_path / "a.mp3", talker(0), 16000, "mp3", "libmp3lame", {"write_xing": "0"})
    assert AudioFile(path).read().seconds == pytest.approx(3.05, abs=0.06)


def test_shorten_is_decoded_or_refused_by_name(tmp_path, talker):
    samples = (talker(0, 1.024, 8000) * 32768).astype(np.int16)
    path = tmp_path / "a.sph"
    path.write_bytes(shorten_sphere(samples, "pcm,embedded-shorten-v2.00"))
    np.testing.assert_array_equal(AudioFile(path).read().samples * 32768, samples)
    path.write_bytes(shorten_sphere(samples, "ulaw,embedded-shorten-v2.00"))
    with pytest.raises(AudioError, match=r"a\.sph.*shorten.*sph2pipe"):
        AudioFile(path).read()


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        *[(container, "PCM_16") for container in ("WAV", "FLAC", "NIST", "AIFF", "AU", "RF64", "W64")],
        ("WAV", "GSM610"),
        ("OGG", "VORBIS"),
        ("OGG", "OPUS"),
        ("mp3", "libmp3lame"),
        ("mp4", "aac"),
        ("webm", "libopus"),
    ],
)
def test_truncated_files_are_named(tmp_path, talker, container, codec):
    path = encode(tmp_path / "cut", talker(0, 6), 16000, container, codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(AudioError, match=r"cut: .*truncated"):
        AudioFile(path).read()


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_streamed_wav_with_a_placeholder_size(tmp_path, talker, size):
    path = encode(tmp_path / "a.wav", talker(0), 16000, "WAV", "PCM_16")
    clean, content = AudioFile(path).read(), bytearray(path.read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", size)
    path.write_bytes(content)
    np.testing.assert_array_equal(AudioFile(path).read().samples, clean.samples)


def test_streamed_flac_without_a_length(tmp_path, talker):
    path = encode(tmp_path / "a.flac", talker(0), 16000, "FLAC", "PCM_16")
    clean, content = AudioFile(path).read(), bytearray(path.read_bytes())
    content[22:26] = bytes(4)
    path.write_bytes(content)
    np.testing.assert_array_equal(AudioFile(path).read().samples, clean.samples)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.wav", b"", "empty"),
        ("a.wav", b"RIFF", "not audio"),
        ("a.au", b"meeting notes\n" * 999, "not audio"),
        ("a.mp3", b"<html>Not found</html>" * 999, "not audio"),
        ("a.txt", b"ffconcat version 1.0\nfile other.wav\n", "not audio"),
        ("a.m3u8", b"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.wav\n#EXT-X-ENDLIST\n", "not audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_content_is_refused(tmp_path, monkeypatch, talker, name, content, cause):
    monkeypatch.chdir(tmp_path)
    encode(tmp_path / "other.wav", talker(0), 16000, "WAV", "PCM_16")
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AudioError, match=f"{name}.*{cause}"):
        AudioFile(name).read()


@pytest.mark.parametrize(("samples", "cause"), [([], "no samples"), ([0, np.nan], "NaN"), ([np.inf], "infinite")])
def test_unusable_samples(tmp_path, samples, cause):
    with pytest.raises(AudioError, match=cause):
        AudioFile(encode(tmp_path / "a.wav", np.array(samples), 44100, "WAV", "FLOAT")).read()


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(AudioError, match=r"gone\.wav: No such file"):
        AudioFile(tmp_path / "gone.wav").fingerprint()
    with pytest.raises(AudioError, match="folder"):
        AudioFile(tmp_path).read()


def sphere(path, fields, data=b"", size=1024):
    lines = "".join(
        f"{name} -{'i' if isinstance(value, int) else f's{len(value)}'} {value}\n" for name, value in fields.items()
    )
    path.write_bytes(f"NIST_1A\n{size:7}\n{lines}end_head\n".encode().ljust(size) + data)
    return path


PCM = {"sample_rate": 8000, "channel_count": 1, "sample_n_bytes": 2}
REMARKS = {f"remark_{i}": "x" * 40 for i in range(20)}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (PCM | {"sample_count": 8800}, "1.0 s of its sound are missing"),
        (PCM | REMARKS | {"sample_count": 4800}, "0.5 s of its sound are missing"),
        (PCM | REMARKS | {"sample_coding": "pcm,embedded-shorten-v2.00"}, "shorten.*sph2pipe"),
        (PCM | REMARKS | {"sample_byte_format": "10"}, "sample_byte_format 10"),
        (PCM | {"channel_count": 2, "channels_interleaved": "FALSE"}, "not interleaved"),
    ],
)
def test_sphere_headers_that_the_decoders_would_pass_over(tmp_path, fields, cause):
    with pytest.raises(AudioError, match=cause):
        AudioFile(sphere(tmp_path / "a.sph", fields, bytes(1600), 2048)).read()


def test_a_long_sphere_header_that_counts_both_channels(tmp_path):
    fields = PCM | {"channel_count": 2} | REMARKS | {"sample_count": 16000, "sample_coding": "pcm"}
    assert AudioFile(sphere(tmp_path / "a.sph", fields, bytes(32000), 2048)).read().seconds == 1


def test_length_limit_applies_to_the_selected_part(tmp_path):
    with (path := sphere(tmp_path / "a.sph", PCM | {"sample_rate": 1000})).open("ab") as file:
        file.truncate((mono.MAX_HOURS * 3600 + 1) * 2000)
    with pytest.raises(AudioError, match="limit of 6 hours"):
        AudioFile(path).read()
    assert AudioFile(path, spans=((20000, 20002),)).read().seconds == 2


@pytest.mark.parametrize("rate", [1, 2_000_000_000])
def test_absurd_rates(tmp_path, rate):
    with pytest.raises(AudioError, match=r"a\.sph.*outside the limits of 1,000 to 1,000,000 Hz"):
        AudioFile(sphere(tmp_path / "a.sph", PCM | {"sample_rate": rate}, bytes(1600))).read()


def test_a_small_file_that_promises_billions_of_samples(tmp_path):
    path = encode(tmp_path / "a.flac", np.zeros((100, 8)), 192000, "FLAC", "PCM_16")
    content = bytearray(path.read_bytes())
    content[22:26] = (192000 * 3600).to_bytes(4)
    path.write_bytes(content)
    with pytest.raises(AudioError, match=r"a\.flac.*limit of 2,500,000,000 decoded samples.*Select a part"):
        AudioFile(path).read()


def test_an_unstated_length_is_counted_and_what_is_skipped_counts_too(tmp_path, monkeypatch):
    (path := tmp_path / "a.amr").write_bytes(b"#!AMR\n" + b"\x7c" * 500)
    monkeypatch.setattr(decoder, "MAX_DECODED_SAMPLES", 70_000)
    for spans in ((), ((9, 10),)):
        with pytest.raises(AudioError, match="decoded samples"):
            AudioFile(path, spans=spans).read()
    assert AudioFile(path, spans=((1, 2),)).read().seconds == 1


def test_long_stereo_is_never_held_at_its_own_rate(tmp_path, talker):
    samples = np.tile(talker(0, 4, 48000), 30)
    path = encode(tmp_path / "a.wav", np.stack([samples, samples], axis=1), 48000, "WAV", "PCM_16")
    tracemalloc.start()
    audio = AudioFile(path).read()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < samples.nbytes
    assert snr_db(audio.samples, soxr.resample(samples, 48000, 16000)) > 60


def test_description_and_fingerprint(tmp_path, talker):
    path = encode(tmp_path / "a.wav", talker(0, rate=8000), 8000, "WAV", "ULAW")
    about = AudioFile(path).describe()
    assert (about.format, about.codec, about.rate, about.channels, about.seconds) == ("WAV", "ULAW", 8000, 1, 3)
    assert about.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    (tmp_path / "b.wav").write_bytes(path.read_bytes())
    whole = AudioFile(path).fingerprint()
    assert AudioFile(tmp_path / "b.wav").fingerprint() == whole != AudioFile(path, spans=((0, 1),)).fingerprint()
    encode(path, talker(1, 2, 8000), 8000, "WAV", "ULAW")
    assert AudioFile(path).fingerprint() != whole
