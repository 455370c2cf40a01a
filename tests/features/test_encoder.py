import os
import sys
from types import SimpleNamespace

import kaldi_native_fbank as kaldi
import numpy as np
import pytest
from synthetic import RATE, speak
from tiny_encoder import weights, write_encoder

from crossvoice.audio.signal import Audio
from crossvoice.errors import CrossvoiceError
from crossvoice.features.encoder import DEFAULT_ENCODER, open_encoder

SPEECH = Audio(speak(0, 0, seconds=7), RATE)


@pytest.mark.parametrize(
    ("marks", "window", "scale"),
    [
        ({"input_name": "feature"}, "povey", 1),
        ({"input_name": "x", "framework": "3d-speaker"}, "povey", 1),
        ({"input_name": "feats"}, "hamming", 32768),
        ({"input_name": "x", "framework": "wespeaker"}, "hamming", 32768),
    ],
)
def test_each_family_gets_the_filter_bank_it_was_trained_with(tmp_path, marks, window, scale):
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, 80
    reference = kaldi.OnlineFbank(options)
    reference.accept_waveform(RATE, SPEECH.samples * scale)
    expected = [reference.get_frame(i) for i in range(reference.num_frames_ready)]
    encoder = open_encoder(write_encoder(tmp_path / "e.onnx", **marks), window_seconds=4)
    np.testing.assert_allclose(encoder.filter_bank(SPEECH), expected, atol=0.02)


def test_long_audio_goes_in_equal_windows_with_no_padding(tmp_path):
    encoder = open_encoder(write_encoder(tmp_path / "e.onnx"), window_seconds=2)
    frames = encoder.filter_bank(SPEECH)
    expected = [np.abs(each @ weights()).mean(axis=0) for each in np.array_split(frames - frames.mean(axis=0), 3)]
    np.testing.assert_allclose(encoder.extract(SPEECH), expected, atol=1e-4)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_moved_encoder_is_accepted_and_another_is_refused(tmp_path, monkeypatch):
    encoder = open_encoder(write_encoder(tmp_path / "e.onnx"), window_seconds=4)
    expected = encoder.extract(SPEECH)
    monkeypatch.setenv("CROSSVOICE_ENCODER", write_encoder(tmp_path / "moved.onnx"))
    np.testing.assert_array_equal(encoder.extract(SPEECH), expected)
    monkeypatch.setenv("CROSSVOICE_ENCODER", write_encoder(tmp_path / "other.onnx", seed=1))
    with pytest.raises(CrossvoiceError, match="not the encoder that this model was trained with"):
        encoder.extract(SPEECH)


def test_a_hub_name_is_split_into_repository_and_file(tmp_path, monkeypatch):
    asked = []
    hub = SimpleNamespace(
        try_to_load_from_cache=lambda *_: None,
        hf_hub_download=lambda *name: asked.append(name) or write_encoder(tmp_path / "e.onnx"),
    )
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    assert open_encoder(DEFAULT_ENCODER, window_seconds=4).location == DEFAULT_ENCODER
    assert asked == [("csukuangfj/speaker-embedding-models", DEFAULT_ENCODER.rpartition("/")[2])]


def test_what_is_not_an_encoder_is_refused(tmp_path):
    (text := tmp_path / "notes.onnx").write_text("not a graph")
    for location, reason in (
        (str(text), "cannot be loaded as an ONNX model"),
        (str(tmp_path / "absent.onnx"), "There is no file at"),
        (write_encoder(tmp_path / "nemo.onnx", framework="nemo"), "set `family`"),
        (write_encoder(tmp_path / "rate.onnx", sample_rate="16k"), "sample rate of '16k'"),
        (write_encoder(tmp_path / "fixed.onnx", frames=200), "frames of any number"),
    ):
        with pytest.raises(CrossvoiceError, match=reason):
            open_encoder(location, window_seconds=4)
