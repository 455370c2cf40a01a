"""Any samples come back from a lossless file, and a damaged file gives sound or a refusal."""

from contextlib import suppress

import numpy as np
import pytest
import soundfile
from audio.encoding import encode, shorten_sphere
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from mutations import mutated

from crossvoice.audio.file import AudioBytes, AudioFile
from crossvoice.errors import AudioError

TONE = (0.2 * np.sin(np.arange(2048) / 3)).astype(np.float32)
ENCODED = {
    "WAV": "PCM_16",
    "W64": "FLOAT",
    "AIFF": "PCM_16",
    "FLAC": "PCM_16",
    "NIST": "ULAW",
    "OGG": "OPUS",
    "mp3": "libmp3lame",
    "mp4": "aac",
    "matroska": "flac",
}


@given(
    arrays(np.int16, st.tuples(st.integers(1, 50), st.integers(1, 3))),
    st.sampled_from(["WAV", "FLAC", "NIST", "AIFF", "CAF"]),
    st.sampled_from([8000, 16000]),
)
def test_each_side_of_a_lossless_file_is_exact(tmp_path_factory, samples, container, rate):
    soundfile.write(path := tmp_path_factory.getbasetemp() / "exact", samples, rate, "PCM_16", format=container)
    for side, channel in enumerate(samples.T, 1):
        np.testing.assert_array_equal(AudioFile(path, side).read().samples * 32768, channel)


@pytest.fixture(scope="module", params=[*ENCODED, "amr", "shorten"])
def content(request, tmp_path_factory):
    if request.param == "amr":
        return b"#!AMR\n" + (b"\x3c" + bytes(range(31))) * 12
    if request.param == "shorten":
        return shorten_sphere((TONE * 32768).astype(np.int16), "pcm,embedded-shorten-v2.00")
    path = tmp_path_factory.getbasetemp() / "good"
    return encode(path, TONE, 8000, request.param, ENCODED[request.param]).read_bytes()


@settings(max_examples=25)
@given(data=st.data())
def test_a_damaged_file_gives_finite_sound_or_a_refusal(tmp_path_factory, content, data):
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(data.draw(mutated(content, reach=160) | mutated(content) | mutated(2 * content)))
    with suppress(AudioError):
        assert np.isfinite(AudioFile(path, spans=data.draw(st.sampled_from([(), ((0.1, None),)]))).read().samples).all()
    with suppress(AudioError):
        assert np.isfinite(AudioBytes(path.read_bytes()).read().samples).all()
    with suppress(AudioError):
        assert AudioFile(path).describe().seconds >= 0
