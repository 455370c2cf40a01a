"""Synthetic voices: a pulse train through vowel resonances that differ from speaker to speaker."""

import csv

import numpy as np
import soundfile
from scipy import signal

RATE = 16000
CONDITIONS = ("mic", "phone")
VOWELS = np.array([[730, 1090, 2440], [270, 2290, 3010], [300, 870, 2240], [530, 1840, 2480], [570, 840, 2410]])
WORDS = ("on", "knee", "new", "hen", "awe")  # one with each vowel


def speak(speaker, take, seconds=4.0, voiced=True):
    """Syllables and pauses at 16 kHz. `speaker` fixes the voice and `take` what it says."""
    return speak_words(speaker, take, seconds, voiced)[0]


def speak_words(speaker, take, seconds=4.0, voiced=True):
    """The same, and text with a word for each vowel."""
    voice, rng = np.random.default_rng([1, speaker]), np.random.default_rng([2, speaker, take])
    formants = VOWELS * voice.uniform(0.9, 1.15) * voice.uniform(0.88, 1.12, VOWELS.shape)
    pitch = voice.uniform(90, 220)
    pieces, words = [], []
    while sum(map(len, pieces)) < seconds * RATE:
        length = int(rng.uniform(0.14, 0.24) * RATE)
        phase = np.cumsum(pitch * np.linspace(*rng.uniform(0.85, 1.15, 2), length) / RATE)
        sound = np.diff(np.floor(phase), prepend=0) * voiced + 0.01 * rng.standard_normal(length)
        words.append(WORDS[vowel := rng.choice(len(formants))])
        for hertz in formants[vowel] * rng.uniform(0.98, 1.02, 3):
            sound = sound + 12 * signal.lfilter(*signal.iirpeak(hertz, hertz / 90, fs=RATE), sound)
        pieces.append(sound / sound.std() * np.hanning(length) ** 0.5 * rng.uniform(0.6, 1))
        if len(pieces) % 5 == 4:
            pieces.append(np.zeros(int(0.3 * RATE)))
    speech = np.concatenate(pieces)[: int(seconds * RATE)]
    return (0.05 * speech + 2e-4 * rng.standard_normal(len(speech))).astype(np.float32), " ".join(words)


def through(samples, condition):
    """The samples and their rate. The phone saturates, which mean subtraction cannot undo."""
    if condition == "mic":
        return samples, RATE
    narrow = signal.resample_poly(samples, 1, 2)
    return (0.05 * np.tanh(25 * narrow + 60 * narrow**2)).astype(np.float32), RATE // 2


def write_corpus(table, speakers, takes, conditions=CONDITIONS, seconds=4.0):
    """Audio for each speaker, take and condition, and a table of it."""
    rows = []
    for speaker in speakers:
        for take in takes:
            speech, text = speak_words(speaker, take, seconds)
            for condition in conditions:
                id = f"s{speaker}-{take}-{condition}"
                soundfile.write(table.with_name(f"{id}.wav"), *through(speech, condition))
                rows.append(
                    [id, f"{id}.wav", f"s{speaker}", f"s{speaker}-{take}", f"s{speaker}-{take}", condition, text]
                )
    with table.open("w", newline="") as file:
        csv.writer(file).writerows([["id", "path", "speaker", "session", "take", "condition", "text"], *rows])
    return table
