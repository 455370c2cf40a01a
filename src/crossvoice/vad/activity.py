"""The fine timing of speech. Each band is compared with the recording's own noise, so no level or pitch is needed."""

import numpy as np

from crossvoice.arrays import Bools, Floats
from crossvoice.vad.spectrogram import VOICE_BANDS, CoarseSpectrogram, widened

# Judgement: these, and the quantiles and numbers of hops in the functions below.
_NOISE_SPAN_HOPS = 3000  # the noise is measured afresh about every minute
_DYNAMIC_RANGE = 1e-4  # noise more than 40 dB under a band's mean power counts as being at that level
_LEAST_RISE_DB = 2.0  # of speech above the noise
_THRESHOLD_SHARE = 0.2  # of the way from the noise to loud speech


def active_hops(spectrogram: CoarseSpectrogram, usable: Bools) -> Bools:
    """[hops] where the voice bands stand above their noise, with short pauses bridged."""
    if usable.sum() < 10:
        return np.zeros_like(usable)
    bands = spectrogram.bands[usable, VOICE_BANDS]
    stretches = np.array_split(bands, max(1, len(bands) // _NOISE_SPAN_HOPS))
    rise = np.concatenate([_rise_above_noise(stretch) for stretch in stretches])
    risen = rise[rise > _LEAST_RISE_DB]
    active = np.zeros_like(usable)
    if len(risen):
        active[usable] = rise > max(_LEAST_RISE_DB, _THRESHOLD_SHARE * float(quantile(risen, 0.9)))
    without_clicks = widened(~widened(~active, 1), 1)
    return ~widened(~widened(without_clicks, 4), 2) & usable


def _rise_above_noise(bands: Floats) -> Floats:
    """[hops] decibels above the quietest moments, averaged over bands and over 60 ms."""
    smooth = _smoothed(bands)
    noise = np.maximum(quantile(smooth, 0.1), _DYNAMIC_RANGE * smooth.mean(axis=0) + 1e-30)
    rise: Floats = 10 * np.log10(1 + smooth / noise).mean(axis=1)
    return rise - quantile(rise, 0.1)


def _smoothed(rows: Floats) -> Floats:
    padded = np.concatenate([rows[:1], rows, rows[-1:]])
    return np.asarray((padded[:-2] + padded[1:-1] + padded[2:]) / 3)


def quantile(rows: Floats, share: float) -> Floats:
    """The row that `share` of the rows lie below, column by column. Far quicker than `np.quantile`."""
    return np.asarray(np.sort(rows, axis=0)[int(share * len(rows))])
