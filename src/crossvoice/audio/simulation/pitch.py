"""A change of pitch that keeps the formants and the timing: pitch-synchronous overlap and add (TD-PSOLA)."""

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.audio.signal import Audio
from crossvoice.runtime.compiled import kernel

_FRAMES_PER_SECOND = 100
_TRACKING_RATE = 4000
_LOWEST_HZ, _HIGHEST_HZ = 60, 500
_LEAST_CORRELATION = 0.55  # A frame that repeats itself less closely is unvoiced.
_OCTAVE_COST = 0.06  # Twice the period correlates as well as the period does, so longer lags pay this for each octave.


def pitch_track(audio: Audio) -> Floats:
    """The fundamental frequency in hertz, 100 times a second. It is 0 where the sound is unvoiced."""
    lags = np.arange(_TRACKING_RATE // _HIGHEST_HZ - 1, _TRACKING_RATE // _LOWEST_HZ + 2)
    samples = np.pad(audio.resampled(_TRACKING_RATE).samples, 2 * lags[-1])
    frames = np.arange(int(audio.seconds * _FRAMES_PER_SECOND) + 1)
    correlations = _correlations(samples, 2 * lags[-1] + frames * (_TRACKING_RATE // _FRAMES_PER_SECOND), lags)
    before, at, after = correlations[:, :-2], correlations[:, 1:-1], correlations[:, 2:]
    # A parabola through each peak finds its lag and height between the samples.
    offsets = (after - before) / (2 * (2 * at - before - after)).clip(min=1e-6)
    heights = np.where((at > before) & (at >= after), at + (after - before) * offsets / 4, 0)
    best = (heights - _OCTAVE_COST * np.log2(lags[1:-1])).argmax(axis=1)
    voiced = heights[frames, best] > _LEAST_CORRELATION
    hertz = np.pad(voiced * _TRACKING_RATE / (lags[1:-1][best] + voiced * offsets[frames, best]), 2, "edge")
    return np.sort(np.lib.stride_tricks.sliding_window_view(hertz, 5), axis=1)[:, 2].astype(np.float32)


def with_pitch(audio: Audio, ratio: float, spread: float = 1) -> Audio:
    """Multiply the median pitch by `ratio`, and the intonation's intervals around it by `spread`."""
    hertz = pitch_track(audio)
    if not hertz.any():
        return audio
    median = np.median(hertz[hertz > 0])
    ratios = ratio * (hertz / median).clip(0.5, 2) ** (spread - 1)
    periods = np.where(hertz > 0, audio.rate / hertz.clip(min=1), 0)
    # Glottal pulses point one way. Which way depends on the microphone's wiring.
    pulses = audio.samples if (audio.samples * audio.samples) @ audio.samples >= 0 else -audio.samples
    hop = audio.rate // _FRAMES_PER_SECOND
    return Audio(_overlap_added(audio.samples, _pitch_marks(pulses, periods, hop), periods, ratios, hop), audio.rate)


@kernel
def _correlations(samples: Floats, centres: Ints, lags: Ints) -> Floats:
    """[centres, lags] the normalised correlation of two stretches, one lag apart, around each centre."""
    size = 3 * lags[-1] // 2
    correlations = np.empty((len(centres), len(lags)), np.float32)
    for t in range(len(centres)):
        for k in range(len(lags)):
            start = centres[t] - (size + lags[k]) // 2
            early, late = samples[start : start + size], samples[start + lags[k] : start + lags[k] + size]
            product, energy = np.float32(0), np.float32(1e-12)
            for i in range(size):
                product += early[i] * late[i]
                energy += early[i] * early[i] + late[i] * late[i]
            correlations[t, k] = 2 * product / energy
    return correlations


@kernel
def _pitch_marks(pulses: Floats, periods: Floats, hop: int) -> Ints:
    """The sample of each glottal pulse, and marks half a hop apart where there are none."""
    marks = [0]
    while marks[-1] < len(pulses) - 1:
        period = periods[min((marks[-1] + hop // 2) // hop, len(periods) - 1)]
        first, last = marks[-1] + int(0.85 * period), marks[-1] + int(1.15 * period) + 1
        if period and last < len(pulses):
            marks.append(first + int(np.argmax(pulses[first:last])))
        else:
            marks.append(min(marks[-1] + hop // 2, len(pulses) - 1))
    return np.array(marks)


@kernel
def _overlap_added(samples: Floats, marks: Ints, periods: Floats, ratios: Floats, hop: int) -> Floats:
    """Lay the two periods around the nearest mark at each new pulse."""
    result = np.zeros_like(samples)
    time, k = 0.0, 0
    while time < len(samples):
        while k + 1 < len(marks) and marks[k + 1] - time < time - marks[k]:
            k += 1
        mark, frame = marks[k], min((marks[k] + hop // 2) // hop, len(periods) - 1)
        rise, fall = mark - marks[max(k - 1, 0)], max(1, marks[min(k + 1, len(marks) - 1)] - mark)
        ratio = ratios[frame] if periods[frame] else 1.0
        centre, gain = int(time + 0.5), ratio**-0.5
        for i in range(max(1 - rise, -centre) if rise else 0, min(fall, len(samples) - centre)):
            phase = -i / rise if i < 0 else i / fall
            result[centre + i] += gain * (1 - phase * phase * (3 - 2 * phase)) * samples[mark + i]
        time += fall / ratio
    return result
