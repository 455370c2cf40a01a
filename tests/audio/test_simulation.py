"""The simulator's parts have the physical properties that they claim, and its channels vary with the seed."""

from functools import partial

import numpy as np
import pytest
from audio.sounds import RATE, band_db, decibels, periodicity, tone, vowel, white
from numpy.random import default_rng
from scipy import signal, stats

from crossvoice.audio.signal import Audio, Samples
from crossvoice.audio.simulation import codecs, dynamics, filters, noise
from crossvoice.audio.simulation.channels import CHANNELS
from crossvoice.audio.simulation.rooms import Room
from crossvoice.audio.simulation.source import Simulated
from crossvoice.audio.simulation.whisper import Whisperer
from crossvoice.corpus.recording import Corpus, Recording
from crossvoice.corpus.simulated import simulated
from crossvoice.errors import AudioError, CrossvoiceError
from crossvoice.runtime.parallel import parallel_map

SEEDS = range(12)


def rt60(taps, centre_hz):
    """Schroeder's backward integration of one octave, from -5 to -25 dB."""
    octave = signal.butter(4, [centre_hz / 1.41, centre_hz * 1.41], "band", fs=RATE, output="sos")
    remaining = np.cumsum(signal.sosfilt(octave, taps[1:])[::-1] ** 2)[::-1]
    fallen_db = -10 * np.log10(remaining / remaining[0])
    return 3 * np.diff(np.searchsorted(fallen_db, [5, 25]))[0] / RATE


def renditions(channel, audio):
    return [CHANNELS[channel](audio, default_rng(seed)) for seed in SEEDS]


@pytest.mark.parametrize("channel", CHANNELS)
@pytest.mark.parametrize("rate", [8000, 16000])
def test_channels_keep_the_duration_and_telephones_come_out_narrow(channel, rate):
    for heard in renditions(channel, vowel(0.503).resampled(rate)):
        assert heard.rate == (8000 if channel in ("landline", "mobile") else rate)
        assert heard.seconds == pytest.approx(0.503)
        assert heard.samples.dtype == np.float32
        assert 0.001 < np.abs(heard.samples).max() <= 1


@pytest.mark.parametrize("channel", CHANNELS)
def test_silence_stays_silent(channel):
    for heard in renditions(channel, Audio(np.zeros(1600, np.float32), RATE)):
        assert decibels(heard.samples) < -60


@pytest.mark.parametrize("channel", ["landline", "mobile"])
def test_telephones_lose_both_ends_of_the_band(channel):
    heard = renditions(channel, white())
    for edge in (0, 80), (3900, 4000):
        assert np.median([band_db(each, *edge) - band_db(each, 500, 3000) for each in heard]) < -10


@pytest.mark.parametrize("channel", ["landline", "mobile", "far", "whisper"])
def test_a_channel_is_many_filters(channel):
    balance = [band_db(each, 2000, 3000) - band_db(each, 400, 800) for each in renditions(channel, white())]
    assert np.ptp(balance) > 6


def test_mic_is_sometimes_the_source_itself():
    untouched = [np.array_equal(each.samples, vowel().samples) for each in renditions("mic", vowel())]
    assert any(untouched) and not all(untouched)


def test_only_whisper_loses_the_pitch():
    assert max(abs(periodicity(each)) for each in renditions("whisper", vowel())) < 0.3
    assert np.median([periodicity(each) for each in renditions("landline", vowel())]) > 0.9


@pytest.mark.parametrize("ratio", [1.0, 1.3])
def test_whisper_moves_the_first_formant(ratio):
    whisperer = Whisperer((ratio, 1, 1), 30, low_edge_hz=50, low_order=2, vowel_tilt_db=0, vowel_loss_db=0)
    hertz, power = signal.welch(whisperer.whispered(vowel(3), default_rng(0)).samples, RATE, nperseg=512)
    assert hertz[power[hertz < 1000].argmax()] == pytest.approx(500 * ratio, abs=40)


def test_a_filter_has_its_response():
    response = filters.high_pass(300, 4) + filters.peak(2000, 6, 0.3)
    for hertz, expected_db in (150, -24), (300, -3), (800, 0), (2000, 6):
        gain_db = decibels(filters.filtered(tone(hertz), response).samples[800:]) - decibels(tone(hertz).samples)
        assert gain_db == pytest.approx(expected_db, abs=0.5)


@pytest.mark.parametrize("seconds", [0.3, 0.9])
def test_a_room_decays_in_its_time_and_faster_in_the_treble(seconds):
    responses = [Room(60, seconds, 2).impulse_response(RATE, default_rng(seed)) for seed in SEEDS]
    middle, treble = (np.median([rt60(taps, hertz) for taps in responses]) for hertz in (1000, 4000))
    assert middle == pytest.approx(seconds, rel=0.15)
    assert treble < 0.85 * middle


