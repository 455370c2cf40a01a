"""The named conditions. Each call draws a new device, place and codec, so a channel is a distribution."""

from collections.abc import Callable, Mapping

from numpy.random import Generator

from crossvoice.audio.signal import Audio
from crossvoice.audio.simulation import codecs
from crossvoice.audio.simulation.dynamics import (
    at_level,
    gain_controlled,
    gated,
    overloaded,
    speech_level,
    with_dropouts,
)
from crossvoice.audio.simulation.effort import Effort
from crossvoice.audio.simulation.filters import (
    amplitude,
    colouring,
    convolved,
    filtered,
    high_pass,
    low_pass,
    peak,
    tilt,
)
from crossvoice.audio.simulation.noise import ambient, coloured, hum, with_noise
from crossvoice.audio.simulation.rooms import Room, near_reflections
from crossvoice.audio.simulation.whisper import Whisperer

TELEPHONE_RATE = 8000


def mic(audio: Audio, rng: Generator) -> Audio:
    """A close microphone: the source itself, or a mild variation of it."""
    if rng.random() < 0.3:
        return audio
    level = speech_level(audio)
    if rng.random() < 0.35:
        room = Room(rng.uniform(20, 80), rng.uniform(0.15, 0.5), rng.uniform(0.1, 0.4))
        audio = convolved(audio, room.impulse_response(audio.rate, rng))
    if rng.random() < 0.5:
        audio = with_noise(audio, ambient, rng.uniform(22, 45), rng)
    if rng.random() < 0.7:
        audio = filtered(audio, colouring(rng, 4) + high_pass(rng.uniform(30, 150), 2))
    audio = at_level(audio, level)
    return _file_codec(audio, rng) if rng.random() < 0.35 else audio


def landline(audio: Audio, rng: Generator) -> Audio:
    """A handset at the mouth, an analogue line, and a digital trunk."""
    audio = audio.resampled(TELEPHONE_RATE)
    if rng.random() < 0.4:
        audio = with_noise(audio, ambient, rng.uniform(18, 40), rng)
    presence = peak(rng.uniform(1500, 3200), rng.uniform(0, 8), rng.uniform(0.3, 0.8))
    audio = filtered(audio, tilt(rng.uniform(-0.5, 4)) + presence + colouring(rng, 6))
    if rng.random() < 0.5:
        audio = overloaded(audio, rng)
    if rng.random() < 0.3:
        audio = gated(audio, rng)
    if rng.random() < 0.35:
        audio = with_noise(audio, hum, rng.uniform(22, 45), rng)
    audio = _telephone_band(audio, rng.uniform(150, 400), rng)
    audio = _at_line_level(with_noise(audio, coloured, rng.uniform(25, 55), rng), rng)
    if rng.random() < 0.25:
        audio = codecs.g726(audio, int(rng.choice([24_000, 32_000, 32_000, 40_000])))
    return _trunk(audio, rng)


def mobile(audio: Audio, rng: Generator) -> Audio:
    """A phone held anyhow, anywhere, with its own speech processing and a low-rate codec."""
    audio = convolved(audio.resampled(TELEPHONE_RATE), near_reflections(TELEPHONE_RATE, rng))
    if rng.random() < 0.3:
        room = Room(rng.uniform(15, 150), rng.uniform(0.15, 0.7), rng.uniform(0.08, 0.6))
        audio = convolved(audio, room.impulse_response(audio.rate, rng))
    audio = with_noise(audio, ambient, rng.uniform(5, 38), rng)
    audio = filtered(audio, tilt(rng.uniform(-2, 3)) + colouring(rng, 7))
    audio = _telephone_band(audio, rng.uniform(90, 350), rng)
    for effect, chance in (gain_controlled, 0.35), (overloaded, 0.2), (gated, 0.4):
        if rng.random() < chance:
            audio = effect(audio, rng)
    audio = _call_codec(_at_line_level(audio, rng), rng)
    if rng.random() < 0.15:
        audio = with_dropouts(audio, rng.spawn(1)[0])
    return _trunk(audio, rng) if rng.random() < 0.5 else audio


def far(audio: Audio, rng: Generator) -> Audio:
    """A microphone across a room, from a small office to a hall."""
    length_m = rng.uniform(3, 8)
    # Reverberation time grows with a room's size, and varies as much again with what is in it.
    room = Room(length_m**3, length_m * rng.uniform(0.06, 0.15), length_m * rng.uniform(0.2, 0.8))
    distant = convolved(audio, room.impulse_response(audio.rate, rng))
    distant = with_noise(distant, ambient, rng.uniform(5, 32), rng)
    distant = filtered(distant, colouring(rng, 5) + high_pass(rng.uniform(40, 200), 2))
    if rng.random() < 0.2:
        distant = gain_controlled(distant, rng)
    return at_level(distant, speech_level(audio) * amplitude(rng.uniform(-15, 0)))


def whisper(audio: Audio, rng: Generator) -> Audio:
    """Unvoiced speech at a close microphone. Being quiet, it stands less clear of the noise."""
    whispered = filtered(Whisperer.drawn(rng).whispered(audio, rng.spawn(1)[0]), colouring(rng, 4))
    whispered = with_noise(whispered, ambient, rng.uniform(14, 42), rng)
    return at_level(whispered, speech_level(audio) * amplitude(rng.uniform(-20, -3)))


def raised(audio: Audio, rng: Generator) -> Audio:
    """A raised voice, from speaking up to nearly shouting, at a close microphone."""
    return mic(Effort.raised(rng).spoken(audio, rng.spawn(1)[0]), rng)


def lowered(audio: Audio, rng: Generator) -> Audio:
    """A soft, breathy voice at a close microphone."""
    return mic(Effort.lowered(rng).spoken(audio, rng.spawn(1)[0]), rng)


CHANNELS: Mapping[str, Callable[[Audio, Generator], Audio]] = {
    channel.__name__: channel for channel in (mic, landline, mobile, far, whisper, raised, lowered)
}


def _telephone_band(audio: Audio, low_hz: float, rng: Generator) -> Audio:
    upper_edge = low_pass(rng.uniform(3100, 3850), rng.uniform(10, 30))
    return filtered(audio, high_pass(low_hz, rng.uniform(2, 6)) + upper_edge)


def _at_line_level(audio: Audio, rng: Generator) -> Audio:
    """A codec's noise depends on the level that it is fed."""
    return at_level(audio, amplitude(rng.uniform(-34, -18)))


def _trunk(audio: Audio, rng: Generator) -> Audio:
    return codecs.g711(audio, "ULAW" if rng.random() < 0.5 else "ALAW")


def _call_codec(audio: Audio, rng: Generator) -> Audio:
    draw = rng.random()
    if draw < 0.55:
        return codecs.opus(audio, int(rng.integers(6_000, 16_000)), "voip")
    return codecs.gsm(audio) if draw < 0.88 else codecs.g723_1(audio)


def _file_codec(audio: Audio, rng: Generator) -> Audio:
    bit_rate, draw = int(rng.choice([24_000, 32_000, 48_000])), rng.random()
    if draw < 0.4:
        return codecs.opus(audio, bit_rate, "lowdelay")
    return codecs.aac(audio, bit_rate) if draw < 0.7 else codecs.mp3(audio, bit_rate)
