"""Telling a voice from other sound. The voices are the demo's, which the network was not trained on."""

import itertools

import numpy as np
import pytest
from scipy import signal

from crossvoice import Audio, AudioError, AudioFile, compare
from crossvoice.audio.simulation import codecs, noise
from crossvoice.audio.simulation.whisper import Whisperer
from crossvoice.demo.story import CLIPS
from crossvoice.vad import speech, voice
from crossvoice.vad.spectrogram import coarse_spectrogram
from crossvoice.vad.speech import detect_speech

RATE = 16000
TALKERS = {name: AudioFile.parse(str(CLIPS / f"{name}-test.opus")).read().between(0, 8) for name in ("john", "cori")}


def tune(count, rng):
    time = np.arange(RATE // 4) / RATE
    notes = 220 * 2 ** (rng.choice([0, 2, 4, 7, 9, 12], count // len(time)) / 12)
    return sum(np.sin(2 * np.pi * k * notes[:, None] * time) * np.exp(-6 * time) / k for k in range(1, 8)).ravel()


def fire(count, rng):
    crackles = (rng.random(count) < 25 / RATE) * rng.lognormal(0, 1, count)
    bursts = signal.lfilter([1], [1, -0.99], crackles) * rng.standard_normal(count)
    return bursts + signal.lfilter([0.02], [1, -0.95], rng.standard_normal(count))


def cat(count, rng):
    arch = np.sin(np.pi * (np.arange(count) / RATE * rng.uniform(0.8, 1.2) % 1))
    phase = 2 * np.pi * np.cumsum(rng.uniform(400, 600) * (1 + 0.4 * arch)) / RATE
    return sum(np.sin(k * phase) / k for k in range(1, 7)) * arch**2 + 0.003 * rng.standard_normal(count)


def waves(count, rng):
    return noise.swelling(count, RATE, rng)


def taps(count, rng):
    return noise.clatter(count, RATE, rng) + 0.003 * rng.standard_normal(count)


def band(count, rng):
    return noise.music(count, RATE, rng)


def played(sound, seconds, seed=0, level=0.05):
    samples = sound(seconds * RATE, np.random.default_rng(seed))
    return (level * samples / samples.std()).astype(np.float32)


@pytest.mark.parametrize("rate", [RATE, 8000])
@pytest.mark.parametrize("sound", [tune, fire, cat, waves, taps, band])
def test_sound_without_a_voice_is_refused(sound, rate):
    for seed in range(3):
        with pytest.raises(AudioError, match=r"clip\.wav holds .* but no speech"):
            detect_speech(Audio(played(sound, 10, seed), RATE).resampled(rate), "clip.wav")


def test_two_fires_are_not_compared():
    with pytest.raises(AudioError, match="no speech"):
        compare((played(fire, 8, 1), RATE), (played(fire, 8, 2), RATE))


SPOILERS = {
    "clean": lambda audio: audio,
    "whisper": lambda audio: Whisperer.drawn(rng := np.random.default_rng(0)).whispered(audio, rng),
    "phone": lambda audio: codecs.gsm(audio.resampled(8000)),
    "clipped": lambda audio: Audio((20 * audio.samples).clip(-1, 1), RATE),
    "over music": lambda audio: Audio(audio.samples + played(band, 8, level=0.3 * audio.samples.std()), RATE),
    "by a fire": lambda audio: Audio(audio.samples + played(fire, 8, level=0.3 * audio.samples.std()), RATE),
}


@pytest.mark.parametrize("talker", TALKERS)
@pytest.mark.parametrize("spoiler", SPOILERS)
def test_speech_loses_nothing_that_stands_above_its_noise(talker, spoiler, monkeypatch):
    audio = SPOILERS[spoiler](TALKERS[talker])
    spans = detect_speech(audio, talker).spans
    monkeypatch.setattr(speech, "voice_stretches", lambda _, active: np.ones_like(active))
    np.testing.assert_array_equal(spans, detect_speech(audio, talker).spans)


@pytest.mark.parametrize("talker", TALKERS)
@pytest.mark.parametrize("music", [tune, band])
@pytest.mark.parametrize("level", [0.02, 0.3])
def test_hold_music_is_cut_out_and_the_speech_stays(talker, music, level):
    talk, hold = TALKERS[talker].samples, played(music, 45, level=level)
    found = detect_speech(Audio(np.concatenate([talk, hold, talk]), RATE), "call")
    assert np.diff(found.spans.clip(8, 53)).sum() < 0.6
    assert found.audio.seconds == pytest.approx(2 * detect_speech(TALKERS[talker], talker).audio.seconds, rel=0.07)


@pytest.mark.parametrize(
    ("talker", "rate"),
    [*itertools.product(TALKERS, [5800, 32000, 44100]), ("john", 8000)],  # cori at half speed passes for a deep voice
)
def test_speech_saved_at_the_wrong_rate_is_refused_for_that(talker, rate):
    pace = "slowly" if rate < RATE else "fast"
    with pytest.raises(AudioError, match=f"far too {pace}.*wrong sample rate"):
        detect_speech(Audio(TALKERS[talker].samples, rate).resampled(RATE), talker)


@pytest.mark.parametrize(("talker", "rate"), [("john", 13000), ("cori", 20000)])
def test_a_very_deep_or_high_voice_is_speech(talker, rate):
    audio = Audio(TALKERS[talker].samples, rate).resampled(RATE)
    assert detect_speech(audio, talker).audio.seconds > 0.7 * audio.seconds


@pytest.mark.parametrize("talker", TALKERS)
def test_single_words_far_apart_are_speech(talker):
    words = detect_speech(TALKERS[talker], talker).audio.samples[: 2 * RATE].reshape(4, -1)
    samples = np.pad(words, [(0, 0), (RATE, RATE)]).ravel()
    samples += 3e-4 * np.random.default_rng(0).standard_normal(len(samples), np.float32)
    assert detect_speech(Audio(samples, RATE), talker).audio.seconds > 1.8


def test_the_network_answers_alike_in_blocks_and_at_once(monkeypatch):
    bands = coarse_spectrogram(TALKERS["john"]).fine_bands
    whole = voice.voice_network()(bands)
    monkeypatch.setattr(voice, "_BLOCK_HOPS", 60)
    np.testing.assert_allclose(voice.voice_network()(bands), whole, atol=1e-3)


def test_the_best_path_is_the_best_of_all_paths():
    paths = np.array(list(itertools.product([False, True], repeat=9)))
    for evidence in np.random.default_rng(0).normal(0, voice._CHANGE_COST, (50, 9)):
        sums = paths @ evidence - voice._CHANGE_COST * np.diff(paths).sum(axis=1)
        np.testing.assert_array_equal(voice._best_path(evidence), paths[sums.argmax()])
