"""Quality measures and simulated studios, on the demo's voices."""

import numpy as np
import pytest

import crossvoice
from crossvoice import AudioFile
from crossvoice.audio.simulation.dynamics import clipped
from crossvoice.audio.simulation.noise import with_noise
from crossvoice.audio.simulation.studio import InStudio
from crossvoice.conditions.quality import MEASURES
from crossvoice.demo.story import CLIPS
from crossvoice.frontend.observation import crest_factor
from crossvoice.verification.clips import probe_clips

JOHN, CORI = (AudioFile(CLIPS / f"{name}-test.opus") for name in ("john", "cori"))


def hissing(audio):
    return with_noise(audio, lambda count, _, rng: rng.standard_normal(count), 8, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("measure", "spoil"),
    [
        (None, lambda audio: audio),
        ("noise", hissing),
        ("clipping", lambda audio: clipped(audio, 0.05)),
        ("narrow band", lambda audio: audio.resampled(8000)),
    ],
)
def test_each_trouble_raises_its_own_measure(measure, spoil):
    model, audio = crossvoice.load_model(), spoil(JOHN.read())
    (clip,) = probe_clips(model, [(audio.samples, audio.rate)])
    for name, value in zip(MEASURES, model.side_information([clip.probe]).measures[0], strict=True):
        assert value > 0.6 if name == measure else value < 0.2


def test_the_crest_factor_of_a_sine_is_the_root_of_two():
    assert crest_factor(3 * np.sin(np.arange(500_000, dtype=np.float32))) == pytest.approx(2**0.5, abs=0.01)


@pytest.mark.parametrize("studio", range(12))
def test_a_studio_is_repeatable_and_does_not_make_two_voices_one(studio):
    first, second = (InStudio(source, studio) for source in (JOHN, CORI))
    heard = first.read()
    np.testing.assert_array_equal(heard.samples, first.read().samples)
    assert len({source.fingerprint() for source in (first, second, InStudio(JOHN, studio + 12), JOHN)}) == 4
    assert not crossvoice.compare(first, second).accepted
