"""Band energies, which are computed in blocks of frames and groups of bands, against one frame at a time."""

import numpy as np
import pytest

from crossvoice.audio.spectrum import Framing, log_band_energies, mel_filters


@pytest.mark.parametrize("frames", [1, 512, 1100])
@pytest.mark.parametrize(("length", "hop", "bands"), [(200, 80, 23), (256, 160, 8), (40, 100, 128)])
def test_band_energies_match_the_definition(frames, length, hop, bands):
    samples = np.random.default_rng(0).normal(0.5, 1, (frames - 1) * hop + length + 3).astype(np.float32)
    framing = Framing(length, hop, "hamming")
    filters = mel_filters(bands, framing.fft_size, 8000, 50, 3800)
    expected = []
    for start in range(0, frames * hop, hop):
        frame = samples[start : start + length].astype(float)
        frame -= frame.mean()
        frame -= 0.97 * np.append(frame[0], frame[:-1])
        expected.append(np.abs(np.fft.rfft(frame * np.hamming(length), framing.fft_size)) ** 2 @ filters)
    buffer_size = np.getbufsize()
    energies = log_band_energies(samples, framing, filters, 1e-3)
    np.testing.assert_allclose(energies, np.log(np.maximum(expected, 1e-3)), atol=1e-3)
    assert np.getbufsize() == buffer_size
