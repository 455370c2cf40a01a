import os

import kaldi_native_fbank as kaldi
import numpy as np
import onnx
import pytest
from synthetic import RATE, speak
from tiny_encoder import weights, write_encoder

from crossvoice.audio.signal import Audio
from crossvoice.errors import CrossvoiceError
from crossvoice.formats.recipe import make_recipe
from crossvoice.frontend.encoder import open_encoder
from crossvoice.runtime.extras import require
from crossvoice.runtime.networks import open_network
from crossvoice.systems.embedding.embedders import MeanPooling

SPEECH = Audio(speak(0, 0, seconds=7), RATE)


def kaldi_filter_bank(audio, window, scale, bands):
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, window, bands
    options.frame_opts.samp_freq = audio.rate
    reference = kaldi.OnlineFbank(options)
    reference.accept_waveform(audio.rate, audio.samples * scale)
    return [reference.get_frame(i) for i in range(reference.num_frames_ready)]


@pytest.mark.parametrize(
    ("marks", "window", "scale"),
    [
        ({"input_name": "feature"}, "povey", 1),
        ({"input_name": "x", "framework": "3d-speaker"}, "povey", 1),
        ({"input_name": "feats"}, "hamming", 32768),
        ({"input_name": "input_features"}, "hamming", 32768),
        ({"input_name": "x", "framework": "wespeaker"}, "hamming", 32768),
    ],
)
def test_each_family_gets_the_filter_bank_it_was_trained_with(tmp_path, marks, window, scale):
    encoder = open_encoder(write_encoder(tmp_path / "e.onnx", **marks), window_seconds=4)
    np.testing.assert_allclose(encoder.filter_bank(SPEECH), kaldi_filter_bank(SPEECH, window, scale, 80), atol=0.02)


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


@pytest.mark.parametrize("bands", [40, 64])
def test_an_encoder_that_may_be_for_8_khz_is_run_only_at_a_stated_rate(tmp_path, bands):
    def opened(path, **changes):
        return make_recipe("neural", changes, encoder=path).systems["neural"].open_encoder()

    bare = write_encoder(tmp_path / "bare.onnx", input_name="feats", bands=bands)
    marked = write_encoder(tmp_path / "marked.onnx", input_name="feats", bands=bands, sample_rate="8000")
    with pytest.raises(CrossvoiceError, match="may be an 8 kHz encoder"):
        opened(bare)
    expected = kaldi_filter_bank(SPEECH.resampled(8000), "hamming", 32768, bands)
    for encoder in (opened(bare, sample_rate=8000), opened(marked)):
        np.testing.assert_allclose(encoder.filter_bank(SPEECH), expected, atol=0.02)
    assert len({MeanPooling(opened(bare, sample_rate=rate)).origin for rate in (8000, 16000)}) == 2


def test_the_short_last_window_of_a_pooling_is_averaged_over_its_own_frames():
    graph = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 13]>
        pool (float[1, 1, 5] frames) => (float[1, 1, 2] means) {
            means = AveragePool<kernel_shape = [4], strides = [4], ceil_mode = 1, count_include_pad = 1>(frames)
        }"""
    )
    (means,) = open_network(graph.SerializeToString(), "pool").run(None, {"frames": np.ones((1, 1, 5), np.float32)})
    assert means.ravel().tolist() == [1, 1]


def test_an_old_runtime_is_refused_and_no_version_is_served_the_vectors_of_another(tmp_path, monkeypatch):
    encoder = open_encoder(write_encoder(tmp_path / "e.onnx"), window_seconds=4)
    key = encoder.key
    monkeypatch.setattr(require("onnxruntime", "neural"), "__version__", "1.100.0")
    assert encoder.key != key
    monkeypatch.setattr(require("onnxruntime", "neural"), "__version__", "1.28.0")
    with pytest.raises(CrossvoiceError, match=r"Upgrade it to 1\.29"):
        open_encoder(write_encoder(tmp_path / "other.onnx"), window_seconds=4)


def test_what_is_not_an_encoder_is_refused(tmp_path):
    (text := tmp_path / "notes.onnx").write_text("not a graph")
    for location, reason in (
        (str(text), "cannot be loaded as an ONNX model"),
        (str(tmp_path / "absent.onnx"), "There is no file or folder at"),
        (write_encoder(tmp_path / "nemo.onnx", framework="nemo"), "set `family`"),
        (write_encoder(tmp_path / "rate.onnx", sample_rate="16k"), "sample rate of '16k'"),
        (write_encoder(tmp_path / "fixed.onnx", frames=200), "frames of any number"),
    ):
        with pytest.raises(CrossvoiceError, match=reason):
            open_encoder(location, window_seconds=4)
