"""Bytes and open files are read as the file on disk is."""

import gzip
import io
import os

import numpy as np
import pytest
from audio.encoding import encode

from crossvoice.audio.file import AudioBytes, AudioFile
from crossvoice.errors import AudioError
from crossvoice.verification.clips import clip_list, source_of

HOLDERS = {
    "bytes": bytes,
    "bytearray": bytearray,
    "memoryview": memoryview,
    "BytesIO": io.BytesIO,
    "gzip": lambda content: gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(content))),
}


@pytest.mark.parametrize("holder", HOLDERS.values(), ids=HOLDERS)
@pytest.mark.parametrize(("container", "codec"), [("WAV", "GSM610"), ("OGG", "OPUS"), ("mp4", "aac")])
def test_the_same_samples_and_fingerprint(tmp_path, talker, holder, container, codec):
    file = AudioFile(encode(tmp_path / "a", talker(0, 1, 8000), 8000, container, codec))
    (source,) = map(source_of, clip_list(holder(file.path.read_bytes())))
    np.testing.assert_array_equal(source.read().samples, file.read().samples)
    assert source.fingerprint() == file.fingerprint()


def test_an_open_file_is_read_whole_and_keeps_its_position(tmp_path, talker):
    path = encode(tmp_path / "a.wav", talker(0, 1), 16000, "WAV", "PCM_16")
    with path.open("rb") as file:
        file.read(100)
        source = source_of(file)
        assert (source.read().seconds, source.name, file.tell()) == (1, str(path), 100)


def test_a_pipe(tmp_path, talker):
    reading, writing = os.pipe()
    os.write(writing, encode(tmp_path / "a.wav", talker(0, 0.1), 16000, "WAV", "PCM_16").read_bytes())
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert source_of(pipe).read().seconds == 0.1


def test_refusals(tmp_path, talker):
    path = encode(tmp_path / "a.wav", talker(0, 1), 16000, "WAV", "PCM_16")
    with path.open(encoding="latin-1") as text, pytest.raises(AudioError, match=r"a\.wav is open as text.*'rb'"):
        source_of(text)
    with pytest.raises(AudioError, match="closed file"):
        source_of(text)
    for content, cause in (b"", "empty"), (b"a.wav", "not audio"):
        with pytest.raises(AudioError, match=f"in memory.*{cause}"):
            source_of(content).read()


def test_a_call_in_memory_says_how_to_choose_a_side(tmp_path, talker):
    call = np.stack([talker(1, 6), talker(2, 6)], axis=1)
    content = encode(tmp_path / "a.wav", call, 16000, "WAV", "FLOAT").read_bytes()
    with pytest.raises(AudioError, match=r"AudioBytes\(content, 'right'\)"):
        source_of(content).read()
    np.testing.assert_array_equal(AudioBytes(content, "right").read().samples, call[:, 1])