def test_twice_the_distance_costs_the_direct_sound_6_db():
    near, distant = (Room(60, 0.5, metres).impulse_response(RATE, default_rng(0)) for metres in (1, 2))
    assert near[0] == distant[0]
    assert decibels(distant[1:]) - decibels(near[1:]) == pytest.approx(6, abs=0.1)


@pytest.mark.parametrize("kind", ["coloured", "swelling", "hum", "whine", "clatter", "babble", "ambient", "music"])
def test_noise_meets_its_snr_however_long_the_pauses(kind):
    paused = Audio(np.pad(vowel().samples, RATE), RATE)
    added = noise.with_noise(paused, getattr(noise, kind), 12, default_rng(0)).samples - paused.samples
    assert decibels(vowel().samples) - decibels(added) == pytest.approx(12, abs=0.2)


def test_clatter_is_impulsive_and_hum_is_tonal():
    assert stats.kurtosis(noise.clatter(4 * RATE, RATE, default_rng(0))) > 10
    power = np.abs(np.fft.rfft(noise.hum(RATE, RATE, default_rng(0)))) ** 2
    assert max(power[::50].sum(), power[::60].sum()) > 0.99 * power.sum()


def test_music_keeps_to_the_semitones_of_one_key():
    def in_tune(kind, seed):
        hertz, power = signal.welch(kind(8 * RATE, RATE, default_rng(seed)), RATE, nperseg=RATE // 2)
        return abs(np.average(np.exp(2j * np.pi * 12 * np.log2(hertz[25:])), weights=power[25:]))

    assert min(in_tune(noise.music, seed) for seed in range(4)) > 0.3 > in_tune(noise.babble, 0)


def test_a_gate_turns_down_quiet_sound_only():
    fading = Audio(np.concatenate([vowel().samples, 0.02 * vowel().samples]), RATE)
    heard = dynamics.gated(fading, default_rng(0)).samples
    np.testing.assert_allclose(heard[:RATE], fading.samples[:RATE])
    assert decibels(heard[-8000:]) < decibels(fading.samples[-8000:]) - 9


def test_overload_adds_even_and_odd_harmonics():
    heard = dynamics.overloaded(tone(500), default_rng(3))
    assert min(band_db(heard, 950, 1050), band_db(heard, 1450, 1550)) > band_db(heard, 450, 550) - 45


@pytest.mark.parametrize(
    ("codec", "least_snr_db"),
    [
        (partial(codecs.g711, law="ULAW"), 33),
        (partial(codecs.g711, law="ALAW"), 33),
        (partial(codecs.g726, bit_rate=32_000), 10),
        (codecs.gsm, 5),
        (codecs.g723_1, 3),
        (partial(codecs.opus, bit_rate=12_000, application="voip"), 2),
        (partial(codecs.opus, bit_rate=32_000, application="lowdelay"), 10),
        (partial(codecs.aac, bit_rate=32_000), 10),
        (partial(codecs.mp3, bit_rate=32_000), 10),
    ],
)
def test_a_codec_is_lossy_and_on_time(codec, least_snr_db):
    sent = vowel().resampled(8000)
    assert least_snr_db < decibels(sent.samples) - decibels(codec(sent).samples - sent.samples) < 60


def test_the_sound_follows_from_source_channel_and_seed_on_any_thread():
    sources = [
        Simulated(Samples(audio.samples, RATE), channel, seed)
        for audio in (vowel(), white())
        for channel in ("landline", "mobile", "far", "whisper")
        for seed in (0, 1)
    ]
    alone = [source.read().samples.tobytes() for source in sources]
    assert list(parallel_map(lambda source: source.read().samples.tobytes(), sources)) == alone
    assert len(set(alone)) == len({source.fingerprint() for source in sources}) == len(sources)


def test_refusals_say_why():
    click = Samples(np.ones(20), RATE, "click")
    with pytest.raises(CrossvoiceError, match="Choose from mic, landline"):
        Simulated(click, "radio", 0)
    with pytest.raises(AudioError, match="click is too short"):
        Simulated(click, "far", 0).read()


def test_a_simulated_corpus_remembers_its_originals():
    source = Samples(vowel().samples, RATE)
    first = Recording("a", source, "ann", {"condition": "studio", "sex": "f"})
    corpus = Corpus("clean", (first, Recording("b", source, "bob", {"take": "7"})))
    a, again, b, _ = simulated(corpus, ["far"], copies=2)
    assert (a.id, again.id, a.speaker) == ("a-far", "a-far-2", "ann")
    assert a.labels == {"condition": "far", "source_condition": "studio", "simulated": "yes", "take": "a", "sex": "f"}
    assert b.labels["take"] == "7"
    assert again.source not in (a.source, simulated(corpus, ["far"], seed=1).recordings[0].source)
    assert len(simulated(corpus)) == 2 * len(CHANNELS)
