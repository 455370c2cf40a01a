"""The voice network's training program, on a few synthetic voices and noises."""

import numpy as np
import soundfile
import torch
from synthetic import RATE, speak, write_corpus

from crossvoice import Audio
from crossvoice.runtime.packing import unpack
from crossvoice.vad.spectrogram import coarse_spectrogram
from crossvoice.vad.voice import Sound, VoiceNetwork, relative_levels
from training.voice.__main__ import train
from training.voice.network import Network

VOICE = coarse_spectrogram(Audio(speak(50, 0), RATE)).fine_bands
HISS = 0.1 * np.random.default_rng(0).standard_normal(4 * RATE, np.float32)


def test_the_package_runs_the_network_as_it_was_trained():
    torch.manual_seed(0)
    network, levels = Network(), torch.from_numpy(relative_levels(VOICE))[None]
    network(levels)  # so that batch normalisation has something to fold
    carried = network.carried()
    np.testing.assert_allclose(carried(VOICE), network(levels)[0].T.detach(), atol=2e-3)


def test_a_short_run_learns_a_voice_from_hiss(tmp_path):
    (noises := tmp_path / "sounds" / "noises").mkdir(parents=True)
    soundfile.write(noises / "hiss.wav", HISS, RATE)
    speech = write_corpus(tmp_path / "speech.csv", range(4), [0], ["mic"])
    train(speech, noises.parent, tmp_path / "weights", examples=64, steps=30)
    network = unpack((tmp_path / "weights").read_bytes(), VoiceNetwork)
    assert network(VOICE).mean(axis=0).argmax() == Sound.VOICE
    assert network(coarse_spectrogram(Audio(HISS, RATE)).fine_bands).mean(axis=0).argmax() == Sound.OTHER
